"""One repeat's data: the cases encoded, labelled, grouped and divided."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.groups import Groups
from analysis.jobs.work import Work
from analysis.kinds.shared.chosen_metric import ChosenMetric, twins_of
from analysis.kinds.shared.encoding import encode_cases
from analysis.kinds.shared.outcomes import Task, targets_of
from analysis.kinds.training.checks import usable_cases
from analysis.kinds.training.terms import side_columns
from analysis.metric_learning.features import Feature
from moew import Split, random_splits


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
    groups
        Those whose rates are compared, if the job's column makes two or more.
    twins
        For every case of the set, a number that those with the same text or picture share.
    is_trial
        Whether `validation` and `test` are two parts of the real validation cases.
    """

    work: Work
    repeat: int
    cases: pd.DataFrame
    features: tuple[Feature, ...]
    classes: list[str]
    groups: Groups | None
    train: Split
    validation: Split
    test: Split
    twins: pd.Series
    is_trial: bool = False

    @property
    def compared(self) -> list[str]:
        return list(self.groups.names) if self.groups else []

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
    judged = judged_cases(work)
    which = " that participants did not judge" if judged else ""
    cases = usable_cases(
        work.cases[~work.cases.index.isin(judged)], work.columns, parameters, which
    )
    y, classes = targets_of(work, cases, outcome)
    side = {name: cases[column].to_numpy() for name, column in side_columns(parameters).items()}
    side["row"], groups = np.arange(len(cases)), None
    if parameters.get("metric"):
        side["points"] = ChosenMetric(work).in_use().transform(cases)
    if name := parameters.get("groups"):
        found = Groups.of_column(cases, work.columns[name])
        if len(found.names) > 1:
            side["groups"], groups = found.names_of(cases), found

    twins = twins_of(work)
    rows = _divided(y, twins[cases.index], work.seed("split", repeat), stratify=bool(classes))
    encoder, X = encode_cases(work, cases, train=rows["training"])
    train, validation, test = map(Split(X, y, side).take, rows.values(), rows)
    return Problem(
        work, repeat, cases, encoder.features_, classes, groups, train, validation, test, twins
    )


def _divided(
    y: np.ndarray, twins: pd.Series, seed: int, *, stratify: bool
) -> dict[str, np.ndarray]:
    """Each split's rows. Twins go where the first of them does."""
    first = ~twins.duplicated().to_numpy()
    parts = random_splits(twins[first].to_frame(), y[first], stratify=stratify, random_state=seed)
    return {part.name: np.flatnonzero(twins.isin(part.X[:, 0])) for part in next(parts)}


def judged_cases(work: Work) -> set[str]:
    """The cases whose judgments the objective draws on."""
    judged = set(work.answers.showings["case"]) if work.job.snapshot else set()
    return judged | ChosenMetric(work).judged_cases() if work.parameters.get("metric") else judged
