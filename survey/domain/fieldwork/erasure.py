"""Erasing people: the one exception to rows being only ever added."""

import time

from django.db import connection, transaction
from django.db.models import QuerySet

from survey import hooks
from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.pay.ledger import IN_OPEN_BATCH, unpaid_entries
from survey.domain.taking_part.allocation import release_places
from survey.models import (
    LedgerEntry,
    PageOrder,
    Participant,
    Researcher,
    Role,
    Status,
    Study,
)
from survey.models.participant import IS_SIMULATED, ParticipantQuerySet
from survey.rules.progress import Progress, unwatched, watched
from survey.rules.refusal import Refusal

REMOVED_AT_ONCE = 5_000  # judgments
PAUSE_FOR_WRITERS = 0.1  # SQLite has no queue: a waiting writer tries again this often


@transaction.atomic
def withdraw(*, participant: Participant) -> None:
    """Erase all that a participant gave, at their own wish. Withdrawing again changes nothing.

    Their row stays, so that their link can say what happened. So does what they have earned.
    """
    study = lock_study(participant.study_id)
    row = study.participants.filter(pk=participant.pk)
    if row.exclude(status=Status.WITHDRAWN).select_for_update().first():
        _erase_derived_data(study, row)
        release_places(study, row)
        participant.judgments.all().delete()
        participant.page_answers.all().delete()
        participant.overrides.all().delete()
        PageOrder.objects.filter(participant=participant).delete()
        row.update(
            status=Status.WITHDRAWN,
            demographics={},
            pages_done=0,
            cases_judged=0,
            checks_failed=0,
            included_by_hand=None,
            seconds=None,
        )
        forget_withdrawn(study=study)
        if not participant.is_preview:
            text = f"Participant {participant.public_id} withdrew."
            log_activity(study=study, actor=None, text=text)
    if row.exists():
        participant.refresh_from_db()


def forget_withdrawn(*, study: Study) -> None:
    """Erase the recruiter ids of those who withdrew and are owed nothing more.

    Someone who has been paid keeps theirs until the study closes, or their link would let them
    start afresh and be paid again.
    """
    owed = unpaid_entries(study).exclude(participant=None).values("participant")
    withdrawn = study.identities.filter(participant__status=Status.WITHDRAWN)
    if study.state != Study.State.CLOSED:
        withdrawn = withdrawn.exclude(participant__ledger__batch__paid_at__isnull=False)
    withdrawn.exclude(participant__in=owed).delete()


@transaction.atomic
def erase_participant(*, participant: Participant, user: Researcher) -> None:
    """Remove a person wholly. Their ledger entries stay, as amounts that belong to nobody."""
    study = lock_study(participant.study_id)
    require_role(study=study, user=user, role=Role.OWNER)
    row = study.participants.filter(pk=participant.pk)
    if not row.select_for_update().first():
        return
    if obstacle := obstacle_to_erasing(participant):
        raise Refusal(obstacle)
    _erase_derived_data(study, row)
    release_places(study, row)
    if participant.is_simulated:
        participant.ledger.all().delete()
    else:
        study.erased_count += 1
        study.save(update_fields=["erased_count"])
    participant.ledger.update(reason="")
    row.delete()
    log_activity(study=study, actor=user, text=f"Erased participant {participant.public_id}.")


def obstacle_to_erasing(participant: Participant) -> str | None:
    if participant.ledger.filter(IN_OPEN_BATCH).exists():
        # Only the owner knows whether its lines were pasted, and so whether this person was paid.
        return (
            "This participant is in a payout batch that is still open. "
            "Mark that batch paid or discard it, then erase them."
        )
    return None


def simulated_participants(study: Study) -> ParticipantQuerySet:
    return Participant.objects.filter(IS_SIMULATED, study=study)


def remove_simulated(*, study: Study, user: Researcher, on_progress: Progress = unwatched) -> int:
    """Remove every simulated participant with their notional pay, and say how many there were.

    They go a few at a time, so that real participants' answers are stored in between.
    """
    require_role(study=study, user=user, role=Role.OWNER)
    everyone = list(simulated_participants(study).values_list("pk", flat=True))
    size = min(REMOVED_AT_ONCE // max(study.protocol.cases_each, 1), 200) or 1
    starts = range(0, len(everyone), size)
    for start in watched(starts, len(starts), on_progress):
        if start and not connection.in_atomic_block:
            time.sleep(PAUSE_FOR_WRITERS)
        with transaction.atomic():
            some = lock_study(study.pk).participants.filter(pk__in=everyone[start : start + size])
            _erase_derived_data(study, some)
            LedgerEntry.objects.filter(participant__in=some).delete()
            some.delete()
    if count := len(everyone):
        log_activity(study=study, actor=user, text=f"Removed the simulated participants ({count}).")
    return count


@transaction.atomic
def erase_recruiter_ids(*, study: Study, user: Researcher) -> int:
    """Erase every recruiter id of a closed, paid-up study, and say how many there were."""
    study = lock_study(study.pk)
    require_role(study=study, user=user, role=Role.OWNER)
    if obstacle := obstacle_to_erasing_ids(study):
        raise Refusal(obstacle)
    count, _ = study.identities.all().delete()
    log_activity(study=study, actor=user, text=f"Erased all recruiter ids ({count}).")
    return count


def obstacle_to_erasing_ids(study: Study) -> str | None:
    if study.state != Study.State.CLOSED:
        return "Close the study first: recruiter ids stop people from taking part twice."
    if study.participants.counted().holding_places().filter(status=Status.STARTED).exists():
        return "Someone is still answering, and will need their id to be paid."
    if unpaid_entries(study).exists():
        return "Some participants are still owed money, and are paid by their ids."
    return None


def _erase_derived_data(study: Study, participants: QuerySet[Participant]) -> None:
    for hook in hooks.before_erasure:
        hook(study=study, participants=participants)
