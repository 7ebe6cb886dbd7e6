"""Deciding what each person is to be sent, and who must wait. Nothing here sends money."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from survey.domain.pay.doubts import last_restored_at
from survey.importers.reader import some
from survey.models import LedgerEntry, PayoutBatch, Transfer
from survey.prolific.claims import Payee, payees_of
from survey.prolific.client import Prolific
from survey.prolific.models import SETTLING_TIME, ProlificStudy
from survey.prolific.rules import UNDER_REVIEW
from survey.prolific.settling import read_records
from survey.prolific.verdicts import Verdict, judge
from survey.rules.prose import counted

MOST_NAMED = 10

UNKNOWN = (
    "The bonus payment is unknown, so it is not sent again. A sync settles it as soon as Prolific "
    "shows it, or after an hour without it."
)
UNMATCHED = "They have no submission to the linked study."


@dataclass
class Step:
    """What is to be done for one person. With a `reason`, that is less than all they are owed."""

    payee: Payee
    verdict: Verdict = field(default_factory=Verdict)
    bonuses: list[int] = field(default_factory=list)  # that Prolific shows, or has accepted
    reason: str = ""
    leaves_batch: bool = False
    is_fee_refused: bool = False  # Prolific will not pay it, so it must be free to go another way

    @property
    def bonus(self) -> int:
        return 0 if self.reason or self.payee.transfer else self.verdict.bonus

    @property
    def is_found_paid(self) -> bool:
        is_covered = not (self.reason or self.verdict.bonus or self.payee.transfer)
        return is_covered and sum(self.payee.claim.now) > 0

    @property
    def excess(self) -> int:
        """Such as an advance that a lost database sent, and that this one has since set off."""
        claim = self.payee.claim
        return max(self.verdict.found - sum(claim.now) - max(sum(claim.later), 0), 0)


def plan(
    link: ProlificStudy, api: Prolific, entries: QuerySet[LedgerEntry], batch: PayoutBatch | None
) -> list[Step]:
    payees = [payee for payee in payees_of(link, entries) if not payee.is_paid]
    records = read_records((row for payee in payees for row in payee.submissions), api)
    restored_at = last_restored_at()
    return [
        _step(payee, [one for row in payee.submissions for one in records[row]], batch, restored_at)
        for payee in payees
    ]


def _step(
    payee: Payee, bonuses: list[int], batch: PayoutBatch | None, restored_at: datetime | None
) -> Step:
    shown_at, recently = payee.shown_at, timezone.now() - SETTLING_TIME
    if any(one.state == Transfer.State.UNKNOWN for one in payee.transfers):
        return Step(payee, reason=UNKNOWN)
    if not payee.submissions:
        return Step(payee, reason=UNMATCHED, leaves_batch=not (shown_at or payee.transfer))

    row, total = payee.submission, sum(one.bonuses for one in payee.submissions)
    verdict = judge(
        payee.claim,
        status=row.status,
        bonuses=total - row.other_bonuses,
        is_vouched_for=total == row.vouched_for,
    )
    bonuses += [
        one.amount
        for one in payee.transfers
        if one.state == Transfer.State.ACCEPTED and bonuses.count(one.amount) <= one.alike_before
    ]
    step = Step(payee, verdict, bonuses, reason=verdict.obstacle)
    may_be_pasted = bool(shown_at and shown_at > recently)
    if verdict.obstacle:
        # Whatever is due again could be pasted again.
        step.leaves_batch = not (may_be_pasted or (shown_at and verdict.found) or payee.transfer)
        step.is_fee_refused = row.status in ("returned", "rejected")
    elif restored_at and restored_at > recently and _may_have_been_paid(step, restored_at):
        step.verdict = Verdict()
        step.reason = _wait("They may have been paid just before the restore", restored_at)
    elif step.bonus and shown_at and may_be_pasted:
        step.reason = _wait("Their bonus line may just have been pasted", shown_at)
    elif step.bonus and batch and _has_failed_since_confirmation(payee, batch):
        step.reason = "Their bonus was not paid. Pay the batch again to send it."
    return step


def _may_have_been_paid(step: Step, restored_at: datetime) -> bool:
    """By the database that was replaced, in a bonus that Prolific has yet to show."""
    if step.verdict.approve:  # someone who timed out may have had their fee as a bonus
        return step.payee.submission.status != UNDER_REVIEW
    return step.bonus > max(step.payee.bonus_earned_since(restored_at), 0)


def _has_failed_since_confirmation(payee: Payee, batch: PayoutBatch) -> bool:
    tried = [one.sent_at for one in payee.transfers if one.batch_id == batch.pk]
    return bool(tried and batch.confirmed_at and max(tried) >= batch.confirmed_at)


def _wait(doubt: str, since: datetime) -> str:
    return f"{doubt}, and would not show yet. Pay again after {since + SETTLING_TIME:%H:%M} UTC."


def remarks_on(steps: Sequence[Step]) -> list[str]:
    remarks = []
    if found := sum(bool(step.verdict.found) for step in steps if not step.verdict.obstacle):
        remarks.append(f"What Prolific had already paid {counted(found, 'participant')} counts.")
    held: dict[tuple[bool, str], list[str]] = {}
    for step in steps:
        if step.reason:
            held.setdefault((step.leaves_batch, step.reason), []).append(step.payee.public_id)
    for (leaves, reason), people in held.items():
        names = some(people, MOST_NAMED)
        remarks.append(f"{'Left out, and still due' if leaves else 'Waiting'}: {names}. {reason}")
    return remarks
