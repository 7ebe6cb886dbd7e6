"""Joining a recruiter's demographic export to a study's participants."""

from dataclasses import dataclass

from django.db import transaction

from survey.domain.access import lock_study, log_activity
from survey.domain.fieldwork.consent import revoke_consent
from survey.domain.fieldwork.purging import purge_on_commit
from survey.domain.imports.unfinished import require_whole
from survey.importers.demographics import Demographics, read_demographics
from survey.importers.reader import RawFile, some
from survey.importers.row_filter import RowFilter
from survey.models import ImportChange, Participant, Researcher, Status, Study
from survey.rules.prose import counted
from survey.rules.refusal import Refusal


@dataclass(frozen=True)
class Join:
    changed: list[Participant]  # with their new demographics, unsaved
    matched: int
    revoked: list[Participant]
    notes: list[str]


def join_demographics(*, study: Study, demographics: Demographics, must_match: bool = True) -> Join:
    """Match by Prolific id, submission id or participant id, and store nothing."""
    people = study.participants.without_models().exclude(status=Status.WITHDRAWN)
    present = {person.key: person for person in people}
    known = dict(present)
    for key, *ids in study.identities.values_list(
        "participant__key", "recruiter_id", "submission_id"
    ):
        if key in present:
            known.update(dict.fromkeys(map(str.lower, ids), present[key]))

    changed, matched, strangers, revoked = {}, set(), 0, []
    for who, traits in demographics.people.items():
        if (participant := known.get(who) or known.get(who.lower())) is None:
            strangers += 1
            continue
        matched.add(participant.key)
        if traits is None:
            revoked.append(participant)
        joined = {} if traits is None else participant.demographics | traits
        if joined != participant.demographics:
            participant.demographics, changed[participant.key] = joined, participant
    if must_match and not matched:
        raise Refusal(
            "No id in the file belongs to a participant of this study.",
            code="unknown_participants",
            field="file",
        )

    counts = {
        "People in the file who are not in the study": strangers,
        "Participants who are not in the file": len(present) - len(matched),
        "Participants who revoked their consent, and so have none stored": len(revoked),
    }
    notes = [f"Columns imported: {some(demographics.traits, 30)}."]
    if demographics.left_out:
        notes.append(f"Columns never stored: {some(demographics.left_out, 30)}.")
    notes += [f"Skipped. {line}" for line in demographics.skipped]
    notes += [f"{what}: {count:,}." for what, count in counts.items() if count]
    return Join(list(changed.values()), len(matched), revoked, notes)


def import_demographics(
    *, study: Study, file: RawFile, rows: RowFilter, user: Researcher, dry_run: bool = False
) -> Join:
    require_whole(study)
    asked = study.protocol.instrument.background_questions
    derived = [name for question in asked for name in question.derived_columns]
    demographics = read_demographics(file.read().table, rows, derived)
    if dry_run:
        return join_demographics(study=study, demographics=demographics)
    return _store(study, demographics, user)


@transaction.atomic
def _store(study: Study, demographics: Demographics, user: Researcher) -> Join:
    lock_study(study.pk)  # so that nobody withdraws between the match and the write
    join = join_demographics(study=study, demographics=demographics)
    if join.changed:
        gain = f"the demographics of {counted(len(join.changed), 'participant')}"
        record = study.imports.create(gain=gain, trait_wording=demographics.wording)
        before = dict(study.participants.values_list("pk", "demographics"))
        changes = (
            ImportChange(
                made_by=record,
                participant=one,
                is_new=False,
                fields={"demographics": before[one.pk]},
            )
            for one in join.changed
        )
        ImportChange.objects.bulk_create(changes, batch_size=500)
        Participant.objects.bulk_update(join.changed, ["demographics"], batch_size=500)
        log_activity(study=study, actor=user, text=f"Imported {gain}.")
    _forget_revoked(join)
    revoke_consent(study=study, submissions=demographics.revoked)
    return join


@transaction.atomic
def update_demographics(*, study: Study, demographics: Demographics) -> None:
    """Store what a sync brought. It is no import, since the next sync would redo any undoing."""
    lock_study(study.pk)
    join = join_demographics(study=study, demographics=demographics, must_match=False)
    Participant.objects.bulk_update(join.changed, ["demographics"], batch_size=500)
    _forget_revoked(join)
    revoke_consent(study=study, submissions=demographics.revoked)


def _forget_revoked(join: Join) -> None:
    """No undoing may bring back what someone has revoked."""
    if not set(join.revoked).isdisjoint(join.changed):
        purge_on_commit()
    for change in ImportChange.objects.filter(participant__in=join.revoked):
        change.fields.pop("demographics", None)
        change.save(update_fields=["fields"])
