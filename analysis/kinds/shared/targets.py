"""An outcome column as what a model predicts. For runners only."""

from contextlib import suppress

import numpy as np
import pandas as pd

from analysis.kinds.shared.outcomes import in_class_order
from analysis.metric_learning.features import read_levels
from survey.rules.columns import Column
from survey.rules.refusal import Refusal

MOST_CLASSES = 30
FEWEST_IN_A_CLASS = 4


def targets_of(cases: pd.DataFrame, outcome: Column) -> tuple[np.ndarray, list[str]]:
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
    classes = in_class_order(sizes.index, outcome)
    return labels.map(classes.index).to_numpy(int), classes


def binary_outcomes(cases: pd.DataFrame, outcome: Column | None) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the cases with an outcome, and with the positive one. Empty unless it has two."""
    known, positive = np.zeros((2, len(cases)), dtype=bool)
    if outcome and (has_one := read_levels(cases, outcome.name) != "").any():
        with suppress(Refusal):
            y, classes = targets_of(cases[has_one], outcome)
            if len(classes) == 2:
                known[has_one], positive[has_one] = True, y == 1
    return known, positive
