"""Paying through Prolific, exactly once.

An approval can safely be repeated, and a bonus cannot. So for each bonus:

1. Prolific's record of the person is read, and what it shows is not sent again.
2. Their approval must show first. So no copy of this database has a bonus on its way to someone
   who still awaits review, which matters just after a restore.
3. A `Transfer` is committed, as unknown, under the study's lock and only if nobody else has acted
   on that person since before the record was read. Only then is Prolific asked to pay.
4. A transfer that fails is sent again only after a later confirmation.
"""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from django.db import transaction
from django.utils import timezone

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.pay.doubts import unsent
from survey.domain.pay.ledger import currency_of, due_entries, unpaid_entries
from survey.domain.pay.payouts import IN_BONUS_LINE, create_batch, describe, lock_open
from survey.models import PayoutBatch, Researcher, Role, Transfer
from survey.models.ledger import IS_UNKNOWN
from survey.prolific.client import Prolific, ProlificError
from survey.prolific.linking import (
    money,
    read_balance,
    read_listing,
    require_funds,
    require_link,
)
from survey.prolific.models import ProlificStudy
from survey.prolific.planning import UNKNOWN, Step, plan, remarks_on
from survey.prolific.replies import BulkBonus
from survey.prolific.rewards import expect_rewards, record_excess
from survey.prolific.rules import APPROVED, MOST_PAID_AT_ONCE
from survey.prolific.settling import close_if_paid, settle
from survey.prolific.syncing import read_submissions
from survey.rules.progress import OnProgress, ignore_progress
from survey.rules.prose import counted
from survey.rules.refusal import Refusal

PAUSES_FOR_APPROVALS = (0.0, 1.0, 2.0, 4.0, 8.0, 15.0, 15.0, 15.0)
NOBODY = "Nobody could be paid."


class OutOfTime(Exception):
    """A payment stopped between two groups of people. It can go on `after` this participant."""

    def __init__(self, after: int, remarks: list[str]) -> None:
        self.after, self.remarks = after, remarks


@transaction.atomic
def confirm_batch(*, batch: PayoutBatch, user: Researcher) -> None:
    require_link(lock_open(batch, user))
    batch.confirmed_at = timezone.now()
    batch.save(update_fields=["confirmed_at"])


def pay_all(*, link: ProlificStudy, api: Prolific, user: Researcher) -> Iterator[str]:
    """Pay the open batches and all that is due. A batch that falls short does not stop the next."""
    study, reasons = link.study, list[str]()
    require_role(study=study, user=user, role=Role.OWNER)
    _prepare(link, api)
    with transaction.atomic():
        if due_entries(lock_study(study.pk)).exists():
            create_batch(study=study, user=user)
        for batch in (batches := list(study.batches.filter(paid_at=None))):
            confirm_batch(batch=batch, user=user)
    for batch in batches:
        try:
            yield _pay(link, api, batch, user)
        except ProlificError as error:
            raise Refusal(*reasons, *error.reasons) from None
        except Refusal as refusal:
            reasons += refusal.reasons
    if reasons:
        raise Refusal(*reasons)
    if not batches:
        yield "Nothing is due."


def pay_batch(
    *,
    batch: PayoutBatch,
    api: Prolific,
    user: Researcher,
    on_progress: OnProgress = ignore_progress,
    after: int = 0,
    seconds: float = math.inf,
) -> str:
    """Pay a confirmed batch, and say what was done. It is safe to call at any time, and twice.

    After so many `seconds` it begins no further group, and raises `OutOfTime`.
    """
    deadline = time.monotonic() + seconds
    require_role(study=batch.study, user=user, role=Role.OWNER)
    link = require_link(batch.study)
    _prepare(link, api)
    return _pay(link, api, batch, user, on_progress, after, deadline)


def preview(*, link: ProlificStudy, api: Prolific) -> list[str]:
    """What paying everything would send now."""
    _prepare(link, api)
    with transaction.atomic():
        expect_rewards(link, unsent(unpaid_entries(lock_study(link.study_id))))
    steps = plan(link, api, due_entries(link.study), None)
    for batch in link.study.batches.filter(paid_at=None):
        batch.confirmed_at = timezone.now()
        steps += plan(link, api, batch.entries.all(), batch)
    if not steps:
        return ["Nothing is due."]
    approvals = sum(step.verdict.approve for step in steps)
    bonuses = [step.bonus for step in steps if step.bonus]
    return [
        f"Would approve {counted(approvals, 'submission')} at {money(link, link.listing.reward)} "
        f"each, and send {money(link, sum(bonuses))} in {counted(len(bonuses), 'bonus payment')}. "
        "Prolific adds its fees.",
        *remarks_on(steps),
    ]


