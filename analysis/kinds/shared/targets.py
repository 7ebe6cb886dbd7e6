"""An outcome column as what a model predicts. For runners only."""

import numpy as np
import pandas as pd

from analysis.jobs.work import Work
from analysis.kinds.shared.outcomes import in_class_order, positive_of
from analysis.metric_learning.features import read_levels
from survey.rules.columns import Column


def targets_of(work: Work, cases: pd.DataFrame, outcome: Column) -> tuple[np.ndarray, list[str]]:
    """Each case's place among the classes, and the classes; or its quantity, and none."""
    labels = pd.Series(read_levels(cases, outcome.name))
    sizes = labels.value_counts()
    if outcome.type == "number" and len(sizes) > 2:
        return cases[outcome.name].to_numpy(), []
    classes = in_class_order(sizes.index, positive_of(work, outcome))
    return labels.map(classes.index).to_numpy(int), classes


def binary_outcomes(work: Work) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the cases with an outcome, and with the event. Empty unless it has two values."""
    outcome = work.job.case_set.outcome
    if not (outcome and (event := positive_of(work, outcome))):
        return np.zeros(len(work.cases), dtype=bool), np.zeros(len(work.cases), dtype=bool)
    labels = read_levels(work.cases, outcome.name)
    return labels != "", labels == event
