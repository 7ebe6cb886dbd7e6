"""Individual fairness: whether cases that a metric calls alike get like scores.

Consistency is one minus the mean gap in percentile rank between each case's score and those of
its nearest cases. Ranks stop a model from winning by shrinking its scores. Unrelated scores give
about two thirds.
"""

import numpy as np
from scipy import special, stats
from scipy.spatial import KDTree

from analysis.statistics.intervals import UNKNOWN, Interval

NEIGHBOURS = 10


def nearest_cases(points: np.ndarray, k: int = NEIGHBOURS, seed: int = 0) -> np.ndarray:
    """Each case's `k` nearest others, shape (n_cases, k), found by a tree, not from all pairs."""
    # Identical cases are common. A tiny shake picks among them at random, not by the file's order.
    shake = np.random.default_rng(seed).normal(size=points.shape) * (points.std() or 1) * 1e-9
    shaken = points + shake
    ranks = list(range(2, min(k, len(points) - 1) + 2))
    return KDTree(shaken).query(shaken, ranks)[1]


def percentile_ranks(scores: np.ndarray) -> np.ndarray:
    """Between 0 and 1, ties sharing a rank. A constant score has none, so it gives NaN."""
    if not np.ptp(scores):
        return np.full(len(scores), np.nan)
    return stats.rankdata(scores) / len(scores)


def consistency(scores: np.ndarray, neighbours: np.ndarray) -> float:
    ranks = percentile_ranks(scores)
    return float(1 - np.abs(ranks[:, None] - ranks[neighbours]).mean())


def consistency_interval(
    scores: np.ndarray, neighbours: np.ndarray, among: np.ndarray | slice = slice(None)
) -> Interval:
    """The consistency of the cases `among`, whose neighbours may be any cases."""
    cases = np.arange(len(scores))[among]
    first, second = np.repeat(cases, neighbours.shape[1]), neighbours[cases].ravel()
    return mean_gap(percentile_ranks(scores), first, second).complement()


def mean_gap(ranks: np.ndarray, first: np.ndarray, second: np.ndarray) -> Interval:
    """The mean gap over pairs of cases, with a 95% interval.

    Pairs that share a case are not independent, so the variance is clustered on both members.
    """
    if not len(first):
        return UNKNOWN
    gaps = np.abs(ranks[first] - ranks[second])
    residuals, mean = gaps - gaps.mean(), float(gaps.mean())
    by_case = sum(np.bincount(end, residuals, len(ranks)) for end in (first, second))
    reach = float(special.ndtri(0.975) * np.sqrt(np.sum(by_case**2)) / len(gaps))
    return Interval(mean, mean - reach, mean + reach)


def worst_pairs(
    points: np.ndarray, scores: np.ndarray, neighbours: np.ndarray, count: int
) -> list[tuple[int, int]]:
    """The near pairs furthest apart in score, the lower-scored case first, and no case twice.

    Only the closer half of all neighbours counts: an outlier's nearest cases are not like it.
    """
    first = np.repeat(np.arange(len(scores)), neighbours.shape[1])
    second = neighbours.ravel()
    distances = np.column_stack(
        [np.linalg.norm(points - points[column], axis=1) for column in neighbours.T]
    ).ravel()
    ranks = percentile_ranks(scores)
    gaps = np.abs(ranks[first] - ranks[second])
    near = np.flatnonzero((distances <= np.median(distances)) & (gaps > 0))
    pairs: list[tuple[int, int]] = []
    for index in near[np.lexsort((distances[near], -gaps[near]))]:
        low, high = sorted((int(first[index]), int(second[index])), key=scores.__getitem__)
        if not any(low in pair or high in pair for pair in pairs):
            pairs.append((low, high))
        if len(pairs) == count:
            break
    return pairs
