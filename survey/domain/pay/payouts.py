"""Payout batches: set aside what is due, pay it at the recruiter, then record that it was paid."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone

from survey.domain.access import lock_study, log_activity, require_role
from survey.domain.fieldwork.erasure import forget_withdrawn
from survey.domain.pay.doubts import entries_in_doubt
from survey.domain.pay.ledger import IS_BASE, IS_EXTRA, currency_of, deducted_accounts, due_entries
from survey.models import LedgerEntry, Participant, PayoutBatch, Researcher, Role, Study
from survey.models.ledger import HAS_FAILED, IS_UNKNOWN
from survey.rules.money import format_money
from survey.rules.prose import counted
from survey.rules.refusal import Refusal

IN_BONUS_LINE = IS_EXTRA | Q(as_bonus=True)
RECRUITER_STUDY = "participant__identity__recruiter_study_id"
SAY_WHO_WAS_PAID = "These people may have been paid already. On the Pay tab, say who was."


@dataclass(frozen=True)
class Payment:
    """One person's part of a batch. Someone who has been erased has no ids."""

    public_id: str | None
    recruiter_id: str | None
    recruiter_study_id: str | None
    approve: bool
    base: int  # which the recruiter pays, on an approval or by the screen-out code
    bonus: int  # with adjustments, and base pay that is sent as a bonus


@transaction.atomic
def create_batch(*, study: Study, user: Researcher) -> PayoutBatch:
    """Put all that is due into new batches, and return the first.

    Each holds the people of one of the recruiter's studies, and no more than it pays at once.
    Whoever finishes afterwards goes in a later batch. Those in doubt never share one with others.
    """
    require_role(study=lock_study(study.pk), user=user, role=Role.OWNER)
    recruiter = study.recruiter
    recruiter.expect_fees(study)
    in_doubt = set(entries_in_doubt(study).values_list("participant", flat=True))
    due: dict[tuple[str, bool], dict[int, list[int]]] = {}
    rows = batchable_entries(study).order_by("participant_id")
    for recruiter_study, person, entry in rows.values_list(RECRUITER_STUDY, "participant", "pk"):
        group = due.setdefault((recruiter_study, person in in_doubt), {})
        group.setdefault(person, []).append(entry)
    if not due:
        nothing = "Nothing is due. Everyone who can be paid is already in a batch."
        raise Refusal(SAY_WHO_WAS_PAID if due_entries(study).exists() else nothing)
    _reroute_part_sent(study, rows)

    batches = []
    for people in (list(own.values()) for own in due.values()):
        size = recruiter.batch_size or len(people)
        for start in range(0, len(people), size):
            batches.append(batch := study.batches.create(created_by=user))
            entries = [*chain(*people[start : start + size])]
            study.ledger.filter(pk__in=entries).update(batch=batch)
            log_activity(study=study, actor=user, text=f"Made {describe(batch)}.")
    return batches[0]


def batchable_entries(study: Study) -> QuerySet[LedgerEntry]:
    """What is due, without those in doubt unless the recruiter's record tells what they got."""
    if study.recruiter.is_linked(study):
        return due_entries(study)
    return due_entries(study).exclude(participant__in=entries_in_doubt(study).values("participant"))


def _reroute_part_sent(study: Study, entries: QuerySet[LedgerEntry]) -> None:
    """An approval would pay the whole fee, so the rest of one that was advanced goes as a bonus."""
    part_sent = (one for one in deducted_accounts(study).values() if one.is_fee_part_sent)
    entries.filter(pk__in=[entry.pk for one in part_sent for entry in one.fee_parts]).update(
        as_bonus=True
    )


@transaction.atomic
def mark_paid(*, batch: PayoutBatch, user: Researcher) -> None:
    study = lock_open(batch, user)
    require_known(batch)
    log_activity(study=study, actor=user, text=f"Marked {describe(batch)} as paid.")
    close_batch(batch)


def close_batch(batch: PayoutBatch) -> None:
    batch.paid_at = timezone.now()
    batch.save(update_fields=["paid_at"])
    # Before any id goes: pasting an approval may have paid nothing, or too little.
    batch.study.recruiter.follow_payments(batch.study)
    forget_withdrawn(study=batch.study)


@transaction.atomic
def show_lines(*, batch: PayoutBatch, user: Researcher) -> None:
    """Note that its lines may now be pasted, which stops any payment that is yet to be sent."""
    lock_open(batch, user)
    require_known(batch)
    if is_in_doubt(batch):
        raise Refusal(SAY_WHO_WAS_PAID)
    batch.lines_shown_at, batch.confirmed_at = timezone.now(), None
    batch.save(update_fields=["lines_shown_at", "confirmed_at"])


@transaction.atomic
def discard_batch(*, batch: PayoutBatch, user: Researcher) -> None:
    """Drop an unpaid batch. Its entries are due again or, if its lines were shown, in doubt."""
    study = lock_open(batch, user)
    require_known(batch)
    if is_under_way(batch):
        label = study.recruiter.label
        raise Refusal(f"Some of this batch has gone to {label}, so it can only be paid in full.")
    log_activity(study=study, actor=user, text=f"Discarded {describe(batch)}.")
    if batch.lines_shown_at:
        batch.entries.update(shown_at=batch.lines_shown_at)
    batch.entries.update(batch=None)
    PayoutBatch.objects.filter(pk=batch.pk).delete()
    forget_withdrawn(study=study)


@transaction.atomic
def settle_doubts(
    *, study: Study, people: Sequence[Participant], were_paid: bool, user: Researcher
) -> int:
    """Take an owner's word on those of these people who are in doubt, and say how many were."""
    require_role(study=lock_study(study.pk), user=user, role=Role.OWNER)
    doubted = entries_in_doubt(study).filter(participant__in=people)
    entries = study.ledger.filter(pk__in=list(doubted.values_list("pk", flat=True)))
    if not (count := entries.values("participant").distinct().count()):
        return 0
    who = counted(count, "participant")
    if were_paid:
        _reroute_part_sent(study, entries)
        entries.update(batch=(batch := study.batches.create(created_by=user)), shown_at=None)
        study.batches.filter(paid_at=None, entries=None).delete()
        log_activity(study=study, actor=user, text=f"Said that {who} had been paid.")
        close_batch(batch)
    else:
        entries.update(shown_at=None, found_unpaid_at=timezone.now())
        log_activity(study=study, actor=user, text=f"Said that {who} had not been paid.")
    return count


def is_in_doubt(batch: PayoutBatch) -> bool:
    return entries_in_doubt(batch.study).filter(batch=batch).exists()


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
        label = batch.study.recruiter.label
        raise Refusal(
            f"It is not known whether {label} paid this batch’s bonuses. "
            f"Sync with {label} to settle that first."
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
