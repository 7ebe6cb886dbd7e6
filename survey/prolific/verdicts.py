"""What to send one person, given the ledger and Prolific's own record of them.

The record is the only thing that outlives a lost database, and the only one that knows of pasted
lines. So nothing is sent that would take it past the ledger.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from survey.prolific.rules import APPROVED, PAYS_FEE, UNDER_REVIEW

CAN_BE_APPROVED = (UNDER_REVIEW, "timed out")

UNEXPLAINED = (
    "Prolific shows a bonus that the ledger does not explain. Say what it was for, under “See "
    "their submission” on the page of their pay."
)
PAID_AS_BONUS = "Their bonuses on Prolific include base pay. Choose to send that as a bonus."


@dataclass(frozen=True)
class Claim:
    """What the ledger says of a person. Amounts are those of bonus lines, in minor units."""

    fee: Literal["approval", "code", "bonus"] | None = None  # how it is paid, if it is paid now
    now: Sequence[int] = ()  # the entries to pay, oldest first
    earlier: int = 0  # what has been sent
    later: Sequence[int] = ()  # entries that are neither

    def is_fee_paid(self, status: str) -> bool:
        if self.fee == "code":
            return status in (*APPROVED, "screened out")
        return self.fee != "approval" or status in APPROVED


@dataclass(frozen=True)
class Verdict:
    approve: bool = False
    bonus: int = 0
    found: int = 0  # what Prolific has paid, of which the ledger knew nothing
    obstacle: str = ""


def judge(claim: Claim, *, status: str, bonuses: int, is_vouched_for: bool = False) -> Verdict:
    """`bonuses` is what Prolific has paid them. An owner may vouch that it is all this study's."""
    owed, found = sum(claim.now), max(bonuses - claim.earlier, 0)
    approve = not claim.is_fee_paid(status)
    if obstacle := _obstacle_to_fee(claim, status):
        return Verdict(found=found, obstacle=obstacle)
    # Batches take entries in order, so whatever paid from this ledger paid the first few.
    is_explained = found in (0, *accumulate([*claim.now, *claim.later]))
    if (owed > 0 or approve) and not (is_explained or is_vouched_for):
        return Verdict(found=found, obstacle=UNEXPLAINED)
    if approve and status == "timed out" and not is_explained and found > owed:
        return Verdict(found=found, obstacle=PAID_AS_BONUS)
    return Verdict(approve=approve, bonus=max(owed - found, 0), found=found)


def _obstacle_to_fee(claim: Claim, status: str) -> str:
    if claim.fee == "bonus" and status in PAYS_FEE:
        return f"Their submission is {status}, so base pay sent as a bonus would pay them twice."
    if claim.is_fee_paid(status) or (claim.fee == "approval" and status in CAN_BE_APPROVED):
        return ""
    if status in ("active", "reserved"):
        return "They have not yet submitted their code on Prolific."
    return f"Their submission is {status}. Send their base pay as a bonus, or withhold their pay."
