"""Erasing people: the one exception to rows being only ever added."""

import time
from collections.abc import Iterator, Sequence
from datetime import datetime

from django.db import connection, transaction
from django.db.models import F, QuerySet, Subquery

from survey import hooks
from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.fieldwork.choosing import forget_choices
from survey.domain.fieldwork.purging import purge_on_commit
from survey.domain.fieldwork.traces import erase_identities, trace_identities, trace_keys
from survey.domain.pay.ledger import unpaid_entries
from survey.domain.taking_part.allocation import release_places
from survey.models import (
    Comparison,
    ImportChange,
    Judgment,
    LedgerEntry,
    ModelRun,
    Override,
    PageAnswer,
    PageOrder,
    Participant,
    Researcher,
    Role,
    Status,
    Study,
    Trace,
)
from survey.models.participant import IS_PERSON, IS_SIMULATED, ParticipantQuerySet
from survey.rules.progress import OnProgress, ignore_progress, with_progress
from survey.rules.prose import counted
from survey.rules.refusal import Refusal
from work import errands
from work.models import Errand

REMOVED_AT_ONCE = 5_000  # judgments
PAUSE_FOR_WRITERS = 0.1  # SQLite has no queue: a waiting writer tries again this often


@transaction.atomic
def withdraw(*, participant: Participant) -> None:
    """Erase all that a participant gave, at their own wish. Withdrawing again changes nothing.

    Their row stays, so that their link can say what happened. So does what they have earned,
    with the ending that they reached and the checks that they failed, on which their pay depends.
    """
    study = lock_study(participant.study_id)
    row = study.participants.filter(pk=participant.pk)
    if row.exclude(status=Status.WITHDRAWN).select_for_update().first():
        _erase_answers(study, row)
        forget_withdrawn(study=study)
        if not participant.is_preview:
            text = f"Participant {participant.public_id} withdrew."
            log_activity(study=study, actor=None, text=text)
    if row.exists():
        participant.refresh_from_db()


def _erase_answers(study: Study, people: QuerySet[Participant]) -> None:
    erase_derived_data(study, people)
    release_places(study, people)
    for model in (Judgment, Comparison, PageAnswer, PageOrder, Override, ImportChange):
        model.objects.filter(participant__in=people).delete()
    people.filter(status=Status.SCREENED_OUT).update(was_screened_out=True)
    people.update(
        status=Status.WITHDRAWN,
        demographics={},
        pages_done=0,
        cases_judged=0,
        settled_slot="",
        flags="",
        flags_cover=0,
        signals={},
        included_by_hand=None,
        seconds=None,
    )
    if people.filter(IS_PERSON).exists():
        purge_on_commit()


def forget_withdrawn(*, study: Study) -> None:
    """Of those who withdrew or were erased and are owed nothing more, erase what paying needed."""
    owed = unpaid_entries(study).exclude(participant=None).values("participant")
    gone = study.participants.filter(status=Status.WITHDRAWN).exclude(pk__in=owed)
    erase_identities(study, study.identities.filter(participant__in=gone))
    for person in (erased := list(gone.filter(is_erased=True).order_by("pk"))):
        if not (person.is_simulated or person.is_model):
            row = Study.objects.filter(pk=study.pk)
            row.update(erased_count=F("erased_count") + 1)
            person.ledger.update(reason="", erasure=Subquery(row.values("erased_count")))
    if erased:
        study.participants.filter(pk__in=[person.pk for person in erased]).delete()


def erase_participant(*, participant: Participant, user: Researcher) -> None:
    erase_participants(study=participant.study, people=[participant], user=user)


