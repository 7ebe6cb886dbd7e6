"""Individual fairness: whether cases that a metric calls alike get like scores."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from analysis.fairness.neighbours import Neighbours, like_cases
from analysis.fairness.ranks import (
    as_scores,
    influence_through_ranks,
    interval_from_influence,
    is_constant,
    percentile_ranks,
)
from analysis.statistics.intervals import UNKNOWN, ConfidenceInterval

PAIRS_SAMPLED = 100_000
LOCAL_TRUST = 0.75  # set by the intervals' coverage in simulation


def consistency(scores: ArrayLike, points: ArrayLike | Neighbours) -> float:
    """One minus the mean gap in percentile rank between a case and the cases like it.

    Random scores get about two thirds, but ties raise that: a rare flag given at random gets
    nearly 1. Read it beside `beyond_chance`.

    Parameters
    ----------
    scores : array-like of shape (n_cases,)
    points : array-like of shape (n_cases, n_dimensions)

    Returns
    -------
    float
        NaN if the score is constant.

    Examples
    --------
    >>> round(consistency(range(100), [[age] for age in range(100)]), 2)
    0.96
    """
    ranks, near = _ranked(scores, points)
    return np.nan if is_constant(ranks) else float(1 - near.gaps(ranks).mean())


def beyond_chance(scores: ArrayLike, points: ArrayLike | Neighbours) -> float:
    """One minus the mean rank gap between neighbours over that between all pairs.

    It is 1 if neighbours always get the same score, and 0 if they are no closer in score than any
    two cases, however many ties there are. Its arguments are those of `consistency`.
    """
    ranks, near = _ranked(scores, points)
    if is_constant(ranks):
        return np.nan
    return float(1 - near.gaps(ranks).mean() / gap_by_chance(ranks)[0])


def consistency_interval(
    scores: ArrayLike, points: ArrayLike | Neighbours, *, members: ArrayLike | None = None
) -> ConfidenceInterval:
    """`consistency` as `(estimate, low, high)`, with a 95% interval over samples of this size.

    `members` is a mask or the positions of the cases to average over. Their neighbours may be any.
    """
    ranks, near = _ranked(scores, points)
    share = np.zeros(len(ranks))
    share[slice(None) if members is None else _as_index(members, len(ranks))] = 1
    if is_constant(ranks) or not share.any():
        return UNKNOWN
    gap = interval_from_influence(*_neighbours_gap(ranks, near, share / share.sum()))
    return gap.complement().within(0, 1)


def beyond_chance_interval(scores: ArrayLike, points: ArrayLike | Neighbours) -> ConfidenceInterval:
    """`beyond_chance` as `(estimate, low, high)`, with a 95% interval over samples of this size."""
    return both_intervals(scores, points)[1]


def both_intervals(
    scores: ArrayLike, points: ArrayLike | Neighbours
) -> tuple[ConfidenceInterval, ConfidenceInterval]:
    """`consistency_interval` and `beyond_chance_interval`, for the cost of one."""
    ranks, near = _ranked(scores, points)
    if is_constant(ranks):
        return UNKNOWN, UNKNOWN
    gap, influence, excess = _neighbours_gap(ranks, near, np.full(len(ranks), 1 / len(ranks)))
    chance, on_chance = gap_by_chance(ranks)
    on_ratio = (influence - gap / chance * on_chance) / chance
    ratio = interval_from_influence(gap / chance, on_ratio, excess / chance**2)
    plain = interval_from_influence(gap, influence, excess)
    return plain.complement().within(0, 1), ratio.within(0, np.inf).complement()


def gaps_by_distance(
    scores: np.ndarray, points: np.ndarray, edges: Sequence[float], seed: int
) -> Iterator[ConfidenceInterval]:
    """The mean rank gap between random pairs, in bands between these quantiles of distance."""
    # So that the rows' order does not pick the pairs.
    order = np.lexsort((scores, *_tied_if_close(points).T))
    ranks, (first, second) = percentile_ranks(scores[order]), _random_pairs(len(scores), seed)
    squares = np.asarray(sum((axis[first] - axis[second]) ** 2 for axis in points[order].T))
    by_distance = np.argsort(_tied_if_close(squares), kind="stable")
    first, second = first[by_distance], second[by_distance]
    signs, gaps = np.sign(ranks[first] - ranks[second]), np.abs(ranks[first] - ranks[second])
    for start, stop in pairwise(round(edge * len(gaps)) for edge in edges):
        if start == stop or is_constant(ranks):
            yield UNKNOWN
            continue
        band, size = slice(start, stop), stop - start
        # The band's edges are estimated too: a pair that enters it pushes out one at an edge.
        inner, outer = (
            gaps[max(edge - size // 8, 0) : edge + size // 8 + 1].mean()
            for edge in (start, stop - 1)
        )
        residuals = np.zeros(len(gaps))
        residuals[:start], residuals[band] = inner - outer, gaps[band] - outer
        residuals = (residuals - residuals.mean()) / size
        as_first, as_second = (
            np.bincount(end[band], signs[band], len(ranks)) for end in (first, second)
        )
        influence = influence_through_ranks(ranks, (as_first - as_second) / size)
        for end in (first, second):
            influence += np.bincount(end, residuals, len(ranks))
        mean = float(gaps[band].mean())
        yield interval_from_influence(mean, influence, residuals @ residuals).within(0, 1)


def rough_gaps_by_distance(
    ranks: np.ndarray, points: np.ndarray, edges: Sequence[float], seed: int
) -> Iterator[np.ndarray]:
    """The same bands' means from fewer pairs, for each row of ranks: shape (n_scores, n_cases)."""
    first, second = _random_pairs(len(points), seed, PAIRS_SAMPLED // 10)
    squares = _tied_if_close(np.square(points[first] - points[second]).sum(axis=1))
    by_distance = np.argsort(squares, kind="stable")
    gaps = np.abs(ranks[:, first[by_distance]] - ranks[:, second[by_distance]])
    for start, stop in pairwise(round(edge * len(first)) for edge in edges):
        yield gaps[:, start:stop].mean(axis=1) if start < stop else np.full(len(ranks), np.nan)


def widest_pairs(
    ranks: np.ndarray, points: np.ndarray, low: np.ndarray, high: np.ndarray, count: int
) -> list[tuple[int, int]]:
    """Of these pairs of cases, those in which `high` most outranks `low`, with no case twice.

    Only the closer half counts: an outlier's nearest cases are not like it.
    """
    squares = _tied_if_close(np.sum([(axis[low] - axis[high]) ** 2 for axis in points.T], axis=0))
    gaps = ranks[high] - ranks[low]
    near = np.flatnonzero((squares <= np.median(squares[low != high])) & (gaps > 0))
    pairs: list[tuple[int, int]] = []
    for index in near[np.lexsort((squares[near], -gaps[near]))]:
        pair = int(low[index]), int(high[index])
        if not any(case in taken for taken in pairs for case in pair):
            pairs.append(pair)
        if len(pairs) == count:
            break
    return pairs


def worst_pairs(
    scores: np.ndarray, points: np.ndarray, near: Neighbours, count: int
) -> list[tuple[int, int]]:
    """The neighbours furthest apart in score, the lower-scored case first."""
    cases, lowest = near.extremes(scores)
    highest = near.extremes(-scores)[1]
    low, high = np.append(lowest, cases), np.append(cases, highest)
    return widest_pairs(percentile_ranks(scores), points, low, high, count)


def _ranked(scores: ArrayLike, points: ArrayLike | Neighbours) -> tuple[np.ndarray, Neighbours]:
    near = points if isinstance(points, Neighbours) else like_cases(points)
    if not near.among_themselves:
        raise ValueError("Consistency needs neighbours from among the scored cases themselves.")
    return percentile_ranks(as_scores(scores, len(near))), near


def _as_index(members: ArrayLike, count: int) -> np.ndarray:
    """A 0 or 1 for every case is a mask, where NumPy would take the first two cases."""
    index = np.asarray(members)
    is_mask = count > 2 and index.shape == (count,) and np.isin(index, (0, 1)).all()
    return index.astype(bool) if is_mask else index


def _neighbours_gap(
    ranks: np.ndarray, near: Neighbours, share: np.ndarray
) -> tuple[float, np.ndarray, float]:
    """The mean gap with each case weighted by `share`, as `interval_from_influence` takes it."""
    ones, own = np.ones(len(ranks)), near.gaps(ranks)
    gap = float(share @ own)
    # The gap to expect around each case. Taken at face value, it would absorb some of the noise.
    usual = gap + LOCAL_TRUST * (near.sum(own) - gap)
    as_neighbour = near.reverse.gaps(ranks, share) - near.reverse.sum(share * usual)
    slopes = share * near.signs(ranks, ones) + near.reverse.signs(ranks, share)
    influence = share * (own - gap) + as_neighbour + influence_through_ranks(ranks, slopes)

    squares = ranks**2 - 2 * ranks * near.sum(ranks) + near.sum(ranks**2)
    pair_variance = squares - 2 * usual * own + usual**2
    overlap = share * near.times(near).sum(ones) + near.times(near.reverse).sum(share)
    return gap, influence - influence.mean(), float((share * overlap) @ pair_variance)


def gap_by_chance(ranks: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean gap over all pairs, which depends only on the ties, and each case's influence."""
    count = len(ranks)
    _, level, sizes = np.unique(ranks, return_inverse=True, return_counts=True)
    tied = (sizes[level] / count) ** 2
    return (1 - tied.mean()) / 3 * count / (count - 1), (tied.mean() - tied) / count


def _tied_if_close(values: np.ndarray) -> np.ndarray:
    """For sorting. Equal distances differ in their last digits, and by processor."""
    return np.round(values / (np.abs(values).max(initial=0) or 1), 9)


@lru_cache(maxsize=2)
def _random_pairs(
    count: int, seed: int, most: int = PAIRS_SAMPLED
) -> tuple[np.ndarray, np.ndarray]:
    """Distinct pairs in random order: all of them, if there are few enough."""
    total = count * (count - 1) // 2
    drawn = np.random.default_rng(seed).choice(total, min(most, total), replace=False)
    steps, first = np.divmod(drawn, count)
    return first, (first + steps + 1) % count
