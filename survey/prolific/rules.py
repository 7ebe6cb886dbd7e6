"""Prolific's rules, and the lines that its bulk payment boxes take."""

import math
import statistics
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta

from survey.rules.money import to_major
from survey.rules.prose import counted

FAILED_CHECKS_TO_REJECT = 2
SHORT_STUDY_MINUTES = 5  # under which one failed check is enough
LINK_PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
RETURN_URL = "https://app.prolific.com/submissions/complete?cc="
SUBMISSIONS_URL = "https://app.prolific.com/submissions"
DEVIATIONS_TO_REJECT = 3
MOST_PAID_AT_ONCE = 200  # bonus lines
SHORTEST_REJECTION = 100  # characters
TIME_TO_REVIEW = timedelta(days=21)

# The least that Prolific allows and what it advises, in minor units an hour, on base pay alone.
HOURLY_FLOOR = {"GBP": 600, "USD": 800}
HOURLY_ADVISED = {"GBP": 900, "USD": 1_200}
LEAST_FOR_SCREEN_OUT = {"GBP": 10, "USD": 14}  # that its code can pay

# The grounds for rejection that a researcher judges, by Prolific's name for each.
NO_DATA = {"NO_DATA": "gave no data, or did not finish"}
POOR_ANSWERS = {
    "FAILED_INSTRUCTIONS": "skipped crucial questions",
    "LOW_EFFORT": "plainly made no effort",
}

# Submissions' statuses. Under any of these Prolific has paid the fee, or will unless it is stopped.
APPROVED = ("approved", "partially approved")
UNDER_REVIEW = "awaiting review"
SUBMITTED = (*APPROVED, UNDER_REVIEW)
SCREENED_OUT = "screened out"
PAYS_FEE = (*SUBMITTED, SCREENED_OUT)
# Under these it has paid nothing, and will not unless it is asked.
UNPAID = ("timed out", "returned", "rejected")


def day_paid_unasked(status: str, completed_at: datetime | None) -> date | None:
    """When Prolific approves a submission that is left waiting. It does so early in the day."""
    if status != UNDER_REVIEW or completed_at is None:
        return None
    return (completed_at + TIME_TO_REVIEW).astimezone(UTC).date()


def approve_lines(participant_ids: Iterable[str]) -> str:
    return "\n".join(participant_ids)


def bonus_lines(bonuses: Iterable[tuple[str, int]]) -> str:
    """`id,4.25` for each participant id and amount in minor units. Prolific takes no zero."""
    return "\n".join(f"{who},{to_major(amount)}" for who, amount in bonuses if amount > 0)


def speed_limit(seconds: Sequence[float]) -> float:
    """The total time under which Prolific counts a submission as exceptionally fast."""
    if len(seconds) < 2:
        return -math.inf
    return statistics.fmean(seconds) - DEVIATIONS_TO_REJECT * statistics.stdev(seconds)


def rejection_grounds(
    *, checks_failed: int, seconds: float | None, limit: float, expected_minutes: int | None
) -> dict[str, str]:
    """Why the record allows this finisher to be rejected, by Prolific's name for each ground.

    A study's own thresholds never do.
    """
    grounds = {}
    is_short = expected_minutes is not None and expected_minutes < SHORT_STUDY_MINUTES
    if checks_failed >= (1 if is_short else FAILED_CHECKS_TO_REJECT):
        grounds["FAILED_CHECK"] = f"failed {counted(checks_failed, 'attention check')}"
    if seconds is not None and seconds < limit:
        grounds["TOO_QUICKLY"] = (
            f"took {seconds / 60:.1f} minutes, more than {DEVIATIONS_TO_REJECT} standard "
            "deviations below the mean"
        )
    return grounds
