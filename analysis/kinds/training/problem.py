"""One repeat's data: the cases encoded, labelled, grouped and divided."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.jobs.work import Work
from analysis.kinds.shared.chosen_metric import ChosenMetric
from analysis.kinds.shared.encoding import encode_cases
from analysis.kinds.shared.groups import MOST_GROUPS, OTHER
from analysis.kinds.shared.outcomes import Task
from analysis.kinds.shared.targets import targets_of
from analysis.kinds.training.terms import TERMS, NumberColumnField, chosen_terms, uses_groups
from analysis.metric_learning.features import Feature, read_levels
from moew import Split, random_splits
from survey.rules.columns import Column
from survey.rules.refusal import Refusal

FEWEST_CASES = 40
FEWEST_IN_A_GROUP = 20


@dataclass(frozen=True)
class Problem:
    """
    Attributes
    ----------
    cases
        Those with an outcome, less any that were judged for the objective. Each split's side
        column `row` holds positions in it.
    classes
        The outcome's values, which each split's `y` indexes. Empty for a quantity.
    compared
        The groups whose rates are compared. All other cases share one more group.
    """

    work: Work
    repeat: int
    cases: pd.DataFrame
    features: tuple[Feature, ...]
    classes: list[str]
    compared: list[str]
    train: Split
    validation: Split
    test: Split

    @property
    def parameters(self) -> dict[str, Any]:
        return self.work.parameters

    @property
    def task(self) -> Task:
        if not self.classes:
            return "regression"
        return "binary" if len(self.classes) == 2 else "multiclass"


def prepare(work: Work, repeat: int) -> Problem:
    parameters, outcome = work.parameters, work.columns[work.parameters["outcome"]]
    has_outcome = read_levels(work.cases, outcome.name) != ""
    judged = judged_cases(work)
    cases = work.cases[has_outcome & ~work.cases.index.isin(judged)]
    if len(cases) < FEWEST_CASES:
        raise Refusal(
            f"Training needs at least {FEWEST_CASES} cases with a value for “{outcome.title}”, "
            f"and there are {len(cases)}{' that participants did not judge' if judged else ''}."
        )
    y, classes = targets_of(work, cases, outcome)
    side, compared = {"row": np.arange(len(cases))}, []
    if parameters.get("groups"):
        column = work.columns[parameters["groups"]]
        groups, large = comparable_groups(cases, column)
        if len(large) > 1:
            side["groups"], compared = groups, large
        elif uses_groups(parameters):
            raise Refusal(
                f"Comparing groups needs two with {FEWEST_IN_A_GROUP} cases or more, and "
                f"“{column.title}” has {len(large)}. Choose another column, or none."
            )
    for key in chosen_terms(parameters):
        for name, field in TERMS[key].fields.items():
            if isinstance(field, NumberColumnField):
                side[name] = _complete(cases, work.columns[parameters[name]])

    seed, blank = work.seed("split", repeat), np.empty((len(cases), 0))
    parts = next(random_splits(blank, y, side=side, stratify=bool(classes), random_state=seed))
    encoder, X = encode_cases(work, cases, train=parts[0].side["row"])
    splits = (Split(X[part.side["row"]], part.y, part.side, part.name) for part in parts)
    return Problem(work, repeat, cases, encoder.features_, classes, compared, *splits)


def judged_cases(work: Work) -> set[str]:
    """The cases whose judgments the objective draws on."""
    judged = set(work.answers.showings["case"]) if work.job.snapshot else set()
    return judged | ChosenMetric(work).judged_cases() if work.parameters.get("metric") else judged


def _complete(cases: pd.DataFrame, column: Column) -> np.ndarray:
    if len(blank := cases.index[cases[column.name].isna()]):
        raise Refusal(
            f"The objective needs “{column.title}” for every case, and {len(blank):,} lack it, "
            f"such as case {blank[0]}."
        )
    return cases[column.name].to_numpy()


def group_names(cases: pd.DataFrame, column: Column) -> tuple[np.ndarray, pd.Index]:
    """Each case's value or band, and those that enough cases have, the commonest first."""
    names = read_levels(cases, column.name).astype(str)
    if column.type == "number" and len(set(names)) > MOST_GROUPS:
        names = quarters(cases[column.name].to_numpy())
    sizes = pd.Series(names[names != ""]).value_counts()
    return names, sizes.index[sizes >= FEWEST_IN_A_GROUP]


def comparable_groups(cases: pd.DataFrame, column: Column) -> tuple[np.ndarray, list[str]]:
    """Each case's group, and those large enough to compare. The rest share one."""
    names, large = group_names(cases, column)
    # Declared levels come first, unless one alone is declared, which would compare nothing.
    declared = [level for level in column.levels if level in large]
    compared = (declared if len(declared) > 1 else list(large))[:MOST_GROUPS]
    return np.where(np.isin(names, compared), names, OTHER), compared


def quarters(values: np.ndarray) -> np.ndarray:
    """Each number's band, named by its ends. Tied values may leave fewer than four."""
    bands = pd.qcut(values, 4, duplicates="drop", labels=False)
    ends = pd.Series(values).groupby(bands).agg(["min", "max"])
    names = {band: f"{low:.4g} to {high:.4g}" for band, low, high in ends.itertuples()}
    return pd.Series(bands).map(names).fillna("").to_numpy(str)
