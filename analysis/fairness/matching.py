"""Whether like cases from different groups get different scores."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.interpolate import BSpline

from analysis.fairness.axes import main_axes
from analysis.fairness.individual import widest_pairs
from analysis.fairness.neighbours import Neighbours, as_points, like_cases
from analysis.fairness.ranks import as_scores, influence_through_ranks, percentile_ranks
from analysis.statistics.intervals import ConfidenceInterval, t_interval

MATCHES = 5
# In standard deviations of the first axis. Knots at quantiles would crowd into clusters of cases,
# and follow there the very noise that the main axes leave out.
KNOT_SPACING, FURTHEST = 0.6, 4.0
CROSSED_AXES = 3
RIDGE = 3e-3  # for each case
LINEAR_SCALE = 30  # so that the ridge all but spares a straight line
USUAL_BEND = 0.15  # how large a spline's coefficient tends to be, in ranks
MISFIT = 0.0015  # what splines leave of a gap, however many the cases; set by simulation


def matched_gap(
    scores: ArrayLike,
    points: ArrayLike,
    groups: ArrayLike,
    *,
    group: Hashable = None,
    reference: Hashable = None,
    n_neighbors: int | None = None,
) -> float:
    """How many percentile ranks higher `group` is scored than like cases of `reference`.

    It is the group's coefficient when the rank is regressed on the group and on splines of the
    metric's main axes. A score that is 1 in `group` and 0 in `reference` has a gap of 0.5.

    Parameters
    ----------
    scores : array-like of shape (n_cases,)
        Ranked over all the cases, those of other groups too.
    points : array-like of shape (n_cases, n_dimensions)
        Under a metric without protected columns: see `Metric.without`.
    groups : array-like of shape (n_cases,)
    group, reference : labels in `groups`, optional
        Given one, the other is every other case with a label. Given neither, there must be two
        labels, and `group` is the one that sorts last, such as 1 or True.
    n_neighbors : int, optional
        First match each case with at least this many in the other group, and let the regression
        correct what the matches leave unlike. Every case then counts equally, where by default
        those count most that have like cases in the other group.

    Examples
    --------
    >>> round(matched_gap([0, 1, 0, 1], [[20], [20], [60], [60]], ["a", "b", "a", "b"]), 3)
    0.5
    """
    return matched_gap_interval(
        scores, points, groups, group=group, reference=reference, n_neighbors=n_neighbors
    ).estimate


def matched_gap_interval(
    scores: ArrayLike,
    points: ArrayLike,
    groups: ArrayLike,
    *,
    group: Hashable = None,
    reference: Hashable = None,
    n_neighbors: int | None = None,
) -> ConfidenceInterval:
    """`matched_gap` as `(estimate, low, high)`, with a 95% interval that holds the metric fixed."""
    places, (ours, theirs) = as_points(points), _sides(groups, group, reference)
    if len(ours) != len(places):
        raise ValueError(f"Expected a group for each of {len(places)} cases, not {len(ours)}.")
    start = None if n_neighbors is None else _match_weights(places, ours, theirs, n_neighbors)
    matching = Matching(spline_basis(places), ours, theirs, start)
    return matching.interval(percentile_ranks(as_scores(scores, len(places))))


def spline_basis(points: np.ndarray) -> np.ndarray:
    """Smooth functions of the cases' places on the main axes: shape (n_cases, n_functions)."""
    main = main_axes(points)
    places, is_faint = main.place(points), main.weights < 0.99
    axes, share = places[:, ~is_faint] / main.sds[0], main.weights[is_faint]
    # A faint axis gets only a line, so small that the ridge leaves just this share of its slope.
    faint = (places / main.sds)[:, is_faint] * np.sqrt(RIDGE * share / (1 - share))
    parts = [LINEAR_SCALE * axes, faint, *(_splines(axis, KNOT_SPACING) for axis in axes.T)]
    if axes.shape[1] > 1:
        coarse = (_splines(axis, 2 * KNOT_SPACING) for axis in axes.T[:CROSSED_AXES])
        parts += [
            np.einsum("ni,nj->nij", first, second).reshape(len(axes), -1)
            for first, second in combinations(coarse, 2)
        ]
    return np.hstack(parts)


