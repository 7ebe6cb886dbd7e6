"""Whether like cases from different groups get different scores."""

from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.fairness.individual import widest_pairs
from analysis.fairness.neighbours import Neighbours, as_points, nearest_cases
from analysis.fairness.ranks import (
    as_scores,
    influence_through_ranks,
    interval_from_influence,
    percentile_ranks,
)
from analysis.statistics.intervals import Interval

MATCHES = 5


def matched_gap(
    scores: ArrayLike,
    points: ArrayLike,
    groups: ArrayLike,
    *,
    group: Hashable = None,
    reference: Hashable = None,
    n_neighbors: int = MATCHES,
) -> float:
    """How many percentile ranks higher `group` is scored than like cases of `reference`.

    Each case is compared with its nearest in the other group, and the two groups' means are
    averaged. A score that is 1 in `group` and 0 in `reference` has a gap of 0.5.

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
    n_neighbors : int

    Examples
    --------
    >>> matched_gap([0, 1, 0, 1], [[20], [20], [60], [60]], ["a", "b", "a", "b"])
    0.5
    """
    matching = Matching(as_points(points), *_sides(groups, group, reference), n_neighbors)
    return matching.gap(percentile_ranks(as_scores(scores, len(matching.points))))


def matched_gap_interval(
    scores: ArrayLike,
    points: ArrayLike,
    groups: ArrayLike,
    *,
    group: Hashable = None,
    reference: Hashable = None,
    n_neighbors: int = MATCHES,
) -> Interval:
    """`matched_gap` as `(estimate, low, high)`, with a 95% interval.

    Matches are seldom exact, so even a blind score shows a little of any difference between the
    groups. The interval also covers the gap with that part taken out by regression.
    """
    matching = Matching(as_points(points), *_sides(groups, group, reference), n_neighbors)
    return matching.interval(percentile_ranks(as_scores(scores, len(matching.points))))


class _Side(NamedTuple):
    rows: np.ndarray
    others: np.ndarray
    matches: Neighbours
    sign: int


class Matching:
    """The cases of two groups, given as masks, each matched with its nearest in the other."""

    def __init__(
        self, points: np.ndarray, group: np.ndarray, reference: np.ndarray, matches: int = MATCHES
    ) -> None:
        if len(group) != len(points):
            raise ValueError(f"Expected a group for each of {len(points)} cases, not {len(group)}.")
        self.points, self._matches = points, matches
        first, second = np.flatnonzero(group), np.flatnonzero(reference)
        self._sides = [
            _Side(rows, others, nearest_cases(points[rows], matches, among=points[others]), sign)
            for rows, others, sign in ((first, second, 1), (second, first, -1))
        ]
        # The gap is linear in the ranks: a case counts for itself, and whenever it is a match.
        self._as_itself, self._as_match = np.zeros((2, len(points)))
        for rows, others, near, sign in self._sides:
            self._as_itself[rows] = sign / (2 * len(rows))
            self._as_match[others] = -near.reverse.sum(self._as_itself[rows])

    def gap(self, ranks: np.ndarray) -> float:
        return float(np.mean([self._differences(side, ranks).mean() for side in self._sides]))

    def raw_gap(self, ranks: np.ndarray) -> float:
        """The difference between the groups' means, with no matching."""
        return float(2 * self._as_itself @ ranks)

    def interval(self, ranks: np.ndarray) -> Interval:
        """Abadie and Imbens's variance, around both the plain gap and the bias-corrected one."""
        gap = self.gap(ranks)
        if min(len(side.rows) for side in self._sides) < 2:
            return Interval(gap, np.nan, np.nan)
        rest = ranks - self._explained_by_position(ranks)
        influence = influence_through_ranks(ranks, self._as_itself + self._as_match)
        noise, excess = np.zeros(len(ranks)), 0.0
        for side, peers in zip(self._sides, self._peers, strict=True):
            rows, differences = side.rows, self._differences(side, rest)
            residuals = rest[rows] - peers.sum(rest[rows])
            from_peers = peers.times(peers).sum(np.ones(len(rows)))
            noise[rows] = residuals**2 / (1 + from_peers)
            influence[rows] += (differences - differences.mean()) / (2 * len(rows))
            influence[rows] += self._as_match[rows] * residuals
            excess += (self._as_match[rows] ** 2 * from_peers) @ noise[rows]
        for rows, others, near, _ in self._sides:
            excess += near.times(near).sum(noise[others]).sum() / (2 * len(rows)) ** 2
        corrected, low, high = interval_from_influence(self.gap(rest), influence, excess)
        bias = gap - corrected
        ends = min(low + min(bias, 0), gap), max(high + max(bias, 0), gap)
        return Interval(gap, *ends).within(-1, 1)

    def pairs(self, ranks: np.ndarray, count: int) -> list[tuple[int, int]]:
        """The matches that differ most in the gap's direction, the group's case first."""
        direction = 1 if self.gap(ranks) >= 0 else -1
        ends = []
        for rows, others, near, sign in self._sides:
            cases, matches = near.extremes(direction * sign * ranks[others])
            ends.append([rows[cases], others[matches]][::sign])
        ours, theirs = np.hstack(ends)
        found = widest_pairs(direction * ranks, self.points, theirs, ours, count)
        return [(case, match) for match, case in found]

    @cached_property
    def _peers(self) -> list[Neighbours]:
        """Neighbours within each group, whose differences show the score's noise."""
        return [nearest_cases(self.points[side.rows], self._matches) for side in self._sides]

    @staticmethod
    def _differences(side: _Side, values: np.ndarray) -> np.ndarray:
        return side.sign * (values[side.rows] - side.matches.sum(values[side.others]))

    def _explained_by_position(self, ranks: np.ndarray) -> np.ndarray:
        """The part of the ranks that a regression within the groups puts down to the points."""
        rows = np.flatnonzero(self._as_itself)

        def fitted(design: np.ndarray) -> np.ndarray:
            centred = design - design[rows].mean(axis=0)
            within = centred.copy()
            for side in self._sides:
                within[side.rows] -= within[side.rows].mean(axis=0)
            return centred @ np.linalg.lstsq(within[rows], ranks[rows], rcond=1e-8)[0]

        scaled = self.points / (np.ptp(self.points, axis=0).max() or 1)
        # Ranks level off at both ends, where the poor matches are, and a line does not.
        bend = percentile_ranks(fitted(scaled).round(9))
        return fitted(np.column_stack([scaled, bend]))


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
