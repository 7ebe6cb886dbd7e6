"""Learning from Prolific's record what became of payments. Nothing here sends money."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.pay.payouts import close_batch, describe, is_under_way
from survey.domain.prolific.claims import payees_of
from survey.models import (
    PayoutBatch,
    ProlificStudy,
    ProlificSubmission,
    Researcher,
    Restoration,
    Role,
    Transfer,
)
from survey.models.prolific import IS_UNKNOWN, IS_UNSETTLED, SETTLING_TIME
from survey.prolific.client import Prolific
from survey.rules.prose import counted
from survey.rules.refusal import Refusal


def read_records(submissions: Iterable[ProlificSubmission], api: Prolific) -> list[int]:
    """Bring one person's submissions up to date, and return every bonus that they were paid."""
    bonuses = []
    for row in submissions:
        record = api.submission(row.remote_id)
        bonuses += record.bonus_payments
        now = {"status": record.status, "bonuses": sum(record.bonus_payments)}
        if (row.status, row.bonuses) != tuple(now.values()):
            vars(row).update(now)
            ProlificSubmission.objects.filter(pk=row.pk).update(**now)
    return bonuses


def settle(link: ProlificStudy, api: Prolific) -> list[str]:
    """Settle what can be, close the batches that are whole, and say what is still in doubt."""
    study, overdue = link.study, Q(sent_at__lt=timezone.now() - SETTLING_TIME)
    transfers = Transfer.objects.filter(batch__study=study)
    shown, absent = list[int](), list[int]()
    for transfer in transfers.filter(IS_UNSETTLED, participant__isnull=False):
        if own := link.submissions.filter(identity__participant=transfer.participant_id):
            is_shown = read_records(own, api).count(transfer.amount) > transfer.alike_before
            (shown if is_shown else absent).append(transfer.pk)
    with transaction.atomic():
        lock_study(study.pk)
        transfers.filter(IS_UNSETTLED, pk__in=shown).update(state=Transfer.State.PAID)
        # One bonus of a call shows that the call arrived, and so that the rest are on their way.
        arrived = transfers.filter(state=Transfer.State.PAID).values_list("reference", flat=True)
        unknown = transfers.filter(IS_UNKNOWN)
        unknown.filter(reference__in=set(arrived)).update(state=Transfer.State.ACCEPTED)
        notes = []
        if failed := unknown.filter(overdue, pk__in=absent).update(state=Transfer.State.FAILED):
            text = (
                f"Prolific never made {counted(failed, 'bonus payment')}, which can be sent again."
            )
            log_activity(study=study, actor=None, text=text)
            notes.append(text)
        for batch in filter(is_under_way, study.batches.filter(paid_at=None)):
            close_if_paid(link, batch)
    if count := transfers.filter(IS_UNKNOWN).count():
        notes.append(f"{counted(count, 'bonus payment')} still unknown.")
    if count := transfers.filter(IS_UNSETTLED, ~IS_UNKNOWN, overdue, pk__in=absent).count():
        notes.append(f"Prolific accepted {counted(count, 'bonus payment')} that it does not show.")
    return notes


def close_if_paid(link: ProlificStudy, batch: PayoutBatch) -> None:
    """Call it with the study locked."""
    if all(payee.is_paid for payee in payees_of(link, batch.entries.all())):
        close_batch(batch)
        log_activity(study=link.study, actor=None, text=f"Prolific paid {describe(batch)}.")


@transaction.atomic
def explain_bonuses(
    *, submission: ProlificSubmission, total: int, other: int, user: Researcher
) -> None:
    """Record an owner's word on the `total` that Prolific shows: all but `other` was their pay."""
    study = lock_study(submission.link.study_id)
    require_role(study=study, user=user, role=Role.OWNER)
    if not 0 <= other <= total:
        raise Refusal("That is more than Prolific has paid them.")
    ProlificSubmission.objects.filter(pk=submission.pk).update(
        other_bonuses=other, vouched_for=total
    )
    text = f"Said what the bonuses on submission {submission} were for."
    log_activity(study=study, actor=user, text=text)


def note_restoration() -> None:
    """Void what a restored database still means to do, since it may have been done."""
    Restoration.objects.create()
    PayoutBatch.objects.exclude(confirmed_at=None).filter(paid_at=None).update(confirmed_at=None)
    ProlificStudy.objects.filter(is_move_due=True).update(is_move_due=False)
