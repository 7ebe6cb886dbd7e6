"""Payout batches: set aside what is due, pay it on Prolific, then record that it was paid."""

from dataclasses import dataclass
from itertools import chain

from django.db import transaction
from django.db.models import Count, Q, Sum
from django.utils import timezone

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.fieldwork.erasure import forget_withdrawn
from survey.domain.pay.ledger import IS_BASE, IS_FEE, currency_of, deducted_accounts, due_entries
from survey.models import PayoutBatch, Researcher, Role, Study
from survey.models.prolific import HAS_FAILED, IS_UNKNOWN
from survey.rules.money import format_money
from survey.rules.prolific import MOST_PAID_AT_ONCE
from survey.rules.refusal import Refusal

IN_BONUS_LINE = ~IS_FEE | Q(as_bonus=True)
RECRUITER_STUDY = "participant__identity__recruiter_study_id"


@dataclass(frozen=True)
class Payment:
    """One person's part of a batch. Someone who has been erased has no ids."""

    public_id: str | None
    recruiter_id: str | None
    recruiter_study_id: str | None
    approve: bool
    base: int  # which Prolific pays, on an approval or by the screen-out code
    bonus: int  # with adjustments, and base pay that is sent as a bonus


@transaction.atomic
def create_batch(*, study: Study, user: Researcher) -> PayoutBatch:
    """Put all that is due into new batches, and return the first.

    Each is one paste on Prolific: the people of one of its studies, and no more than it takes.
    Whoever finishes afterwards goes in a later batch.
    """
    require_role(study=lock_study(study.pk), user=user, role=Role.OWNER)
    due: dict[str, dict[int, list[int]]] = {}
    rows = due_entries(study).order_by("participant_id")
    for recruiter_study, person, entry in rows.values_list(RECRUITER_STUDY, "participant", "pk"):
        due.setdefault(recruiter_study, {}).setdefault(person, []).append(entry)
    if not due:
        raise Refusal("Nothing is due. Everyone who can be paid is already in a batch.")
    for account in deducted_accounts(study).values():
        if account.is_fee_part_sent and account.fee and not account.held_back:
            study.ledger.filter(pk=account.fee.pk).update(as_bonus=True)

    batches = []
    for people in (list(own.values()) for own in due.values()):
        for start in range(0, len(people), MOST_PAID_AT_ONCE):
            batches.append(batch := study.batches.create(created_by=user))
            entries = [*chain(*people[start : start + MOST_PAID_AT_ONCE])]
            study.ledger.filter(pk__in=entries).update(batch=batch)
            log_activity(study=study, actor=user, text=f"Made {describe(batch)}.")
    return batches[0]


@transaction.atomic
def mark_paid(*, batch: PayoutBatch, user: Researcher) -> None:
    study = lock_open(batch, user)
    require_known(batch)
    close_batch(batch)
    log_activity(study=study, actor=user, text=f"Marked {describe(batch)} as paid.")


def close_batch(batch: PayoutBatch) -> None:
    batch.paid_at = timezone.now()
    batch.save(update_fields=["paid_at"])
    forget_withdrawn(study=batch.study)


@transaction.atomic
def show_lines(*, batch: PayoutBatch, user: Researcher) -> None:
    """Note that its lines may now be pasted, which stops any payment that is yet to be sent."""
    lock_open(batch, user)
    require_known(batch)
    batch.lines_shown_at, batch.confirmed_at = timezone.now(), None
    batch.save(update_fields=["lines_shown_at", "confirmed_at"])


@transaction.atomic
def discard_batch(*, batch: PayoutBatch, user: Researcher) -> None:
    """Drop an unpaid batch, so that its entries are due again."""
    study = lock_open(batch, user)
    require_known(batch)
    if is_under_way(batch):
        raise Refusal("Some of this batch has gone to Prolific, so it can only be paid in full.")
    log_activity(study=study, actor=user, text=f"Discarded {describe(batch)}.")
    batch.entries.update(batch=None)
    PayoutBatch.objects.filter(pk=batch.pk).delete()
    forget_withdrawn(study=study)


def payments_of(batch: PayoutBatch) -> list[Payment]:
    """In the order in which people started."""
    people = batch.entries.values_list(
        "participant__public_id",
        "participant__identity__recruiter_id",
        RECRUITER_STUDY,
        "erasure",
    ).annotate(
        approvals=Count("pk", filter=IS_BASE & ~IN_BONUS_LINE),
        base=Sum("amount", filter=~IN_BONUS_LINE, default=0),
        bonus=Sum("amount", filter=IN_BONUS_LINE, default=0),
    )
    rows = people.order_by("participant_id", "erasure")
    return [
        Payment(public_id, recruiter_id, recruiter_study, bool(approvals), base, bonus)
        for public_id, recruiter_id, recruiter_study, _, approvals, base, bonus in rows
    ]


def is_under_way(batch: PayoutBatch) -> bool:
    return bool(batch.approvals_sent_at) or batch.transfers.exclude(HAS_FAILED).exists()


def require_known(batch: PayoutBatch) -> None:
    if batch.transfers.filter(IS_UNKNOWN).exists():
        raise Refusal(
            "It is not known whether Prolific paid this batch’s bonuses. "
            "Sync with Prolific to settle that first."
        )


def lock_open(batch: PayoutBatch, user: Researcher) -> Study:
    """Lock the study, and read the batch afresh."""
    study = lock_study(batch.study_id)
    require_role(study=study, user=user, role=Role.OWNER)
    try:
        batch.refresh_from_db()
    except PayoutBatch.DoesNotExist:
        raise Refusal("This batch has been discarded.") from None
    if batch.paid_at:
        raise Refusal("This batch is already marked as paid.")
    return study


def describe(batch: PayoutBatch) -> str:
    total = batch.entries.aggregate(total=Sum("amount"))["total"]
    return f"payout batch {batch} of {format_money(total, currency_of(batch.study))}"
