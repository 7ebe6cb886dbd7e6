"""Means and proportions of independent values, with 95% intervals. NaN where undefined."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special


class Estimate(NamedTuple):
    value: float
    low: float = np.nan
    high: float = np.nan


def mean_with_interval(values: ArrayLike) -> Estimate:
    """Student's interval. Missing values are left out."""
    known = _known(values)
    if len(known) < 2:
        return Estimate(float(known[0]) if len(known) else np.nan)
    return _around(known.mean(), known.var(ddof=1) / len(known), len(known) - 1)


def difference_with_interval(values: ArrayLike, baseline: ArrayLike) -> Estimate:
    """Welch's interval for the difference between two groups' means."""
    groups = _known(values), _known(baseline)
    sizes = np.array([len(group) for group in groups])
    difference = groups[0].mean() - groups[1].mean() if sizes.all() else np.nan
    if sizes.min() < 2:
        return Estimate(difference)
    variances = np.array([group.var(ddof=1) for group in groups]) / sizes
    if not variances.any():
        return Estimate(difference, difference, difference)
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return _around(difference, variances.sum(), freedom)


def proportion_with_interval(values: ArrayLike) -> Estimate:
    """Wilson's interval for the mean of values between 0 and 1."""
    known = _known(values)
    if not len(known):
        return Estimate(np.nan)
    share, pull = known.mean(), special.ndtri(0.975) ** 2 / len(known)
    centre, reach = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return Estimate(share, (centre - reach) / (1 + pull), (centre + reach) / (1 + pull))


def _known(values: ArrayLike) -> np.ndarray:
    numbers = np.asarray(values, dtype=float)
    return numbers[~np.isnan(numbers)]


def _around(centre: float, variance: float, freedom: float) -> Estimate:
    reach = special.stdtrit(freedom, 0.975) * np.sqrt(variance)
    return Estimate(centre, centre - reach, centre + reach)
