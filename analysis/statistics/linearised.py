"""Statistics of judgments that are no plain mean, with intervals over both people and cases.

Each is kept with how far every judgment pulls it, to first order. A difference or ratio of two then
has its pulls too, so whatever they share, such as easy cases, cancels. Every series here is indexed
like the judgments, and missing values are passed over.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.statistics.discrimination import placements
from analysis.statistics.intervals import ConfidenceInterval
from analysis.statistics.two_way import Mean

FEWEST_JUDGMENTS = 5


@dataclass(frozen=True)
class Estimate:
    value: float
    pulls: pd.Series
    size: int  # the fewest judgments that any part of it rests on

    @property
    def is_known(self) -> bool:
        return not np.isnan(self.value)

    def __sub__(self, other: "Estimate") -> "Estimate":
        pulls = self.pulls.sub(other.pulls, fill_value=0)
        return Estimate(self.value - other.value, pulls, min(self.size, other.size))

    def __mul__(self, other: "Estimate") -> "Estimate":
        pulls = (other.value * self.pulls).add(self.value * other.pulls, fill_value=0)
        return Estimate(self.value * other.value, pulls, min(self.size, other.size))

    def __truediv__(self, other: "Estimate") -> "Estimate":
        ratio = self.value / other.value
        pulls = self.pulls.sub(ratio * other.pulls, fill_value=0) / other.value
        return Estimate(ratio, pulls, min(self.size, other.size))

    def interval(
        self, judgments: pd.DataFrame, *, apart: pd.Series | None = None, share: bool = False
    ) -> ConfidenceInterval:
        found = self.clustered(judgments, apart)
        return found.share_interval() if share else found.interval()

    def clustered(self, judgments: pd.DataFrame, apart: pd.Series | None = None) -> Mean:
        """`apart` has each judgment's group, where this compares groups of different people."""
        if self.size < FEWEST_JUDGMENTS or not self.is_known:
            return Mean(self.value, [np.empty(0)], pd.Series(dtype=float), 0)
        pulls, rows = self.pulls.to_numpy(), judgments.index.get_indexer(self.pulls.index)
        rater, (case, cases) = (
            pd.factorize(judgments["participant"].array[rows])[0],
            pd.factorize(judgments["case"].array[rows]),
        )
        group = np.zeros(rater.max() + 1, dtype=int)
        if apart is not None:
            group[rater] = pd.factorize(apart[self.pulls.index])[0]
        by_rater = np.bincount(rater, pulls)
        return Mean(
            self.value,
            [by_rater[group == one] for one in np.unique(group)],
            pd.Series(np.bincount(case, pulls), cases),
            float(pulls @ pulls),
        )


NOT_ESTIMATED = Estimate(np.nan, pd.Series(dtype=float), 0)


def mean(values: pd.Series) -> Estimate:
    """Every judgment counts once."""
    if (known := values.dropna()).empty:
        return NOT_ESTIMATED
    numbers = known.to_numpy(float)
    value = float(numbers.mean())
    return Estimate(value, pd.Series((numbers - value) / len(known), known.index), len(known))


def mean_by_person(values: pd.Series, people: pd.Series) -> Estimate:
    """Every participant counts once."""
    if (known := values.dropna().astype(float)).empty:
        return NOT_ESTIMATED
    person = pd.factorize(people[known.index])[0]
    weights = 1 / np.bincount(person)[person] / (person.max() + 1)
    value = float(weights @ known)
    return Estimate(value, weights * (known - value), len(known))


def slope(y: pd.Series, x: pd.Series, within: pd.Series | None = None) -> Estimate:
    """By least squares, with an intercept for each stratum of `within`."""
    both = pd.DataFrame({"y": y, "x": x}, dtype=float).dropna()
    if both.empty:
        return NOT_ESTIMATED
    values = both.to_numpy()
    means = values.mean(axis=0) if within is None else both.groupby(within).transform("mean")
    ys, xs = (values - np.asarray(means)).T
    if not (spread := xs @ xs) > 1e-12:
        return NOT_ESTIMATED
    value = xs @ ys / spread
    return Estimate(value, pd.Series(xs * (ys - value * xs) / spread, both.index), len(both))


def partial_covariance(one: pd.Series, other: pd.Series, given: pd.Series) -> Estimate:
    """The covariance of what is left of each after a straight line on `given`. None is missing."""
    line = np.column_stack([np.ones(len(given)), given])
    both = np.column_stack([one, other])
    left = both - line @ np.linalg.lstsq(line, both)[0]
    return mean(pd.Series(left.prod(axis=1), given.index))


def brier(chances: pd.Series, happened: pd.Series, behind: pd.Series | None = None) -> Estimate:
    """Where each chance is the mean of a case's answers, `behind` has the judgment's own."""
    errors = chances - happened
    found = mean(errors**2)
    return _through_means(found, chances, behind, lambda: 2 * errors / found.size)


def auc(scores: pd.Series, happened: pd.Series, behind: pd.Series | None = None) -> Estimate:
    """The area under the ROC curve, with DeLong's pulls. `behind` is as for `brier`."""
    known = scores.dropna()
    ones, zeros = (known[happened[known.index] == side] for side in (1, 0))
    if ones.empty or zeros.empty:
        return NOT_ESTIMATED

    def placed(shift: float) -> list[pd.Series]:
        shares = placements(ones.to_numpy(), zeros.to_numpy(), shift)
        return [pd.Series(own, side.index) for own, side in zip(shares, (ones, zeros), strict=True)]

    def steepness() -> pd.Series:
        step = known.std() / 4 or 1
        sides = zip(placed(step), placed(-step), strict=True)
        return pd.concat((up - down) / (2 * step * len(up)) for up, down in sides)

    parts = [mean(side) for side in placed(0)]
    pulls, size = pd.concat(part.pulls for part in parts), min(part.size for part in parts)
    return _through_means(Estimate(parts[0].value, pulls, size), scores, behind, steepness)


def _through_means(
    found: Estimate, means: pd.Series, behind: pd.Series | None, gradient: Callable[[], pd.Series]
) -> Estimate:
    """A judgment also pulls by moving its case's mean, so another panel would score otherwise."""
    if behind is None or not found.is_known:
        return found
    moved = (gradient() * (behind - means))[found.pulls.index]
    return Estimate(found.value, found.pulls + moved, found.size)
