"""One repeat's data: the cases encoded, labelled, grouped and divided."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.groups import Groups
from analysis.jobs.work import Work
from analysis.kinds.shared.chosen_metric import ChosenMetric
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

    seed, blank = work.seed("split", repeat), np.empty((len(cases), 0))
    parts = next(random_splits(blank, y, side=side, stratify=bool(classes), random_state=seed))
    encoder, X = encode_cases(work, cases, train=parts[0].side["row"])
    train, validation, test = (
        Split(X[part.side["row"]], part.y, part.side, part.name) for part in parts
    )
    return Problem(work, repeat, cases, encoder.features_, classes, groups, train, validation, test)


def judged_cases(work: Work) -> set[str]:
    """The cases whose judgments the objective draws on."""
    judged = set(work.answers.showings["case"]) if work.job.snapshot else set()
    return judged | ChosenMetric(work).judged_cases() if work.parameters.get("metric") else judged
