"""Keeping the ledger true to the rewards that Prolific pays.

An approval pays the reward that is set there, whatever the base pay is here. And Prolific approves
without being asked: after 21 days, or at a click on its own site. Call all of this with the study
locked.
"""

from collections import defaultdict

from django.db.models import Q, QuerySet
from django.utils import timezone

from survey.domain.access import log_activity
from survey.domain.pay.accounts import Account, accounts, net
from survey.domain.pay.doubts import entries_in_doubt
from survey.domain.pay.ledger import currency_of
from survey.models import LedgerEntry, Origin, Participant, PayoutBatch, Study
from survey.prolific.models import ProlificStudy
from survey.prolific.rules import APPROVED, SCREENED_OUT, UNPAID
from survey.rules.prose import counted

Kind = LedgerEntry.Kind


def expect_rewards(link: ProlificStudy, entries: QuerySet[LedgerEntry]) -> None:
    """Before these are paid, add what the reward differs by to each fee that an approval pays."""
    if link.listing.is_draft or not link.listing.reward:
        return
    came_by_link = Q(recruiter_study_id__in=["", link.remote_id]) | Q(submissions__link=link)
    fees = entries.filter(kind=Kind.BASE, as_bonus=False).exclude(amount=link.listing.reward)
    theirs = fees.filter(participant__identity__in=link.study.identities.filter(came_by_link))
    people = theirs.values("participant")
    for account in accounts(link.study.ledger.filter(participant__in=people)).values():
        if (fee := account.fee) and not account.is_fee_a_bonus:
            for entry in _differences(fee, account, link.listing.reward):
                entry.batch = fee.batch
                entry.save()


def follow_submissions(link: ProlificStudy) -> bool:
    """Record the rewards that the synced submissions show, and take back those that they deny.

    Say whether the ledger changed.
    """
    study, rewards = link.study, _rewards_by_person(link)
    if not rewards or link.currency not in ("", currency_of(study)):
        return False
    ledger = accounts(study.ledger.all())
    in_doubt = set(entries_in_doubt(study).filter(as_bonus=True).values_list("pk", flat=True))
    paid = unpaid = 0
    for person, reward in rewards.items():
        account = ledger.get((person, None), Account())
        if reward == 0:
            unpaid += take_back_fee(account)
        elif not (account.fee and account.fee.pk in in_doubt):
            paid += record_reward(study, person, account, reward)
    if paid:
        text = f"Recorded what Prolific paid {counted(paid, 'participant')} by itself."
        log_activity(study=study, actor=None, text=text)
    if unpaid:
        text = f"Prolific did not pay the base pay of {counted(unpaid, 'participant')}."
        log_activity(study=study, actor=None, text=text)
    return bool(paid or unpaid)


def _rewards_by_person(link: ProlificStudy) -> dict[int, int]:
    """What Prolific paid for each person's submissions. Those it has yet to decide are left out."""
    statuses = defaultdict(list)
    live = link.submissions.filter(identity__participant__origin=Origin.LIVE)
    for person, status in live.values_list("identity__participant", "status"):
        statuses[person].append(status)
    listing, rewards = link.listing, {}
    worth = dict.fromkeys(APPROVED, listing.reward) | {SCREENED_OUT: listing.screen_out_reward}
    for person, own in statuses.items():
        reward = sum(worth.get(status, 0) for status in own)
        if reward or all(status in UNPAID for status in own):
            rewards[person] = reward
    return rewards


def record_reward(study: Study, person: int, account: Account, reward: int) -> bool:
    """Prolific has paid them this. Say whether that was news to the ledger."""
    fee = account.fee
    if fee and fee.batch and not fee.batch.paid_at:
        return False  # their batch will record it, or leave them out
    if not account.waiting_fee and account.by_prolific == reward:
        return False
    batch = _own_batch(study)
    if fee is None:
        amount = reward - account.by_prolific
        study.ledger.create(participant_id=person, kind=Kind.REWARD, amount=amount, batch=batch)
        return True
    if account.waiting_fee:
        if account.is_withheld:
            base = net(entry for entry in account.waiting if not entry.is_extra)
            _adjust(fee, base, "Prolific paid their submission, so only the rest is withheld.")
        for entry in account.fee_parts:
            entry.as_bonus, entry.batch = False, batch
            entry.save(update_fields=["as_bonus", "batch"])
    for entry in _differences(fee, account, reward):
        entry.batch = batch if entry.kind == Kind.REWARD else None
        entry.save()
    return True


def take_back_fee(account: Account) -> bool:
    """Prolific did not pay it, so it leaves its paid batch and is owed again. Say if one did."""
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
    """For someone who has just ended: Prolific may have paid their submission before that."""
    account = Account.of(participant)
    if reward := net(entry for entry in account.entries if entry.kind == Kind.REWARD):
        record_reward(participant.study, participant.pk, account, reward)


def record_excess(study: Study, person: int, amount: int) -> None:
    """They were sent more in bonuses than is owed. It is paid, and counts against later ones."""
    for part, batch, reason in [
        (amount, _own_batch(study), "Prolific’s record shows this much more than was owed."),
        (-amount, None, "Sent already, so it comes out of any later bonus."),
    ]:
        study.ledger.create(
            participant_id=person,
            kind=Kind.ADJUSTMENT,
            amount=part,
            batch=batch,
            reason=reason,
        )


def _differences(fee: LedgerEntry, account: Account, reward: int) -> list[LedgerEntry]:
    """The unsaved entries that make the ledger say that Prolific pays `reward`."""
    if not (gap := reward - account.by_prolific):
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


def _own_batch(study: Study) -> PayoutBatch:
    return study.batches.get_or_create(created_by=None, defaults={"paid_at": timezone.now()})[0]
