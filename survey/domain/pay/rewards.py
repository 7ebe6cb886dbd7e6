"""Recording a fee that the recruiter paid by itself, or did not pay after all.

Its reward for a submission may differ from the base pay here. Call these with the study locked.
"""

from django.utils import timezone

from survey.domain.pay.accounts import Account, net
from survey.models import LedgerEntry, Participant, PayoutBatch, Study

Kind = LedgerEntry.Kind


def record_reward(study: Study, person: int, account: Account, reward: int) -> bool:
    """The recruiter has paid them this. Say whether that was news to the ledger."""
    fee = account.fee
    if fee and fee.batch and not fee.batch.paid_at:
        return False  # their batch will record it, or leave them out
    if not account.waiting_fee and account.by_recruiter == reward:
        return False
    batch = recruiters_batch(study)
    if fee is None:
        amount = reward - account.by_recruiter
        study.ledger.create(participant_id=person, kind=Kind.REWARD, amount=amount, batch=batch)
        return True
    if account.waiting_fee:
        if account.is_withheld:
            base = net(entry for entry in account.waiting if not entry.is_extra)
            paid = f"{study.recruiter.label} paid their submission"
            _adjust(fee, base, f"{paid}, so only the rest is withheld.")
        for entry in account.fee_parts:
            entry.as_bonus, entry.batch = False, batch
            entry.save(update_fields=["as_bonus", "batch"])
    for entry in reward_differences(fee, account, reward):
        entry.batch = batch if entry.kind == Kind.REWARD else None
        entry.save()
    return True


def take_back_fee(account: Account) -> bool:
    """It was not paid, so it leaves its paid batch and is owed again. Say if one did."""
    if not (fee := account.approved_fee) or not (batch := fee.batch):
        return False
    is_made_up = account.is_fee_made_up
    for entry in (one for one in account.entries if not one.in_bonus_line):
        entry.as_bonus, entry.batch = is_made_up, None
        entry.save(update_fields=["as_bonus", "batch"])
    if is_made_up:
        _adjust(fee, -fee.amount, "An adjustment above was their base pay.")
    if (deducted := net(account.extras)) < 0:
        _adjust(fee, -deducted, "No deduction comes out of base pay.")
    if not batch.entries.exists():
        batch.delete()
    return True


def join_earlier_reward(participant: Participant) -> None:
    """For someone who has just ended: the recruiter may have paid their submission before that."""
    account = Account.of(participant)
    if reward := net(entry for entry in account.entries if entry.kind == Kind.REWARD):
        record_reward(participant.study, participant.pk, account, reward)


def reward_differences(fee: LedgerEntry, account: Account, reward: int) -> list[LedgerEntry]:
    """The unsaved entries that make the ledger say that the recruiter pays `reward`."""
    if not (gap := reward - account.by_recruiter):
        return []
    entries = [_beside(fee, Kind.REWARD, gap)]
    topped_up = net(entry for entry in account.entries if entry.kind == Kind.TOP_UP)
    if not fee.as_bonus and (short := fee.amount - reward - topped_up) > 0:
        entries.append(_beside(fee, Kind.TOP_UP, short))
    return entries


def _beside(fee: LedgerEntry, kind: str, amount: int) -> LedgerEntry:
    """It is as old as the fee, since a database that was replaced may have paid it too."""
    return LedgerEntry(
        study_id=fee.study_id,
        participant_id=fee.participant_id,
        kind=kind,
        amount=amount,
        as_bonus=kind == Kind.TOP_UP,
        created_at=fee.created_at,
        found_unpaid_at=fee.found_unpaid_at,
    )


def _adjust(fee: LedgerEntry, amount: int, reason: str) -> None:
    entry = _beside(fee, Kind.ADJUSTMENT, amount)
    entry.reason, entry.created_at = reason, timezone.now()
    entry.save()


def recruiters_batch(study: Study) -> PayoutBatch:
    return study.batches.get_or_create(created_by=None, defaults={"paid_at": timezone.now()})[0]
