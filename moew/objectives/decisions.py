"""Rules that turn a two-class model's output into decisions.

A decision is a number from 0 to 1. It is a fraction only where rows tie at a cut-off: they then
share the remaining places, so no score depends on the order of the rows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from moew.objectives.base import Predict, positives
from moew.splits import Array, Split

Decide = Callable[[Predict], Array]


@dataclass(frozen=True)
class Threshold:
    """Flag the rows whose probability is above ``value``."""

    value: float = 0.5

    def bind(self, split: Split, train: Split) -> Decide:
        return lambda predict: (predict(split) > self.value).astype(float)


@dataclass(frozen=True)
class Coverage:
    """Flag the highest-scoring ``share`` of the rows."""

    share: float

    def __post_init__(self) -> None:
        check_share(self.share)

    def bind(self, split: Split, train: Split) -> Decide:
        return lambda predict: top_share(predict(split), self.share)


@dataclass(frozen=True)
class ShiftedThresholds:
    """A threshold for each group, set on the training data.

    There, all groups have one false positive rate, and ``share`` of all rows are flagged. A group
    without training negatives gets the threshold that gives all negatives together that rate.
    """

    share: float

    def __post_init__(self) -> None:
        check_share(self.share)

    def bind(self, split: Split, train: Split) -> Decide:
        negative, trained, groups = ~positives(train), train.groups, split.groups
        if not negative.any():
            raise ValueError("Shifting thresholds needs negative examples in the training data.")
        names = np.union1d(trained, groups)
        own_negatives = [negative & (trained == name) for name in names]
        references = [rows if rows.any() else negative for rows in own_negatives]
        training_codes, codes = np.searchsorted(names, trained), np.searchsorted(names, groups)

        def decide(predict: Predict) -> Array:
            fitted = predict(train)
            ladders = [np.sort(fitted[rows]) for rows in references]
            cut = np.quantile(_standing(fitted, training_codes, ladders), 1 - self.share)
            return (_standing(predict(split), codes, ladders) >= cut).astype(float)

        return decide


Rule = Threshold | Coverage | ShiftedThresholds


def top_share(output: Array, share: float) -> Array:
    places = max(1, round(share * len(output)))
    cut = np.partition(output, -places)[-places]
    above, tied = output > cut, output == cut
    return above + tied * ((places - above.sum()) / tied.sum())


def check_share(share: float) -> None:
    if not 0 < share <= 1:
        raise ValueError(f"Expected a share above 0 and at most 1, not {share!r}.")


def _standing(output: Array, codes: Array, ladders: list[Array]) -> Array:
    """The share of its own group's training negatives that each row outscores."""
    standing = np.empty(len(output))
    for code, ladder in enumerate(ladders):
        rows = codes == code
        # Interpolating up to a probability of 1 keeps rows above every negative in order.
        steps = np.concatenate([[0.0], ladder, [1.0]])
        standing[rows] = np.interp(output[rows], steps, np.linspace(0, 1, len(steps)))
    return standing
