"""Comparing groups of different people, each of whom gave one number.

Ordinary groups get Student's intervals and Welch's tests, and shares get Wilson's and Newcombe's
intervals. Student's are too narrow for a group that is small, skewed or pressed against an end of
its scale, since it has often missed the rare answers. Such a group is called irregular, and gets
a wider interval.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import optimize, special

from analysis.statistics.intervals import (
    UNKNOWN,
    ConfidenceInterval,
    Effect,
    satterthwaite,
    wilson_interval,
)

FEWEST_REGULAR = 10
PEOPLE_PER_SQUARED_SKEW = 25  # Cochran's rule
ERRORS_FROM_AN_END = 5
FEWEST_EXPECTED = 5  # in a cell of a table of counts
SMALLEST_P = 1e-12
USUAL_Z = float(special.ndtri(0.975))


@dataclass(frozen=True)
class Group:
    """`ends` bound the values, and `pooled_variance` is that within all the compared groups."""

    n: int
    mean: float
    variance: float
    skew: float
    ends: tuple[float, float]
    is_share: bool
    pooled_variance: float = 0

    @classmethod
    def of_each(
        cls, samples: Iterable[np.ndarray], ends: tuple[float, float], *, is_share: bool = False
    ) -> list[Self]:
        moments = [_moments(values) for values in samples]
        pooled = _pooled((n, variance) for n, _, variance, _ in moments)
        return [cls(*own, ends, is_share, pooled) for own in moments]

    @cached_property
    def is_regular(self) -> bool:
        if self.is_share or self.n < FEWEST_REGULAR or not self.variance:
            return False
        room = min(abs(end - self.mean) for end in self.ends)
        is_skewed = self.n < PEOPLE_PER_SQUARED_SKEW * self.skew**2
        return not is_skewed and room > ERRORS_FROM_AN_END * math.sqrt(self.variance / self.n)

    def interval(self, alpha: float = 0.05) -> ConfidenceInterval:
        """For its mean, at a confidence of 1 − `alpha`."""
        if not self.n:
            return UNKNOWN
        low, high = self.ends
        is_bounded = 0 < high - low < math.inf
        if self.is_share or (self.n > 1 and not self.variance and is_bounded):
            # No answers within these ends can vary more than a share's do.
            size = self.n * (USUAL_Z / special.ndtri(alpha / 2)) ** 2
            share = wilson_interval(min(max((self.mean - low) / (high - low), 0), 1), size)
            return ConfidenceInterval(self.mean, *(low + (high - low) * end for end in share[1:]))
        if not self.variance_of_mean > 0:
            return ConfidenceInterval(self.mean, np.nan, np.nan)
        effect = Effect(self.mean, self.variance_of_mean, self.n - 1)
        return _student(effect, alpha, 0 if self.is_regular else self.third_moment_of_mean)

    @property
    def variance_of_mean(self) -> float:
        """An irregular group is taken to vary at least as much as the groups do together."""
        if self.n < 2:
            return np.nan
        floor = 0 if self.is_regular else self.pooled_variance
        return max(self.variance, floor) / self.n

    @property
    def third_moment_of_mean(self) -> float:
        return self.skew * self.variance**1.5 / self.n**2


@dataclass(frozen=True)
class Contrast:
    """One group's mean minus another's. `slack` is a bias that it may have, either way."""

    one: Group
    other: Group
    slack: float = 0

    @property
    def difference(self) -> float:
        return self.one.mean - self.other.mean

    def interval(self, alpha: float = 0.05) -> ConfidenceInterval:
        """Welch's. For shares, or where no answer varies, it is Newcombe's."""
        one, other = self.one, self.other
        if welch := self._welch:
            is_regular = one.is_regular and other.is_regular
            third = 0 if is_regular else one.third_moment_of_mean - other.third_moment_of_mean
            _, low, high = _student(welch, alpha, third)
        else:
            ours, theirs = one.interval(alpha), other.interval(alpha)
            low = self.difference - math.hypot(one.mean - ours.low, theirs.high - other.mean)
            high = self.difference + math.hypot(ours.high - one.mean, other.mean - theirs.low)
        span = one.ends[1] - one.ends[0]
        found = ConfidenceInterval(self.difference, low - self.slack, high + self.slack)
        return found.within(-span, span)

    def p_value(self) -> float:
        """Two-sided: the least `alpha` at which its interval leaves out zero."""
        if self._welch and self.one.is_regular and self.other.is_regular:
            return self._welch.p_value(self.slack)

        def clearance(log_alpha: float) -> float:
            _, low, high = self.interval(math.exp(log_alpha))
            return low if self.difference > 0 else -high

        least, most = math.log(SMALLEST_P), math.log(0.999)
        if math.isnan(clearance(most)):
            return math.nan
        if clearance(most) <= 0:
            return 1.0
        if clearance(least) >= 0:
            return SMALLEST_P
        return math.exp(optimize.brentq(clearance, least, most))

    def effect_size(self) -> ConfidenceInterval:
        """Hedges' g, or for shares Cohen's h, which has no interval here."""
        groups = self.one, self.other
        if self.one.is_share:
            ours, theirs = (2 * math.asin(math.sqrt(group.mean)) for group in groups)
            return ConfidenceInterval(ours - theirs, np.nan, np.nan)
        pooled = _pooled((group.n, group.variance) for group in groups)
        if not pooled or min(group.n for group in groups) < 2:
            return UNKNOWN
        freedom = self.one.n + self.other.n - 2
        per_unit = (1 - 3 / (4 * freedom - 1)) / math.sqrt(pooled)
        g, low, high = (per_unit * value for value in self.interval())
        of_spread = USUAL_Z * g / math.sqrt(2 * freedom)  # the standard deviation is estimated too
        return ConfidenceInterval(
            g, g - math.hypot(g - low, of_spread), g + math.hypot(high - g, of_spread)
        )

    @cached_property
    def _welch(self) -> Effect | None:
        parts = [(group.variance_of_mean, group.n - 1) for group in (self.one, self.other)]
        if self.one.is_share or not all(variance > 0 for variance, _ in parts):
            return None
        return Effect(self.difference, sum(part for part, _ in parts), satterthwaite(parts))


class OverallTest(NamedTuple):
    test: str
    statistic: float
    df: float
    df_within: float
    p: float


def welch_anova(groups: Sequence[Group]) -> OverallTest | None:
    """That all have one mean, whatever their variances. None unless all are regular."""
    if not all(group.is_regular for group in groups):
        return None
    n, means, variances = np.array([(one.n, one.mean, one.variance) for one in groups]).T
    weights, df = n / variances, len(groups) - 1
    between = weights @ (means - np.average(means, weights=weights)) ** 2 / df
    imbalance = ((1 - weights / weights.sum()) ** 2 / (n - 1)).sum() / (df * (df + 2))
    statistic, within = between / (1 + 2 * (df - 1) * imbalance), 1 / (3 * imbalance)
    return OverallTest("Welch’s F", statistic, df, within, special.fdtrc(df, within, statistic))


def chi_square(counts: np.ndarray) -> OverallTest | None:
    """That each row's group chooses among the columns alike. None if the counts are too few."""
    counts = counts[:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    df = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    if not df or expected.min() < FEWEST_EXPECTED:
        return None
    statistic = ((counts - expected) ** 2 / expected).sum()
    return OverallTest("Pearson’s χ²", statistic, df, np.nan, special.chdtrc(df, statistic))


def _student(effect: Effect, alpha: float, third_moment: float) -> ConfidenceInterval:
    """Student's interval, with its end on the side of any long tail moved out as by Hall (1992)."""
    error = effect.standard_error
    ends = special.stdtrit(effect.freedom, alpha / 2) * np.array([1, -1])
    if abs(a := -third_moment / (6 * error**3)) > 1e-9:
        moved = (np.cbrt(1 + 6 * a * (ends - a)) - 1) / (2 * a)
        ends = np.array([min(ends[0], moved[0]), max(ends[1], moved[1])])
    return ConfidenceInterval(effect.estimate, *map(float, effect.estimate + error * ends))


def _moments(values: np.ndarray) -> tuple[int, float, float, float]:
    """The count, mean, variance and skew."""
    if not len(values):
        return 0, np.nan, np.nan, np.nan
    if values.min() == values.max():
        return len(values), float(values[0]), 0.0 if len(values) > 1 else np.nan, 0.0
    skew = np.mean(((values - values.mean()) / values.std()) ** 3)
    return len(values), float(values.mean()), float(values.var(ddof=1)), float(skew)


def _pooled(groups: Iterable[tuple[int, float]]) -> float:
    """From each group's size and variance."""
    known = [(n - 1, variance) for n, variance in groups if n > 1]
    return sum(df * variance for df, variance in known) / (sum(df for df, _ in known) or 1)
