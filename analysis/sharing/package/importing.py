"""Rebuilding a study from a replication package."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO

from django.db import transaction
from django.db.models import Q

from analysis.sharing.archives import MANIFEST, ArchiveReader, read_archive
from analysis.sharing.package import layout
from analysis.snapshots.freezing import take_snapshot
from survey.domain.access import log_activity
from survey.domain.design.case_sets import COMPAS, store_case_set
from survey.domain.design.studies import create_study, with_new_code
from survey.domain.fieldwork.screening import exclusions, included_participants
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.models import CaseSet, Origin, Override, Participant, Researcher, Status, Study
from survey.rules.case_answers import CaseAnswers
from survey.rules.definition import read_definition
from survey.rules.refusal import Refusal

REBUILT = "Rebuilt from a replication package, which holds only the participants it analysed."


@dataclass(frozen=True)
class Rebuilt:
    study: Study
    archive: ArchiveReader
    case_sets: dict[str, CaseSet]  # by file
    jobs: dict[str, layout.PackedJob]  # by folder
    same_answers: bool  # whether the study freezes to the package's snapshot, byte for byte


def import_package(*, file: IO[bytes], user: Researcher, slug: str = "") -> Rebuilt:
    """Make a closed study that `user` owns, or nothing. Results come only from a rerun."""
    archive = read_archive(file, layout.PACKAGE)
    contents = _read_contents(archive)
    slug = slug or contents.study
    if Study.objects.filter(slug=slug).exists():
        raise Refusal(f"There is already a study named “{slug}”. Give this one another short name.")
    frozen = layout.Frozen.read(archive, layout.SNAPSHOT_FILE)
    definition = read_definition(archive.read(layout.PROTOCOL_FILE).decode(errors="replace"))
    packed_cases = {name: layout.PackedCases.read(archive, name) for name in contents.case_sets}
    jobs = {name: layout.PackedJob.read(archive, name + layout.JOB_FILE) for name in contents.jobs}
    _check_references(frozen, packed_cases, jobs.values())

    credit = contents.credit if REBUILT in contents.credit else f"{contents.credit} {REBUILT}"
    with transaction.atomic():
        case_sets = {name: _adopt_cases(packed, user) for name, packed in packed_cases.items()}
        study = create_study(
            slug=slug,
            definition=with_new_code(definition.changed(instrument=frozen.instrument)),
            case_set=case_sets[contents.case_sets[0]],
            owner=user,
            credit=credit.strip(),
            closed=True,
        )
        _add_participants(study, frozen, contents.standings, user)
        log_activity(study=study, actor=user, text="Imported a replication package.")
    snapshot, _ = take_snapshot(study=study, participants=included_participants(study))
    same_answers = snapshot.digest == archive.hashes[layout.SNAPSHOT_FILE]
    return Rebuilt(study, archive, case_sets, jobs, same_answers)


def _read_contents(archive: ArchiveReader) -> layout.Contents:
    try:
        return layout.Contents.parse(archive.manifest)
    except Refusal as refusal:
        raise layout.PACKAGE.damaged(f"{MANIFEST} › {refusal.reasons[0].rstrip('.')}") from None


def _check_references(
    frozen: layout.Frozen, cases: dict[str, layout.PackedCases], jobs: Iterable[layout.PackedJob]
) -> None:
    own = next(iter(cases.values()))
    if unknown := set(frozen.judgments.case).difference(key for key, _ in own.cases):
        raise layout.PACKAGE.damaged(f"the judged case “{min(unknown)}” is not among the cases")
    earlier: set[str] = set()
    for job in jobs:
        if job.case_set not in cases or not earlier.issuperset(job.sources):
            raise layout.PACKAGE.damaged(f"the job {job.id} needs something that is not in it")
        earlier.add(job.id)


def _adopt_cases(packed: layout.PackedCases, user: Researcher) -> CaseSet:
    """The same cases if they are already here, or else a case set of the user's own."""
    usable = CaseSet.objects.filter(Q(owner=user) | Q(owner=None))
    if same := usable.filter(name=packed.name, digest=packed.digest).first():
        return same
    name = packed.name
    # Only the published file may become the built-in case set, which everyone shares.
    if name == COMPAS or usable.filter(name=name).exists():
        name = f"{name[:50]}-{hashlib.sha256(packed.digest.encode()).hexdigest()[:6]}"
    return store_case_set(
        name=name,
        owner=user,
        columns=packed.columns,
        cases=dict(packed.cases),
        credit=packed.credit,
    )


def _add_participants(
    study: Study, frozen: layout.Frozen, standings: dict[str, layout.Standing], user: Researcher
) -> None:
    people, given = frozen.participants, frozen.judgments
    respondents = {}
    for key, arm, seconds in zip(people.participant, people.condition, people.seconds, strict=True):
        standing = standings.get(key, layout.Standing())
        respondents[key] = Respondent(
            key=key,
            status=Status(standing.status),
            condition=arm,
            checks_failed=standing.checks_failed,
            seconds=seconds,
        )
    for row, key in enumerate(given.participant):
        answers = {name: one for name, column in given.answers.items() if (one := column[row])}
        place = given.showing[row], given.position[row], given.seconds[row]
        task = (frozen.tasks.task[row], frozen.tasks.profile[row]) if frozen.tasks else (None, None)
        respondents[key].judgments.append(
            CaseAnswers(given.case[row], answers, *place, None, *task)
        )

    # Stored as imported, so that nobody is owed pay here, and only then given their origins.
    stored = add_respondents(study=study, respondents=respondents.values(), origin=Origin.IMPORTED)
    policy, reprieves = study.policy, []
    for person, origin, background in zip(stored, people.origin, people.background, strict=True):
        person.origin, person.demographics = origin, background
        if exclusions(person, policy):
            person.included_by_hand = True
            reason = "In the snapshot of the replication package."
            reprieves.append(
                Override(participant=person, included=True, reason=reason, author=user)
            )
    changed = ["origin", "demographics", "included_by_hand"]
    Participant.objects.bulk_update(stored, changed, batch_size=200)
    Override.objects.bulk_create(reprieves)
