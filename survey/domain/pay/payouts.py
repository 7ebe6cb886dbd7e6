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
            log_activity(study=study, actor=user, text=f"Made {_describe(batch)}.")
    return batches[0]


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
