"""Which designs a study's answers can stand in for, and how long each would take."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.snapshots.answers import Answers
from survey.rules.refusal import Refusal

TRAIN_SHARE = 0.7
CASES_EACH = (5, 10, 20, 40, 80, 160, 320)
PARTICIPANTS = (1, 2, 5, 10, 20, 50, 100)
FEWEST_RATINGS = 10


def design_grid(answers: Answers) -> tuple[list[int], list[int]]:
    """The numbers of cases each, and of participants, to try. Both end at all that there is."""
    rated = answers.numbers("rating").groupby("participant").size()
    if not len(usable := rated[rated >= FEWEST_RATINGS]):
        raise Refusal(
            f"Planning needs a participant who rated at least {FEWEST_RATINGS} cases, on a "
            "question whose role is “rating”."
        )
    most_cases = round(usable.median() * TRAIN_SHARE)
    return _up_to(CASES_EACH, most_cases), _up_to(PARTICIPANTS, len(usable))


def seconds_per_case(answers: Answers, parameters: Mapping[str, Any]) -> tuple[float, str]:
    """The time that one more case adds, and where that figure comes from."""
    if given := parameters["seconds_per_case"]:
        return given, "as you gave it"
    shown, setup = answers.showings.groupby("participant"), 60 * parameters["setup_minutes"]
    expected = 60 * (answers.instrument.expected_minutes or 0)
    sources = {
        "from participants’ total times": (answers.participants["seconds"] - setup) / shown.size(),
        "from the page times": shown["seconds"].mean(),
        "from the time that the protocol expects": pd.Series(
            (expected - setup) / shown.size().max()
        ),
    }
    for source, seconds in sources.items():
        if (typical := seconds.dropna().median()) > 0:
            return float(typical), source
    raise Refusal("This study has no times to go by. Give the seconds per case.")


def _up_to(steps: tuple[int, ...], most: int) -> list[int]:
    most = min(most, steps[-1])
    return [*(step for step in steps if step < 0.85 * most), most]
