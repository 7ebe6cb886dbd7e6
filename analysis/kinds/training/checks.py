"""What the cases must be like for a model to be trained on them.

A form checks the whole case set at launch. A job checks again without any judged cases.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.groups import FEWEST_TO_COMPARE, Groups, as_levels, level_sizes
from analysis.kinds.training.terms import chosen_terms, side_columns, uses_groups
from survey.rules.columns import Column
from survey.rules.refusal import Refusal

FEWEST_CASES = 40
MOST_CLASSES = 30
FEWEST_IN_A_CLASS = 4


def usable_cases(
    cases: pd.DataFrame,
    columns: Mapping[str, Column],
    parameters: Mapping[str, Any],
    which: str = "",
) -> pd.DataFrame:
    """Those with an outcome. `which` says how `cases` differs from the whole set."""
    outcome = columns[parameters["outcome"]]
    cases = cases[as_levels(cases[outcome.name]) != ""]
    if len(cases) < FEWEST_CASES:
        raise Refusal(
            f"Training needs at least {FEWEST_CASES} cases with a value for “{outcome.title}”, "
            f"and there are {len(cases)}{which}. Upload more cases, or choose another outcome."
        )
    _check_outcome(cases, outcome)
    if "worst_relative_error" in chosen_terms(parameters):
        _refuse_any(
            cases[outcome.name] == 0,
            f"An error relative to zero is undefined, and “{outcome.title}” is 0",
            "Choose the mean squared error, or upload the set without those cases.",
        )
    for name in side_columns(parameters).values():
        _refuse_any(
            cases[name].isna(),
            f"The objective needs “{columns[name].title}” for every case, and it is blank",
            "Fill it in, or choose another column.",
        )
    for name in set(parameters["log1p"]) & set(parameters["features"]):
        _refuse_any(
            cases[name] < 0,
            f"A log scale is for counts, and “{columns[name].title}” is negative",
            "Leave it out of log1p.",
        )
    if parameters.get("groups") and uses_groups(parameters):
        _check_groups(cases, columns[parameters["groups"]])
    return cases


def _check_outcome(cases: pd.DataFrame, outcome: Column) -> None:
    sizes = level_sizes(cases[outcome.name])
    if outcome.type == "number" and len(sizes) > 2:
        return
    if len(sizes) == 1:
        fault = "is the same for every case, so there is nothing to learn"
    elif len(sizes) > MOST_CLASSES:
        fault = f"has {len(sizes):,} values, and the limit is {MOST_CLASSES}"
    elif sizes.min() < FEWEST_IN_A_CLASS:
        fault = (
            f"is “{sizes.idxmin()}” for only {sizes.min()} of the cases. Each value needs "
            f"{FEWEST_IN_A_CLASS}, to be trained, validated and tested on"
        )
    else:
        return
    raise Refusal(f"“{outcome.title}” {fault}. Recode it, or choose another outcome.")


def _check_groups(cases: pd.DataFrame, column: Column) -> None:
    if (count := len(Groups.of_column(cases, column).names)) < 2:
        raise Refusal(
            f"Comparing groups needs two with {FEWEST_TO_COMPARE} cases or more, and "
            f"“{column.title}” has {count}. Choose another column, or none."
        )


def _refuse_any(faulty: pd.Series, fault: str, remedy: str) -> None:
    if faulty.any():
        raise Refusal(
            f"{fault} for {faulty.sum():,} of the cases, such as case {faulty.idxmax()}. {remedy}"
        )