def _prepare(link: ProlificStudy, api: Prolific) -> None:
    read_listing(link, api)
    read_submissions(link, api)
    read_balance(link, api)
    if link.currency not in ("", ours := currency_of(link.study)):
        raise Refusal(f"The ledger is in {ours}, and Prolific would pay in {link.currency}.")
    settle(link, api, IS_UNKNOWN)  # those that Prolific accepted can wait for a sync


def _pay(
    link: ProlificStudy,
    api: Prolific,
    batch: PayoutBatch,
    user: Researcher,
    on_progress: OnProgress = ignore_progress,
    after: int = 0,
    deadline: float = math.inf,
) -> str:
    """A group at a time, so that whatever stops it, what has been done stays done."""
    steps, approved, sent = list[Step](), 0, 0
    try:
        with transaction.atomic():
            _lock_confirmed(batch, user)
            expect_rewards(link, unsent(batch.entries.all()))
        people = batch.entries.order_by("participant_id").values_list("participant", flat=True)
        left = list(people.filter(participant__gt=after).distinct())
        for start in range(0, len(left), MOST_PAID_AT_ONCE):
            if start and time.monotonic() > deadline:
                raise OutOfTime(left[start - 1], remarks_on(steps))
            on_progress(start / len(left))
            own = batch.entries.filter(participant__in=left[start : start + MOST_PAID_AT_ONCE])
            steps += (group := plan(link, api, own, batch))
            if not _put_in_order(batch, user, group):
                raise Refusal(NOBODY, *remarks_on(steps))
            approved += _approve(link, api, batch, user, group)
            sent += _send_bonuses(link, api, batch, user, [step for step in group if step.bonus])
        with transaction.atomic():
            lock_open(batch, user)
            close_if_paid(link, batch)
    except Refusal:
        if PayoutBatch.objects.filter(pk=batch.pk, paid_at__isnull=False).exists():
            return f"Batch {batch} is paid."
        raise
    done = f"Approved {counted(approved, 'submission')}, and sent {money(link, sent)} in bonuses."
    if not batch.paid_at:
        raise Refusal(f"Batch {batch} is not yet paid in full. {done}", *remarks_on(steps))
    return "\n".join([f"Batch {batch} is paid. {done}", *remarks_on(steps)])


def _lock_confirmed(batch: PayoutBatch, user: Researcher) -> None:
    shown_at = batch.lines_shown_at
    lock_open(batch, user)
    if not batch.confirmed_at or batch.lines_shown_at != shown_at:
        raise Refusal(f"The confirmation to pay batch {batch} no longer stands. Give it again.")


@contextmanager
def _undisturbed(batch: PayoutBatch, user: Researcher, steps: Sequence[Step]) -> Iterator[None]:
    """Lock the study, provided that all on which these steps rest is still so."""
    people = [step.payee.pk for step in steps]
    with transaction.atomic():
        _lock_confirmed(batch, user)
        entries = batch.entries.filter(participant__in=people).values_list("pk", flat=True)
        transfers = Transfer.objects.filter(participant__in=people).values_list("pk", flat=True)
        if (set(entries), set(transfers)) != (
            {entry.pk for step in steps for entry in step.payee.entries},
            {transfer.pk for step in steps for transfer in step.payee.transfers},
        ):
            raise Refusal(f"Batch {batch} is being paid already, so this sent no bonus again.")
        yield


def _put_in_order(batch: PayoutBatch, user: Researcher, steps: Sequence[Step]) -> bool:
    """Record who has been paid, take out who cannot be, and say whether the batch is left."""
    with _undisturbed(batch, user, steps):
        Transfer.objects.bulk_create(
            Transfer(
                batch=batch,
                participant_id=step.payee.pk,
                amount=sum(step.payee.claim.now),
                state=Transfer.State.PAID,
            )
            for step in steps
            if step.is_found_paid
        )
        for step in steps:
            if step.is_found_paid and step.excess:
                record_excess(batch.study, step.payee.pk, step.excess)
        if leaving := [step.payee for step in steps if step.leaves_batch]:
            text = f"Took {counted(len(leaving), 'participant')} out of {describe(batch)}."
            log_activity(study=batch.study, actor=user, text=text)
            # Nobody leaves whose line was shown, unless their record says it was not pasted.
            theirs = batch.entries.filter(participant__in=[one.pk for one in leaving])
            theirs.update(batch=None, shown_at=None)
        return _take_out_refused_fees(batch, user, steps)


