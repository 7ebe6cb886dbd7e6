"""Each case's nearest cases, with ties shared and not broken.

Real cases are often identical, or equally far apart. Those tied for a case's last neighbours share
that weight equally, so no answer depends on the order of the rows, or on a seed. Identical cases
are held as one *place*, which keeps this cheap however many there are.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial import KDTree

from analysis.statistics.frames import all_numbers

NEIGHBOURS = 10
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
        order = np.lexsort((values, self.candidate_places))
        return self._links.row, order[self._starts[self._links.col]]

    @cached_property
    def _links(self) -> sparse.coo_array:
        return self.weights[self.places].tocoo()

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.append(0, np.bincount(self.candidate_places).cumsum())

    def _lower_less_higher(
        self, ranks: np.ndarray, side: str, *quantities: np.ndarray
    ) -> list[np.ndarray]:
        """Weighted sums over neighbours ranked below a case, less those over the rest."""
        case, place, weight = self._links.row, self._links.col, self._links.data
        # Ranks lie between 0 and 1, so these keys sort by place and then by rank.
        keys = 2.0 * self.candidate_places + ranks
        order = np.argsort(keys)
        cut = keys[order].searchsorted(2.0 * place + ranks[case], side)
        sums = []
        for quantity in quantities:
            running = np.append(0, quantity[order].cumsum())
            ends = running[self._starts[:-1]] + running[self._starts[1:]]
            sums.append(np.bincount(case, weight * (2 * running[cut] - ends[place]), len(self)))
        return sums


def nearest_cases(
    points: ArrayLike, n_neighbors: int = NEIGHBOURS, *, among: ArrayLike | None = None
) -> Neighbours:
    """Find each case's nearest others by a tree, once, to measure several scores with.

    Parameters
    ----------
    points : array-like of shape (n_cases, n_dimensions)
    n_neighbors : int
        Where there are fewer candidates, all of them are used.
    among : array-like of shape (n_candidates, n_dimensions), optional
        Other cases to find the neighbours among.
    """
    if not isinstance(n_neighbors, Integral) or n_neighbors < 1:
        raise ValueError(f"n_neighbors must be a whole number from 1 up, not {n_neighbors!r}.")
    cases = as_points(points)
    candidates = cases if among is None else as_points(among)
    wanted = min(n_neighbors, len(candidates) - (among is None))
    if wanted < 1:
        raise ValueError("There are too few cases for any to have a neighbour.")
    origin, step = candidates.min(axis=0), RESOLUTION * (np.ptp(candidates, axis=0).max() or 1)

    def distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(np.round((rows - origin) / step), axis=0, return_inverse=True)

    targets, candidate_places = distinct(candidates)
    sources, places = (targets, candidate_places) if among is None else distinct(cases)
    weights = _weights(sources, targets, np.bincount(candidate_places), wanted)
    return Neighbours(places, candidate_places, weights, among is None)


def as_points(points: ArrayLike) -> np.ndarray:
    array = np.asarray(all_numbers(points), dtype=float)
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or not array.size:
        raise ValueError(f"The cases need a row of coordinates each, not the shape {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError("The cases’ coordinates have missing or infinite values.")
    return array


def _weights(
    sources: np.ndarray, targets: np.ndarray, sizes: np.ndarray, wanted: int
) -> sparse.csr_array:
    """Between places on a grid of whole numbers. `sizes` counts the candidates at each target."""
    tree, slack = KDTree(targets), 2 * np.sqrt(targets.shape[1])  # what the grid can move a tie by
    pending, asked, found = np.arange(len(sources)), wanted + 3, []
    while len(pending):
        asked = min(asked, len(targets))
        distance, target = tree.query(sources[pending], range(1, asked + 1))
        size = sizes[target] - (sources is targets) * (target == pending[:, None])
        last = (size.cumsum(axis=1) >= wanted).argmax(axis=1, keepdims=True)
        beyond = distance - np.take_along_axis(distance, last, axis=1)
        nearer, tied = beyond < -slack, np.abs(beyond) <= slack
        share = (wanted - (size * nearer).sum(axis=1)) / (size * tied).sum(axis=1)
        weight = (nearer + tied * share[:, None]) * (size > 0) / wanted
        # If the furthest place found is still tied, there may be more like it.
        settled = ~tied[:, -1] | (asked == len(targets))
        row, column = np.nonzero(weight * settled[:, None])
        found.append((weight[row, column], pending[row], target[row, column]))
        pending, asked = pending[~settled], 2 * asked
    data, *ends = map(np.concatenate, zip(*found, strict=True))
    return sparse.csr_array((data, tuple(ends)), shape=(len(sources), len(targets)))
