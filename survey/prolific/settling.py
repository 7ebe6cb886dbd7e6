"""Learning from Prolific's record what became of payments. Nothing here sends money."""

from collections import defaultdict
from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.fieldwork.erasure import forget_withdrawn
from survey.domain.pay.payouts import close_batch, describe, is_under_way
from survey.models import PayoutBatch, Researcher, Role, Transfer
from survey.models.ledger import IS_UNKNOWN, IS_UNSETTLED
from survey.prolific.claims import payees_of
from survey.prolific.client import Prolific
from survey.prolific.models import SETTLING_TIME, ProlificStudy, ProlificSubmission
from survey.prolific.replies import Record
from survey.prolific.rewards import follow_submissions
from survey.prolific.rules import MOST_PAID_AT_ONCE, SCREENED_OUT
from survey.rules.prose import counted
from survey.rules.refusal import Refusal


def read_records(
    submissions: Iterable[ProlificSubmission], api: Prolific
) -> dict[ProlificSubmission, list[int]]:
    """Bring these up to date, and return the amounts that each lists among its bonuses."""
    rows, bonuses = list(submissions), {}
    for row, record in zip(rows, api.records(row.remote_id for row in rows), strict=True):
        bonuses[row] = record.bonus_payments
        now = {
            "status": record.status,
            "bonuses": sum(record.bonus_payments) - _screen_out_reward(row, record),
            "return_requested_at": record.return_requested,
        }
        if any(getattr(row, name) != value for name, value in now.items()):
            vars(row).update(now)
            ProlificSubmission.objects.filter(pk=row.pk).update(**now)
    return bonuses


def _screen_out_reward(row: ProlificSubmission, record: Record) -> int:
    """Prolific lists it among the bonuses, before any that was sent afterwards."""
    if record.status != SCREENED_OUT or not record.bonus_payments:
        return 0
    reward = row.link.listing.screen_out_reward or record.bonus_payments[0]
    return reward if reward in record.bonus_payments else 0


def settle(link: ProlificStudy, api: Prolific, which: Q = IS_UNSETTLED) -> list[str]:
    """Settle what can be, close the batches that are whole, and say what is still in doubt."""
    study, overdue = link.study, Q(sent_at__lt=timezone.now() - SETTLING_TIME)
    transfers = Transfer.objects.filter(batch__study=study)
    absent = _look_for(link, api, transfers.filter(which))
    with transaction.atomic():
        lock_study(study.pk)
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
        if follow_submissions(link):
            forget_withdrawn(study=study)
    if count := transfers.filter(IS_UNKNOWN).count():
        notes.append(f"{counted(count, 'bonus payment')} still unknown.")
    if count := transfers.filter(IS_UNSETTLED, ~IS_UNKNOWN, overdue, pk__in=absent).count():
        notes.append(f"Prolific accepted {counted(count, 'bonus payment')} that it does not show.")
    return notes


def _look_for(link: ProlificStudy, api: Prolific, transfers: QuerySet[Transfer]) -> list[int]:
    """Mark as paid those that Prolific shows, a group at a time, and return the others."""
    absent, wanted = [], list(transfers.filter(participant__identity__isnull=False))
    for start in range(0, len(wanted), MOST_PAID_AT_ONCE):
        group, shown = wanted[start : start + MOST_PAID_AT_ONCE], []
        rows = link.submissions.filter(identity__participant__transfers__in=group).distinct()
        bonuses: dict[int | None, list[int]] = defaultdict(list)
        for row, amounts in read_records(rows.select_related("identity"), api).items():
            bonuses[row.identity.participant_id if row.identity else None] += amounts
        for transfer in (one for one in group if one.participant_id in bonuses):
            if bonuses[transfer.participant_id].count(transfer.amount) > transfer.alike_before:
                shown.append(transfer.pk)
            else:
                absent.append(transfer.pk)
        Transfer.objects.filter(IS_UNSETTLED, pk__in=shown).update(state=Transfer.State.PAID)
    return absent


def close_if_paid(link: ProlificStudy, batch: PayoutBatch) -> None:
    """Call it with the study locked."""
    if all(payee.is_paid for payee in payees_of(link, batch.entries.all())):
        log_activity(study=link.study, actor=None, text=f"Prolific paid {describe(batch)}.")
        close_batch(batch)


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
