"""Scores as percentile ranks, and what estimating the ranks and the metric adds to an interval.

Every measure here is taken on ranks, so that no model can win by shrinking its scores.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from analysis.statistics.intervals import ConfidenceInterval, t_interval


def as_scores(scores: ArrayLike, count: int) -> np.ndarray:
    array = np.asarray(scores, dtype=float)
    if array.shape != (count,):
        raise ValueError(f"Expected one score for each of {count} cases, not shape {array.shape}.")
    if np.isnan(array).any():
        raise ValueError("Some scores are missing. Leave those cases out.")
    return array


def percentile_ranks(scores: np.ndarray) -> np.ndarray:
    """Between 0 and 1, ties sharing a rank."""
    return stats.rankdata(scores) / len(scores)


def is_constant(scores: np.ndarray) -> bool:
    return bool(scores.min() == scores.max())


def influence_through_ranks(ranks: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """How far each case moves a statistic by lifting the ranks of the cases above it.

    `slopes` is the statistic's derivative with respect to each case's rank.
    """
    level = np.unique(ranks, return_inverse=True)[1]
    at_level = np.bincount(level, slopes)
    influence = (at_level.sum() - at_level.cumsum() + at_level / 2)[level] / len(ranks)
    return influence - influence.mean()


def interval_from_influence(
    estimate: float, influence: np.ndarray, excess: float
) -> ConfidenceInterval:
    """The 95% interval of a statistic over pairs, from each case's influence on it.

    A pair's own noise shows in the influence of both its cases. `excess` is the variance that is
    so counted twice, which can be at most half of the whole.
    """
    whole = float(influence @ influence)
    reach = float(special.ndtri(0.975) * np.sqrt(max(whole - excess, whole / 2)))
    return ConfidenceInterval(estimate, estimate - reach, estimate + reach)


def with_metric_doubt(interval: ConfidenceInterval, shifts: ArrayLike) -> ConfidenceInterval:
    """Widen an interval that holds the metric fixed.

    `shifts` is how far the estimate moves under each draw from the metric's sampling distribution.
    They need not centre on 0, and their mean counts both ways. The truth may lie where the draws
    do. But if an error in the metric mostly lowers the figure, as it does a faithful score's
    consistency, the estimate is itself too low.
    """
    known = np.asarray(shifts, dtype=float)
    known = known[~np.isnan(known)]
    if len(known) < 2:
        return interval
    estimate, low, high = interval
    spread = t_interval(0, known.var(ddof=1) * (1 + 1 / len(known)), len(known) - 1).high
    below, above = abs(known.mean()) + np.hypot([estimate - low, high - estimate], spread)
    return ConfidenceInterval(estimate, float(estimate - below), float(estimate + above))