@transaction.atomic
def _take_out_refused_fees(batch: PayoutBatch, user: Researcher, steps: Sequence[Step]) -> bool:
    """Also of those who stay because their bonus may have gone. Say whether the batch is left."""
    _lock_confirmed(batch, user)
    refused = [step.payee.pk for step in steps if step.is_fee_refused]
    fees = batch.entries.filter(~IN_BONUS_LINE, participant__in=refused)
    fees.update(batch=None, shown_at=None)
    if not (is_left := batch.entries.exists()):
        PayoutBatch.objects.filter(pk=batch.pk).delete()
    return is_left


def _approve(
    link: ProlificStudy, api: Prolific, batch: PayoutBatch, user: Researcher, steps: Sequence[Step]
) -> int:
    """Return how many approvals Prolific shows. The others' bonuses wait."""
    asked = {step.payee.submission.remote_id: step for step in steps if step.verdict.approve}
    if not asked:
        return 0
    with _undisturbed(batch, user, [step for step in asked.values() if not step.is_found_paid]):
        before, now = batch.approvals_sent_at, timezone.now()
        PayoutBatch.objects.filter(pk=batch.pk).update(approvals_sent_at=now)
        fees = len(asked) * link.listing.reward
        text = f"Asked Prolific for {counted(len(asked), 'approval')} ({money(link, fees)})."
        log_activity(study=link.study, actor=user, text=text)
    waiting = [key for key, step in asked.items() if step.payee.submission.status != "timed out"]
    if waiting:
        try:
            api.approve(waiting)
        except ProlificError as error:
            if error.did_nothing:
                own = PayoutBatch.objects.filter(pk=batch.pk, approvals_sent_at=now)
                own.update(approvals_sent_at=before)
            raise
    # One at a time, since Prolific may refuse these, and that must not hold up the rest.
    for key in asked.keys() - set(waiting):
        try:
            api.move_submission(key, "APPROVE")
        except ProlificError as error:
            if not error.did_nothing or error.status in (0, 401, 429):
                raise
            step = asked.pop(key)
            step.leaves_batch = not (step.reason or step.verdict.found or step.payee.transfer)
            step.reason = f"{error} If it will not approve them, send their base pay as a bonus."
            step.is_fee_refused = True
            take_out = _put_in_order if step.leaves_batch else _take_out_refused_fees
            if not take_out(batch, user, [step]):
                raise Refusal(NOBODY, *remarks_on(steps)) from None

    unseen = set(asked)
    for pause in PAUSES_FOR_APPROVALS:
        if unseen:
            time.sleep(pause)
            read_submissions(link, api)
            approved = link.submissions.filter(status__in=APPROVED)
            unseen -= set(approved.values_list("remote_id", flat=True))
    for key in unseen:
        asked[key].reason = "Prolific does not show their approval yet. Pay again in a few minutes."
    return len(asked) - len(unseen)


def _send_bonuses(
    link: ProlificStudy, api: Prolific, batch: PayoutBatch, user: Researcher, steps: Sequence[Step]
) -> int:
    if not steps:
        return 0
    total = sum(step.bonus for step in steps)
    lines = [(step.payee.submission.remote_id, step.bonus) for step in steps]
    bulk = api.set_up_bonuses(link.remote_id, lines)
    _check_total(link, bulk, total)
    read_balance(link, api)
    require_funds(link, bulk.total_amount)
    with _undisturbed(batch, user, steps):
        made = Transfer.objects.bulk_create(
            Transfer(
                batch=batch,
                participant_id=step.payee.pk,
                amount=step.bonus,
                reference=bulk.id,
                alike_before=step.bonuses.count(step.bonus),
            )
            for step in steps
        )
        text = f"Asked Prolific to pay {money(link, total)} in bonuses, from batch {batch}."
        log_activity(study=link.study, actor=user, text=text)
    unknown = Transfer.objects.filter(IS_UNKNOWN, pk__in=[one.pk for one in made])
    try:
        api.pay_bonuses(bulk.id)
    except ProlificError as error:
        if error.did_nothing:
            unknown.update(state=Transfer.State.FAILED)
            raise ProlificError(f"{error} These bonuses were not paid.") from None
        with suppress(ProlificError):
            settle(link, api, IS_UNKNOWN)
        if unknown.exists():
            raise ProlificError(f"{error} {UNKNOWN}") from None
    unknown.update(state=Transfer.State.ACCEPTED)
    return total


def _check_total(link: ProlificStudy, bulk: BulkBonus, total: int) -> None:
    """Lines are in major units and the reply is in minor ones, so a slip would be hundredfold."""
    if bulk.amount not in (None, total) or not total <= bulk.total_amount <= 10 * total:
        raise Refusal(
            f"No bonus was sent, since they come to {money(link, total)} here, and Prolific made "
            f"them {money(link, bulk.amount or bulk.total_amount)}."
        )
