"""Objectives on a regressor's predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from moew.objectives.base import MINUS_ERROR, Objective, Predict, Scorer
from moew.splits import Split


@dataclass(frozen=True)
class NegMeanSquaredError(Objective):
    """Minus the mean squared error."""

    score_range = MINUS_ERROR

    def bind(self, split: Split, train: Split) -> Scorer:
        return lambda predict: -np.mean((predict(split) - split.y) ** 2)


@dataclass(frozen=True)
class NegWorstRelativeError(Objective):
    """Minus the highest mean of |prediction / target − 1| in any band of the target.

    A target equal to one of ``cuts`` falls in the band below it; empty bands are left out. With
    ``log``, targets and predictions are logarithms, while the cuts and errors are in plain units.
    """

    cuts: Sequence[float]
    log: bool = False

    score_range = MINUS_ERROR

    def bind(self, split: Split, train: Split) -> Scorer:
        cuts = np.sort(np.log(self.cuts) if self.log else np.asarray(self.cuts))
        if not self.log and not split.y.all():
            raise ValueError(f"Relative error is undefined: a {split.name} target is zero.")
        bands = np.searchsorted(cuts, split.y)
        sizes = np.maximum(np.bincount(bands), 1)

        def score(predict: Predict) -> float:
            ratios = np.exp(predict(split) - split.y) if self.log else predict(split) / split.y
            return -(np.bincount(bands, np.abs(ratios - 1)) / sizes).max()

        return score
