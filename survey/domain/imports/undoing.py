"""Taking back an import."""

from datetime import datetime

from django.db import transaction

from survey.domain.access import lock_study, log_activity
from survey.domain.errands import send_errand
from survey.domain.fieldwork.erasure import a_few_at_a_time, erase_derived_data, remove_unpaid
from survey.domain.imports.imported_people import FILES_WORD, LAST_COMPARISON, replace_judgments
from survey.domain.imports.unfinished import STORING, TAKING_BACK
from survey.models import Import, ImportChange, Judgment, Participant, Researcher, Study
from survey.rules.progress import OnProgress, ignore_progress
from survey.rules.records import CaseAnswers
from survey.rules.refusal import Refusal
from work import errands
from work.models import Errand


def latest_import(study: Study) -> Import | None:
    return study.imports.filter(is_undone=False).last()


def undo_import(*, study: Study, user: Researcher) -> str:
    """Take back the latest import, and say what it was.

    It goes a few people at a time. If it is cut short, the study counts as holding part of an
    import, and calling it again finishes it.
    """
    if (record := latest_import(study)) is None:
        raise Refusal(
            "The study has no import to undo. Release 1.0 kept no record of its imports: to remove "
            "one of those, erase its participants or delete the study.",
            code="nothing_to_undo",
        )
    return take_back(record=record, user=user)


def undo_or_send(*, record: Import, user: Researcher) -> Errand | None:
    """Take back this import now or, if it is large, by the errand that is returned."""
    if record.is_undone:
        return None
    _require_latest(record)
    if Participant.objects.filter(import_changes__made_by=record).have_many_judgments():
        return send_errand(undo_large_import, study=record.study, user=user, record=record.pk)
    take_back(record=record, user=user)
    return None


@errands.register("undoing", "Undoing the import")
def undo_large_import(errand: Errand, study: Study, record: int) -> str:
    wanted = study.imports.get(pk=record)
    if wanted.is_undone:
        return about_undoing(wanted)
    _require_latest(wanted)
    return take_back(record=wanted, user=errand.user, on_progress=errand.report)


def _require_latest(record: Import) -> None:
    if record != latest_import(record.study):
        why = "That is no longer the study’s latest import, so nothing was undone."
        raise Refusal(why, code="not_latest")


def about_undoing(record: Import) -> str:
    return f"Undid the import of {record.gain}."


def take_back(
    *, record: Import, user: Researcher, on_progress: OnProgress = ignore_progress
) -> str:
    study = record.study
    with transaction.atomic():
        own = lock_study(study.pk).imports.filter(pk=record.pk, is_undone=False)
        own.filter(gain=STORING).update(gain=TAKING_BACK)
        own.update(is_partial=True)
        record.refresh_from_db(fields=["gain"])
    added = record.changes.filter(is_new=True).values("participant")
    remove_unpaid(study, study.participants.filter(pk__in=added), on_progress, record.created_at)
    for some in a_few_at_a_time(study, list(record.changes.values_list("participant", flat=True))):
        with transaction.atomic():
            lock_study(study.pk)
            erase_derived_data(study, some, since=record.created_at)
            changes = record.changes.filter(participant__in=some)
            answered = [
                _restore(change, record) for change in changes.select_related("participant")
            ]
            replace_judgments(study=study, answered=list(filter(None, answered)))
            changes.delete()
    done = about_undoing(record)
    with transaction.atomic():
        lock_study(study.pk)
        if own.update(is_undone=True, is_partial=False):
            _drop_revision(record)
            log_activity(study=study, actor=user, text=done)
    if study.has_tasks and not study.protocol.instrument.has_tasks:
        in_tasks = Judgment.objects.filter(participant__study=study, task__isnull=False)
        study.has_tasks = in_tasks.exists()
        study.save(update_fields=["has_tasks"])
    return done


def _drop_revision(record: Import) -> None:
    """Remove the version that the import added to the design, unless something follows from it."""
    versions = record.study.protocols.order_by("version")
    added = versions.filter(pk=record.protocol_id or 0).first()
    if added and added != versions.first():
        Import.objects.filter(pk=record.pk).update(protocol=None)
        if added == versions.last() and not added.participants.exists():
            added.delete()


def _restore(change: ImportChange, record: Import) -> tuple[Participant, list[CaseAnswers]] | None:
    """Put back their fields, and return their earlier judgments if the import rewrote those."""
    person = change.participant
    if (last := change.fields.pop(LAST_COMPARISON, None)) is not None:
        person.comparisons.filter(pk__gt=last).delete()
    for name, value in change.fields.items():
        setattr(person, name, Participant._meta.get_field(name).to_python(value))  # type: ignore[union-attr]
    if person.overrides.filter(reason=FILES_WORD, created_at__gte=record.created_at).delete()[0]:
        person.included_by_hand = person.overrides.values_list("included", flat=True).last()
    person.save(update_fields=[*change.fields, "included_by_hand"])
    if change.judgments is None:
        return None
    stored = (CaseAnswers(*values) for values in change.judgments)
    return person, [
        one._replace(
            submitted_at=one.submitted_at and datetime.fromisoformat(str(one.submitted_at))
        )
        for one in stored
    ]
