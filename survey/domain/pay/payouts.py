"""Payout batches: set aside what is due, pay it on Prolific, then record that it was paid."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Q, Sum
from django.utils import timezone

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.fieldwork.erasure import forget_withdrawn
from survey.domain.pay.ledger import IS_BASE, currency_of, due_entries
from survey.models import PayoutBatch, Researcher, Role, Study
from survey.rules.money import format_money
from survey.rules.refusal import Refusal

BY_APPROVAL = IS_BASE & Q(as_bonus=False)


@dataclass(frozen=True)
class Payment:
    """One person's part of a batch. Those who have been erased share one, with no ids."""

    public_id: str | None
    recruiter_id: str | None
    approve: bool
    base: int
    bonus: int  # with adjustments, and base pay that is sent as a bonus
    checks_failed: int


@transaction.atomic
def create_batch(*, study: Study, user: Researcher) -> PayoutBatch:
    """Put all that is due into a new batch. Whoever finishes afterwards goes in the next."""
    require_role(study=lock_study(study.pk), user=user, role=Role.OWNER)
    batch = study.batches.create(created_by=user)
    if not due_entries(study).update(batch=batch):
        raise Refusal("Nothing is due. Everyone who can be paid is already in a batch.")
    log_activity(study=study, actor=user, text=f"Made {_describe(batch)}.")
    return batch


@transaction.atomic
def mark_paid(*, batch: PayoutBatch, user: Researcher) -> None:
    study = _lock_open(batch, user)
    batch.paid_at = timezone.now()
    batch.save(update_fields=["paid_at"])
    forget_withdrawn(study=study)
    log_activity(study=study, actor=user, text=f"Marked {_describe(batch)} as paid.")


@transaction.atomic
def discard_batch(*, batch: PayoutBatch, user: Researcher) -> None:
    """Drop an unpaid batch, so that its entries are due again."""
    study = _lock_open(batch, user)
    log_activity(study=study, actor=user, text=f"Discarded {_describe(batch)}.")
    batch.entries.update(batch=None)
    PayoutBatch.objects.filter(pk=batch.pk).delete()
    forget_withdrawn(study=study)


def payments_of(batch: PayoutBatch) -> list[Payment]:
    """In the order in which people started."""
    people = batch.entries.values_list(
        "participant__public_id",
        "participant__identity__recruiter_id",
        "participant__checks_failed",
    ).annotate(
        approvals=Count("pk", filter=BY_APPROVAL),
        base=Sum("amount", filter=BY_APPROVAL, default=0),
        bonus=Sum("amount", filter=~BY_APPROVAL, default=0),
    )
    return [
        Payment(public_id, recruiter_id, bool(approvals), base, bonus, failed or 0)
        for public_id, recruiter_id, failed, approvals, base, bonus in people.order_by(
            "participant_id"
        )
    ]


def _lock_open(batch: PayoutBatch, user: Researcher) -> Study:
    study = lock_study(batch.study_id)
    require_role(study=study, user=user, role=Role.OWNER)
    current = PayoutBatch.objects.filter(pk=batch.pk).first()
    if current is None:
        raise Refusal("This batch has been discarded.")
    if current.paid_at:
        raise Refusal("This batch is already marked as paid.")
    return study


def _describe(batch: PayoutBatch) -> str:
    total = batch.entries.aggregate(total=Sum("amount"))["total"]
    return f"payout batch {batch} of {format_money(total, currency_of(batch.study))}"