class Matching:
    """Weights on the cases of two groups, given as masks, under which they are alike in `basis`.

    A gap is the weighted sum of the ranks. The weights are those of a ridge regression, or the
    least change to `start` that balances the groups as well.
    """

    def __init__(
        self,
        basis: np.ndarray,
        group: np.ndarray,
        reference: np.ndarray,
        start: np.ndarray | None = None,
    ) -> None:
        self._group, self._reference, self._rows = group, reference, group | reference
        self._design = design = np.column_stack([group, reference, basis])[self._rows]
        ridge = np.diag([0, 0, *np.full(basis.shape[1], RIDGE * len(design))])
        self._inverse = np.linalg.inv(design.T @ design + ridge)
        first = np.zeros(len(design)) if start is None else start[self._rows]
        wanted = np.pad([1.0, -1.0], (0, basis.shape[1]))
        self._weights = np.zeros(len(basis))
        self._weights[self._rows] = first + design @ (self._inverse @ (wanted - first @ design))

    def gap(self, ranks: np.ndarray) -> float:
        return float(np.clip(self._weights @ ranks, -1, 1))

    def raw_gap(self, ranks: np.ndarray) -> float:
        """The difference between the groups' means, however unlike they are."""
        return float(ranks[self._group].mean() - ranks[self._reference].mean())

    def interval(self, ranks: np.ndarray, twins: np.ndarray | None = None) -> ConfidenceInterval:
        """For the sampling of the cases, and for what the weights leave unbalanced.

        Cases with one number in `twins` were sampled together.
        """
        gap, design, weights = self.gap(ranks), self._design, self._weights[self._rows]
        if min(self._group.sum(), self._reference.sum()) < 2:
            return ConfidenceInterval(gap, np.nan, np.nan)
        residuals = ranks[self._rows] - design @ (self._inverse @ (ranks[self._rows] @ design))
        leverage = np.einsum("ij,ij->i", design @ self._inverse, design)
        influence = influence_through_ranks(ranks, self._weights)
        influence[self._rows] += weights * residuals / np.maximum(1 - leverage, 0.1)
        unbalanced = USUAL_BEND * weights @ design[:, 2:]
        twins = np.arange(len(ranks)) if twins is None else twins
        # A small group's few cases carry most of the weight, and say little of their own spread.
        squares = np.bincount(twins, self._weights**2)
        freedom = max(squares.sum() ** 2 / (squares @ squares) - 1, 1)
        together = np.bincount(twins, influence)
        sampling = max(influence @ influence, together @ together)
        variance = sampling + unbalanced @ unbalanced + MISFIT**2
        return t_interval(gap, variance, freedom).within(-1, 1)


def matched_pairs(
    rankings: Iterable[np.ndarray],
    points: np.ndarray,
    group: np.ndarray,
    reference: np.ndarray,
    count: int,
) -> Iterator[list[tuple[int, int]]]:
    """For each ranking, the like pairs in which the group's case most outranks the other's."""
    sides = list(_matches(points, group, reference, MATCHES))
    for ranks in rankings:
        ends = []
        for rows, others, near, sign in sides:
            cases, matches = near.extremes(sign * ranks[others])
            ends.append([rows[cases], others[matches]][::sign])
        ours, theirs = np.hstack(ends)
        yield [(case, match) for match, case in widest_pairs(ranks, points, theirs, ours, count)]


def _splines(axis: np.ndarray, spacing: float) -> np.ndarray:
    """Cubic B-splines on evenly spaced knots, one of which is at 0."""
    steps = axis.clip(-FURTHEST, FURTHEST) / spacing
    knots = np.arange(np.floor(steps.min()) - 3, np.floor(steps.max()) + 5)
    return BSpline.design_matrix(steps, knots, 3, extrapolate=True).toarray()


def _matches(
    points: np.ndarray, group: np.ndarray, reference: np.ndarray, count: int
) -> Iterator[tuple[np.ndarray, np.ndarray, Neighbours, int]]:
    """For each side in turn: its cases, the other's, who is like whom, and the side's sign."""
    first, second = np.flatnonzero(group), np.flatnonzero(reference)
    for rows, others, sign in ((first, second, 1), (second, first, -1)):
        yield rows, others, like_cases(points[rows], count, among=points[others]), sign


def _match_weights(
    points: np.ndarray, group: np.ndarray, reference: np.ndarray, count: int
) -> np.ndarray:
    """A case counts for itself, and against that whenever it is a match."""
    weights = np.zeros(len(points))
    for rows, others, near, sign in _matches(
        main_axes(points).place(points), group, reference, count
    ):
        own = np.full(len(rows), sign / (2 * len(rows)))
        weights[rows] += own
        weights[others] -= near.reverse.sum(own)
    return weights


def _sides(
    groups: ArrayLike, group: Hashable, reference: Hashable
) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the two groups. A case with no label is in neither."""
    if np.ndim(groups) != 1:
        raise ValueError(f"groups needs one label for each case, not shape {np.shape(groups)}.")
    codes, found = pd.factorize(np.asarray(groups, dtype=object), sort=True)
    labels = list(found)
    if group is None and reference is None:
        if len(labels) != 2:
            raise ValueError(f"Name the group and the reference to compare, among {labels[:10]}.")
        reference, group = labels
    for label in (group, reference):
        if label is not None and label not in labels:
            raise ValueError(f"No case is in the group {label!r}. There are {labels[:10]}.")
    masks = {label: codes == labels.index(label) for label in {group, reference} - {None}}
    masks[None] = (codes >= 0) & ~np.any(list(masks.values()), axis=0)
    ours, theirs = masks[group], masks[reference]
    if group == reference or not (ours.any() and theirs.any()):
        raise ValueError("A matched gap needs two different groups.")
    return ours, theirs
