"""Rebuilding a study from a replication package."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import IO, Any, NamedTuple

from django.db.models import Q

from analysis.sharing.archives import MANIFEST, ArchiveReader, read_archive
from analysis.sharing.package import layout
from analysis.sharing.package.pictures import packed_pictures
from analysis.sharing.package.vectors import Unpacked, unpack_vectors
from analysis.snapshots.freezing import take_snapshot
from survey.domain.design.case_sets import COMPAS, agrees_on_events, store_case_set
from survey.domain.design.pictures import mend_pictures, writing_pictures
from survey.domain.design.profiles import store_profiles
from survey.domain.design.studies import create_study, with_new_code
from survey.domain.design.vectors import digest_of
from survey.domain.fieldwork.screening import exclusions, included_participants
from survey.domain.imports.storing import NO_CALLBACKS, Callbacks, store_import
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.importers.pictures.encoding import NewPicture
from survey.models import (
    CaseSet,
    Import,
    ImportChange,
    Origin,
    Override,
    Participant,
    Researcher,
    Status,
    Study,
)
from survey.models.public_id import new_public_id
from survey.rules.definition import read_definition
from survey.rules.records import CaseAnswers, PageAnswers
from survey.rules.refusal import Refusal

REBUILT = "Rebuilt from a replication package, which holds only the participants it analysed."


@dataclass(frozen=True)
class Rebuilt:
    study: Study
    archive: ArchiveReader
    case_sets: dict[str, CaseSet]  # by file
    jobs: dict[str, layout.PackedJob]  # by folder
    prerequisites: tuple[str, ...]  # the folders of jobs that another launched
    same_answers: bool  # whether the study freezes to the package's snapshot, byte for byte


class _Person(NamedTuple):
    respondent: Respondent
    origin: str
    background: dict[str, Any]
    version: int = 1
    is_included: bool = True


def import_package(
    *, file: IO[bytes], user: Researcher, slug: str = "", callbacks: Callbacks = NO_CALLBACKS
) -> Rebuilt:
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
    people = _people(frozen, contents.standings)
    if layout.MODELS_FILE in archive.hashes:
        people += _models(layout.Frozen.read(archive, layout.MODELS_FILE), frozen, packed_cases)
    vectors = {name: unpack_vectors(archive, one) for name, one in packed_cases.items()}

    credit = contents.credit if REBUILT in contents.credit else f"{contents.credit} {REBUILT}"
    pictures = {name: packed_pictures(archive, one) for name, one in packed_cases.items()}
    case_sets: dict[str, CaseSet] = {}

    def begin() -> Import:
        known = set(CaseSet.objects.values_list("pk", flat=True))
        # A study that draws profiles makes a case set of its own.
        drawn = contents.case_sets[0] if frozen.instrument.draws_profiles else None
        for name, packed in packed_cases.items():
            if name != drawn:
                case_sets[name] = _adopt_cases(packed, pictures[name], vectors[name], user)
                mend_pictures(case_sets[name], written)
        study = create_study(
            slug=slug,
            definition=with_new_code(definition.changed(instrument=frozen.instrument)),
            case_set=case_sets.get(contents.case_sets[0]),
            owner=user,
            credit=credit.strip(),
            closed=True,
        )
        if drawn:
            store_profiles(study.case_set, dict(packed_cases[drawn].cases))
            case_sets[drawn] = study.case_set
        for name, case_set in case_sets.items():
            for unpacked in vectors[name]:
                unpacked.store(case_set)
        if frozen.study_history:
            _restore_versions(study, frozen.study_history)
        return Import(study=study, made_cases=study.case_set_id not in known)

    # Files are written before the transaction that keeps them.
    with writing_pictures(list(chain.from_iterable(pictures.values()))) as written:
        study = store_import(
            begin=begin,
            people=people,
            judgments_of=lambda person: len(person.respondent.records),
            store=partial(_add_people, user=user),
            gain="a replication package",
            makes_study=True,
            user=user,
            callbacks=callbacks,
        )
    snapshot, _ = take_snapshot(study=study, participants=included_participants(study))
    same_answers = snapshot.digest == archive.hashes[layout.SNAPSHOT_FILE]
    return Rebuilt(study, archive, case_sets, jobs, contents.prerequisites, same_answers)


def _read_contents(archive: ArchiveReader) -> layout.Contents:
    try:
        return layout.Contents.parse(archive.manifest)
    except Refusal as refusal:
        raise layout.PACKAGE.damaged(f"{MANIFEST} › {refusal.reasons[0].rstrip('.')}") from None


def _check_references(
    frozen: layout.Frozen, cases: dict[str, layout.PackedCases], jobs: Iterable[layout.PackedJob]
) -> None:
    own = next(iter(cases.values()))
    asked = {*frozen.judgments.case}
    if compared := frozen.comparisons:
        asked.update(filter(None, compared.anchor), compared.left, compared.right)
    if unknown := asked.difference(key for key, _ in own.cases):
        raise layout.PACKAGE.damaged(f"the judged case “{min(unknown)}” is not among the cases")
    earlier: set[str] = set()
    for job in jobs:
        if job.case_set not in cases or not earlier.issuperset(job.sources):
            raise layout.PACKAGE.damaged(f"the job {job.id} needs something that is not in it")
        earlier.add(job.id)


def _adopt_cases(
    packed: layout.PackedCases,
    pictures: Sequence[NewPicture],
    vectors: Sequence[Unpacked],
    user: Researcher,
) -> CaseSet:
    """The same cases if they are already here, or else a case set of the user's own.

    A package's vectors cannot be checked, so they never join a case set that stands.
    """
    usable = CaseSet.objects.filter(Q(owner=user) | Q(owner=None))
    same = usable.filter(name=packed.name, digest=packed.digest).first()
    if same and agrees_on_events(same, packed.columns) and all(v.is_held_by(same) for v in vectors):
        return same
    name = packed.name
    # Only the published file may become the built-in case set, which everyone shares.
    if name == COMPAS or usable.filter(name=name).exists():
        content = packed.digest + "".join(digest_of(one.vectors) for one in vectors)
        name = f"{name[:50]}-{hashlib.sha256(content.encode()).hexdigest()[:6]}"
    return store_case_set(
        name=name,
        owner=user,
        columns=packed.columns,
        cases=dict(packed.cases),
        credit=packed.credit,
        pictures=[picture._replace(read=None) for picture in pictures],
    )


def _restore_versions(study: Study, history: layout.FrozenHistory) -> None:
    current = study.protocol
    current.version = history.version
    current.save(update_fields=["version"])
    for version, instrument in history.earlier.items():
        study.protocols.create(
            version=version, content=instrument.plain(), case_keys=current.case_keys
        )


def _people(frozen: layout.Frozen, standings: dict[str, layout.Standing]) -> list[_Person]:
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
        shown = {
            name: column[row] for name, column in frozen.shown.items() if column[row] is not None
        }
        respondents[key].records.append(
            CaseAnswers(given.case[row], answers, *place, None, *task, shown or None)
        )
    for key, compared in frozen.comparisons.rows if frozen.comparisons else ():
        respondents[key].records.append(compared)
    parts = respondents.values(), people.origin, people.background
    if (history := frozen.study_history) is None:
        return list(map(_Person, *parts))
    arrivals = zip(history.arrival, map(_Person, *parts, history.protocol_version), strict=True)
    origin = Origin.SIMULATED if {*people.origin} == {Origin.SIMULATED} else Origin.IMPORTED
    return [*(one for _, one in sorted(arrivals, key=itemgetter(0))), *_lost(history.lost, origin)]


def _models(
    models: layout.Frozen, people: layout.Frozen, cases: dict[str, layout.PackedCases]
) -> list[_Person]:
    """They may have been frozen after the people, under a version that the package lacks."""
    _check_references(models, cases, ())
    names = models.participants
    if {*names.origin} != {Origin.MODEL} or {*names.participant} & {
        *people.participants.participant
    }:
        raise layout.PACKAGE.damaged(f"{layout.MODELS_FILE} holds someone who is no language model")
    history = people.study_history
    versions = [*history.earlier, history.version] if history else [1]
    return [
        one._replace(
            is_included=False, version=one.version if one.version in versions else versions[-1]
        )
        for one in _people(models, {})
    ]


def _lost(lost: layout.FrozenLost, origin: Origin) -> Iterator[_Person]:
    """An empty row for each who started and was not included, so that dropout can be tested."""
    for version, arm, count in zip(lost.protocol_version, lost.condition, lost.count, strict=True):
        for _ in range(count):
            key = f"not-included-{new_public_id()}"
            respondent = Respondent(key, status=Status.STARTED, condition=arm)
            yield _Person(respondent, origin, {}, version, is_included=False)


def _add_people(record: Import, people: Sequence[_Person], user: Researcher) -> None:
    study, respondents = record.study, [person.respondent for person in people]
    asked = {part.key for part in study.protocol.instrument.background_parts}
    for respondent, _, background, *_ in people:
        respondent.demographics = {key: one for key, one in background.items() if key not in asked}
        if told := {key: one for key, one in background.items() if key in asked}:
            respondent.records.append(PageAnswers("after", told))
    # Stored as imported, so that nobody is owed pay here, and only then given their origins.
    stored = add_respondents(study=study, respondents=respondents, origin=Origin.IMPORTED)
    changes = (ImportChange(made_by=record, participant=one, is_new=True) for one in stored)
    ImportChange.objects.bulk_create(changes)
    policy, reprieves = study.policy, []
    versions = {protocol.version: protocol for protocol in study.protocols.all()}
    for person, (_, origin, _, version, is_included) in zip(stored, people, strict=True):
        person.protocol = versions[version]
        person.origin = origin
        if is_included and exclusions(person, policy):
            person.included_by_hand = True
            reason = "In the snapshot of the replication package."
            reprieves.append(
                Override(participant=person, included=True, reason=reason, author=user)
            )
    changed = ["protocol", "origin", "included_by_hand"]
    Participant.objects.bulk_update(stored, changed, batch_size=200)
    Override.objects.bulk_create(reprieves)
