"""An outcome column as what a model predicts. For runners only."""

import numpy as np
import pandas as pd

from analysis.jobs.work import Work
from analysis.kinds.shared.outcomes import in_class_order, positive_of
from analysis.metric_learning.features import read_levels
from survey.rules.columns import Column
from survey.rules.refusal import Refusal

MOST_CLASSES = 30
FEWEST_IN_A_CLASS = 4


def targets_of(work: Work, cases: pd.DataFrame, outcome: Column) -> tuple[np.ndarray, list[str]]:
    """Each case's place among the classes, and the classes; or its quantity, and none."""
    labels = pd.Series(read_levels(cases, outcome.name))
    sizes = labels.value_counts()
    if len(sizes) == 1:
        raise Refusal(
            f"“{outcome.title}” is the same for every case, so there is nothing to learn."
        )
    if outcome.type == "number" and len(sizes) > 2:
        return cases[outcome.name].to_numpy(), []
    if len(sizes) > MOST_CLASSES:
        raise Refusal(
            f"“{outcome.title}” has {len(sizes):,} values, and the limit is {MOST_CLASSES}."
        )
    if sizes.min() < FEWEST_IN_A_CLASS:
        raise Refusal(
            f"“{outcome.title}” is “{sizes.idxmin()}” for only {sizes.min()} of the cases. Each "
            f"value needs {FEWEST_IN_A_CLASS}, to be trained, validated and tested on."
        )
    classes = in_class_order(sizes.index, positive_of(work, outcome))
    return labels.map(classes.index).to_numpy(int), classes


def binary_outcomes(work: Work) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the cases with an outcome, and with the event. Empty unless it has two values."""
    outcome = work.job.case_set.outcome
    if not (outcome and (event := positive_of(work, outcome))):
        return np.zeros(len(work.cases), dtype=bool), np.zeros(len(work.cases), dtype=bool)
    labels = read_levels(work.cases, outcome.name)
    return labels != "", labels == event
