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
        own, trained = bind_standing(split, train), bind_standing(train, train)

        def decide(predict: Predict) -> Array:
            return (own(predict) >= np.quantile(trained(predict), 1 - self.share)).astype(float)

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


def bind_standing(split: Split, train: Split) -> Callable[[Predict], Array]:
    """For each row, the share of its own group's training negatives that it outscores."""
    negative, trained = ~positives(train), train.groups
    if not negative.any():
        raise ValueError("Shifting thresholds needs negative examples in the training data.")
    names, codes = np.unique(split.groups, return_inverse=True)
    own_negatives = [negative & (trained == name) for name in names]
    references = [rows if rows.any() else negative for rows in own_negatives]

    def standing(predict: Predict) -> Array:
        fitted, output = predict(train), predict(split)
        shares = np.empty(len(output))
        for code, reference in enumerate(references):
            rows = codes == code
            # Interpolating up to a probability of 1 keeps rows above every negative in order.
            steps = np.concatenate([[0.0], np.sort(fitted[reference]), [1.0]])
            shares[rows] = np.interp(output[rows], steps, np.linspace(0, 1, len(steps)))
        return shares

    return standing
