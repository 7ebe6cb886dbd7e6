"""The usual scales, and how a scale's points are numbered from their labels."""

import re
from collections.abc import Sequence


def _from_zero(low: str, high: str) -> tuple[str, ...]:
    return (f"0 {low}", *map(str, range(1, 10)), f"10 {high}")


USUAL_SCALES = {
    "Agreement": ("Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree"),
    "Agreement, seven points": (
        *("Strongly disagree", "Disagree", "Slightly disagree", "Neither"),
        *("Slightly agree", "Agree", "Strongly agree"),
    ),
    "Likelihood": ("Extremely unlikely", "Unlikely", "Neither", "Likely", "Extremely likely"),
    "Fairness": ("Very unfair", "Unfair", "Neither", "Fair", "Very fair"),
    "Confidence": ("Not at all", "Slightly", "Moderately", "Very", "Completely"),
    "0 to 10": _from_zero("Not at all", "Extremely"),
}

# Not the start of “18–24”, “2.5” or “20%”.
_POINT = re.compile(r"\s*([-+−–]?\d{1,6})(?![\d%]|[.,]\d|\s*[-–]\s*\d)")


def first_point_of(labels: Sequence[str]) -> int | None:
    """Where the labels start counting, if two or more have numbers and all of those agree."""
    numbers = [(place, _POINT.match(label)) for place, label in enumerate(labels)]
    starts = [int(re.sub("[−–]", "-", found[1])) - place for place, found in numbers if found]
    return starts[0] if len(starts) > 1 and len(set(starts)) == 1 else None