def erase_participants(*, study: Study, people: Sequence[Participant], user: Researcher) -> None:
    """Erase their answers now, and the rest once they are owed nothing.

    Their ledger entries stay, as amounts that belong to nobody.
    """
    require_role(study=study, user=user, role=Role.OWNER)
    for some in a_few_at_a_time(study, [person.pk for person in people]):
        with transaction.atomic():
            locked = lock_study(study.pk)
            for person in some.filter(is_erased=False).select_for_update().order_by("pk"):
                text = f"Erased participant {person.public_id}."
                log_activity(study=study, actor=user, text=text)
            _erase_answers(locked, some)
            trace_identities(locked, locked.identities.filter(participant__in=some))
            trace_keys(locked, some.filter(IS_PERSON))
            LedgerEntry.objects.filter(participant__in=some).update(reason="")
            some.update(is_erased=True, token=None)
            forget_withdrawn(study=locked)


def simulated_participants(study: Study) -> ParticipantQuerySet:
    return Participant.objects.filter(IS_SIMULATED, study=study)


def remove_simulated(
    *, study: Study, user: Researcher, on_progress: OnProgress = ignore_progress
) -> int:
    """Remove every simulated participant, and say how many there were."""
    require_role(study=study, user=user, role=Role.OWNER)
    if count := remove_unpaid(study, simulated_participants(study), on_progress):
        log_activity(study=study, actor=user, text=f"Removed the simulated participants ({count}).")
    return count


@errands.register("removal", "Removing simulated participants")
def remove_many_simulated(errand: Errand, study: Study) -> str:
    count = remove_simulated(study=study, user=errand.user, on_progress=errand.report)
    return f"Removed {counted(count, 'simulated participant')}."


def remove_unpaid(
    study: Study,
    people: QuerySet[Participant],
    on_progress: OnProgress,
    since: datetime | None = None,
) -> int:
    """Remove those who were never owed anything, leaving no trace. Say how many there were.

    `since` is the time of the import that brought them, if that is being undone.
    """
    everyone = list(people.values_list("pk", flat=True))
    for some in a_few_at_a_time(study, everyone, on_progress):
        with transaction.atomic():
            lock_study(study.pk)
            erase_derived_data(study, some, since)
            some.delete()
    return len(everyone)


@transaction.atomic
def erase_recruiter_ids(*, study: Study, user: Researcher) -> int:
    """Erase every recruiter id of a closed, paid-up study, and say how many there were."""
    study = lock_study(study.pk)
    require_role(study=study, user=user, role=Role.OWNER)
    if obstacle := obstacle_to_erasing_ids(study):
        raise Refusal(obstacle)
    study.recruiter.erase_ids(study)
    count, _ = study.identities.all().delete()
    study.traces.exclude(of=Trace.Of.KEY).delete()
    purge_on_commit()
    log_activity(study=study, actor=user, text=f"Erased all recruiter ids ({count}).")
    return count


def obstacle_to_erasing_ids(study: Study) -> str | None:
    if study.state != Study.State.CLOSED:
        return "Close the study first: recruiter ids stop people from taking part twice."
    if study.participants.without_models().holding_places().filter(status=Status.STARTED).exists():
        return "Someone is still answering, and will need their id to be paid."
    if unpaid_entries(study).exists():
        return "Some participants are still owed money, and are paid by their ids."
    if (recruiter := study.recruiter).is_behind(study):
        return f"{recruiter.label} has not yet been told to stop the study."
    return None


def a_few_at_a_time(
    study: Study, people: Sequence[int], on_progress: OnProgress = ignore_progress
) -> Iterator[QuerySet[Participant]]:
    """With pauses, so that others' answers are stored in between."""
    each = study.protocol.instrument.answers_for(study.protocol.cases_each) or 1
    size = min(REMOVED_AT_ONCE // each, 200) or 1
    starts = range(0, len(people), size)
    for start in with_progress(starts, len(starts), on_progress):
        if start and not connection.in_atomic_block:
            time.sleep(PAUSE_FOR_WRITERS)
        yield study.participants.filter(pk__in=people[start : start + size])


def erase_derived_data(
    study: Study, participants: QuerySet[Participant], since: datetime | None = None
) -> None:
    forget_choices(study, participants)
    ModelRun.objects.filter(participants__in=participants).stop("The model was erased.")
    for hook in hooks.before_erasure:
        hook(study=study, participants=participants, since=since)
