"""Keeping the ledger true to the rewards that Prolific pays.

An approval pays the reward that is set there, whatever the base pay is here. And Prolific approves
without being asked: after 21 days, or at a click on its own site. Call all of this with the study
locked.
"""

from collections import defaultdict

from django.db.models import Q, QuerySet

from survey.domain.access import log_activity
from survey.domain.pay.accounts import Account, accounts
from survey.domain.pay.doubts import entries_in_doubt
from survey.domain.pay.ledger import currency_of
from survey.domain.pay.rewards import (
    record_reward,
    recruiters_batch,
    reward_differences,
    take_back_fee,
)
from survey.models import LedgerEntry, Origin, Study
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
            for entry in reward_differences(fee, account, link.listing.reward):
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


def record_excess(study: Study, person: int, amount: int) -> None:
    """They were sent more in bonuses than is owed. It is paid, and counts against later ones."""
    for part, batch, reason in [
        (amount, recruiters_batch(study), "Prolific’s record shows this much more than was owed."),
        (-amount, None, "Sent already, so it comes out of any later bonus."),
    ]:
        study.ledger.create(
            participant_id=person,
            kind=Kind.ADJUSTMENT,
            amount=part,
            batch=batch,
            reason=reason,
        )
