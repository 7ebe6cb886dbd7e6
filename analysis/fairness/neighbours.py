"""The cases that are like each case, with ties shared and not broken.

Real cases are often identical, or equally far apart. Those tied for a case's last neighbours share
that weight equally, so no answer depends on the order of the rows, or on a seed. Identical cases
are held as one *place*, which keeps this cheap however many there are.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial import KDTree
from scipy.special import gammaln

from analysis.fairness.axes import main_axes
from analysis.statistics.frames import all_numbers

NEIGHBOURS = 10
RADIUS = 0.15  # of the root mean square distance between two cases
CELLS_AN_AXIS, MOST_CELLS = 8, 24  # within the radius
# Coordinates that differ by less than this share of the cases' spread differ only by rounding.
RESOLUTION = 1e-10


@dataclass(frozen=True, eq=False)
class Neighbours:
    """A weight from each case to each candidate neighbour, never to itself.

    Attributes
    ----------
    places, candidate_places : ndarray of shape (n_cases,) and (n_candidates,)
        Each one's row or column in `weights`.
    weights : sparse array
        What a case at one place gives to each single candidate at another.
    among_themselves : bool
        Whether the candidates are the cases.
    """

    places: np.ndarray
    candidate_places: np.ndarray
    weights: sparse.csr_array
    among_themselves: bool

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def reverse(self) -> "Neighbours":
        """From each candidate to the cases that have it as a neighbour."""
        weights = self.weights.T.tocsr()
        return Neighbours(self.candidate_places, self.places, weights, self.among_themselves)

    def times(self, other: "Neighbours") -> Self:
        """The same pairs, with the product of both sets of weights."""
        return replace(self, weights=self.weights.multiply(other.weights).tocsr())

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Each case's weighted sum of its neighbours' values: a mean, if the weights sum to 1."""
        at_place = np.bincount(self.candidate_places, values, self.weights.shape[1])
        total = (self.weights @ at_place)[self.places]
        if self.among_themselves:
            total -= self.weights.diagonal()[self.places] * values
        return total

    def gaps(self, ranks: np.ndarray, mass: np.ndarray | None = None) -> np.ndarray:
        """Each case's weighted sum of ``mass[neighbour] * |ranks[case] - ranks[neighbour]|``."""
        mass = np.ones(len(ranks)) if mass is None else mass
        # A tie adds nothing to a gap, so it may count on either side.
        count, total = self._lower_less_higher(ranks, "left", mass, mass * ranks)
        return np.maximum(ranks * count - total, 0)

    def signs(self, ranks: np.ndarray, mass: np.ndarray) -> np.ndarray:
        """As `gaps`, with each difference's sign in place of its size."""
        sides = [self._lower_less_higher(ranks, side, mass)[0] for side in ("left", "right")]
        return np.mean(sides, axis=0)

    def extremes(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a case and the candidate with the lowest value at each of its near places."""
        order, (slot, place, _) = np.lexsort((values, self.candidate_places)), self._links
        return np.argsort(self.places, kind="stable")[slot], order[self._starts[place]]

    @cached_property
    def _links(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From each case to each near place, and its weight. The cases are counted place by place.

        Those of one place come together in runs, so sums over the links read memory in order.
        """
        between, sizes = self.weights.tocoo(), np.bincount(self.places)
        runs = sizes[between.row]
        firsts = (sizes.cumsum() - sizes)[between.row] - (runs.cumsum() - runs)
        slot = np.repeat(firsts, runs) + np.arange(runs.sum())
        return slot, np.repeat(between.col, runs), np.repeat(between.data, runs)

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.append(0, np.bincount(self.candidate_places).cumsum())

    def _lower_less_higher(
        self, ranks: np.ndarray, side: str, *quantities: np.ndarray
    ) -> list[np.ndarray]:
        """Weighted sums over neighbours ranked below a case, less those over the rest."""
        slot, place, weight = self._links
        # Ranks lie between 0 and 1, so these keys sort by place and then by rank.
        keys = 2.0 * self.places + ranks
        order = np.argsort(keys)
        cut = keys[order].searchsorted(2.0 * place + ranks[order][slot], side)
        sums = np.empty((len(quantities), len(self)))
        for total, quantity in zip(sums, quantities, strict=True):
            running = np.append(0, quantity[order].cumsum())
            ends = running[self._starts[:-1]] + running[self._starts[1:]]
            total[order] = np.bincount(slot, weight * (2 * running[cut] - ends[place]), len(self))
        return list(sums)


def like_cases(
    points: ArrayLike,
    n_neighbors: int = NEIGHBOURS,
    *,
    among: ArrayLike | None = None,
    radius: float = RADIUS,
) -> Neighbours:
    """Everyone within a radius on the metric's main axes, and never fewer than the nearest.

    Parameters
    ----------
    points : array-like of shape (n_cases, n_dimensions)
    n_neighbors : int
        Where there are fewer candidates, all of them are used.
    among : array-like of shape (n_candidates, n_dimensions), optional
        Other cases to find the neighbours among.
    radius : float
        As a share of the candidates' root mean square distance. With 0, the neighbours are just
        the nearest, on all axes.
    """
    if not isinstance(n_neighbors, Integral) or n_neighbors < 1:
        raise ValueError(f"n_neighbors must be a whole number from 1 up, not {n_neighbors!r}.")
    if not 0 <= radius < np.inf:
        raise ValueError(f"radius must be a number from 0 up, not {radius!r}.")
    cases = as_points(points)
    candidates = cases if among is None else as_points(among)
    wanted = min(n_neighbors, len(candidates) - (among is None))
    if wanted < 1:
        raise ValueError("There are too few cases for any to have a neighbour.")
    grid = _Grid.coarse(candidates, radius) if radius else _Grid.exact(candidates)
    targets, candidate_places = grid.places(candidates)
    sources, places = (targets, candidate_places) if among is None else grid.places(cases)
    weights = _weights(sources, targets, np.bincount(candidate_places), wanted, grid)
    return Neighbours(places, candidate_places, weights, among is None)


def as_points(points: ArrayLike) -> np.ndarray:
    array = np.asarray(all_numbers(points), dtype=float)
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or not array.size:
        raise ValueError(f"The cases need a row of coordinates each, not the shape {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError("The cases’ coordinates have missing or infinite values.")
    return array


class _Grid(NamedTuple):
    """Cases in one cell count as identical. `reach` and `slack` are distances, in cells."""

    origin: np.ndarray
    to_cells: np.ndarray
    reach: float
    slack: float  # what rounding can move a tie by

    @classmethod
    def exact(cls, points: np.ndarray) -> Self:
        count, step = points.shape[1], RESOLUTION * (np.ptp(points, axis=0).max() or 1)
        return cls(points.min(axis=0), np.eye(count) / step, 0, 2 * np.sqrt(count))

    @classmethod
    def coarse(cls, points: np.ndarray, radius: float) -> Self:
        """With a fixed number of cells within the radius, a case's cost does not grow with n."""
        axes = main_axes(points)
        count, distance = len(axes.sds), np.sqrt(2 * axes.sds @ axes.sds)
        log_ball = count / 2 * np.log(np.pi) - gammaln(count / 2 + 1)
        reach = np.exp((np.log(min(CELLS_AN_AXIS * count, MOST_CELLS)) - log_ball) / count)
        return cls(axes.origin, axes.directions * reach / (radius * distance), reach + 1e-9, 1e-9)

    def places(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cells that hold a case, and each case's place among them."""
        cells = np.round((points - self.origin) @ self.to_cells)
        order = np.lexsort(cells.T)
        is_new = np.append(True, np.diff(cells[order], axis=0).any(axis=1))
        places = np.empty(len(cells), dtype=int)
        places[order] = is_new.cumsum() - 1
        return cells[order[is_new]], places


def _weights(
    sources: np.ndarray, targets: np.ndarray, sizes: np.ndarray, wanted: int, grid: _Grid
) -> sparse.csr_array:
    """Between cells of the grid. `sizes` counts the candidates at each target."""
    tree, pending, asked, found = KDTree(targets), np.arange(len(sources)), wanted + 3, []
    while len(pending):
        asked = min(asked, len(targets))
        distance, target = tree.query(sources[pending], range(1, asked + 1))
        size = sizes[target] - (sources is targets) * (target == pending[:, None])
        count = np.maximum((size * (distance < grid.reach)).sum(axis=1, keepdims=True), wanted)
        last = (size.cumsum(axis=1) >= count).argmax(axis=1, keepdims=True)
        beyond = distance - np.take_along_axis(distance, last, axis=1)
        nearer, tied = beyond < -grid.slack, np.abs(beyond) <= grid.slack
        share = (count[:, 0] - (size * nearer).sum(axis=1)) / (size * tied).sum(axis=1)
        weight = (nearer + tied * share[:, None]) * (size > 0) / count
        # If the furthest place found is still in reach or tied, there may be more like it.
        settled = ~(tied[:, -1] | (distance[:, -1] < grid.reach)) | (asked == len(targets))
        row, column = np.nonzero(weight * settled[:, None])
        found.append((weight[row, column], pending[row], target[row, column]))
        pending, asked = pending[~settled], 2 * asked + 3
    data, *ends = map(np.concatenate, zip(*found, strict=True))
    return sparse.csr_array((data, tuple(ends)), shape=(len(sources), len(targets)))
