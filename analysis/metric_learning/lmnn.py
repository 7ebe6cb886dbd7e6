"""Large margin nearest neighbour (Weinberger, Blitzer and Saul, 2006)."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import check_scalar

from analysis.metric_learning.base import IterativeLearner, NothingToLearn
from analysis.metric_learning.geometry import row_blocks, whitening


class LMNN(IterativeLearner):
    """Pulls each case's nearest equally rated cases in, and pushes differently rated ones out.

    With j over the target neighbours of case i, and l over cases rated differently, minimises::

        pull * Σ d(i, j)² + (1 - pull) * Σ max(0, 1 + d(i, j)² - d(i, l)²)

    Parameters
    ----------
    n_neighbors : int
        Target neighbours for each case. A rare rating gets as many as it has.
    pull : float
        Weight of the first term, between 0 and 1.
    tol : float
        The search stops when a step gains less than this share of the objective.
    max_iter : int
        The most steps of the search.

    Attributes
    ----------
    targets_ : (n_cases, n_neighbors)
        Each training case's target neighbours, padded with its own index.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> metric = LMNN().fit(X, X[:, 1].round())
    >>> int(metric.get_mahalanobis_matrix().diagonal().argmax())
    1
    """

    def __init__(
        self, *, n_neighbors: int = 3, pull: float = 0.5, tol: float = 1e-4, max_iter: int = 1000
    ) -> None:
        self.n_neighbors = n_neighbors
        self.pull = pull
        self.tol = tol
        self.max_iter = max_iter

    def _learn(self, X: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        check_scalar(self.n_neighbors, "n_neighbors", (int, np.integer), min_val=1)
        check_scalar(self.pull, "pull", float, min_val=0, max_val=1, include_boundaries="neither")
        if len(np.unique(ratings)) == len(ratings):
            raise NothingToLearn("No two training cases share a rating.")
        self.targets_ = target_neighbors(X, ratings, self.n_neighbors)
        # The objective is the same in any basis, and L-BFGS needs fewest steps in this one.
        basis = whitening(X)
        objective = LMNNObjective((X - X.mean(axis=0)) @ basis.T, ratings, self.targets_, self.pull)
        start = np.eye(len(basis)) / np.sqrt(len(basis))
        return self._descend(objective, start) @ basis


def target_neighbors(X: np.ndarray, ratings: np.ndarray, k: int) -> np.ndarray:
    """Each case's k nearest with the same rating. Where they run out, the case itself."""
    targets = np.repeat(np.arange(len(X))[:, None], k, axis=1)
    for rating in np.unique(ratings):
        members = np.flatnonzero(ratings == rating)
        found = min(k, len(members) - 1)
        for block in row_blocks(len(members), len(members)):
            distances = cdist(X[members[block]], X[members], "sqeuclidean")
            np.fill_diagonal(distances[:, block], np.inf)
            nearest = np.argsort(distances, axis=1, kind="stable")[:, :found]
            targets[members[block], :found] = members[nearest]
    return targets


class LMNNObjective:
    """LMNN's objective and its gradient as a function of L, in memory linear in the cases."""

    def __init__(
        self, X: np.ndarray, ratings: np.ndarray, targets: np.ndarray, pull: float
    ) -> None:
        self.X, self.ratings, self.pull = X, ratings, pull
        self.is_target = np.arange(len(X)) != targets.T
        self.to_targets = (X - X[targets.T]).reshape(-1, X.shape[1])

    def __call__(self, components: np.ndarray) -> tuple[float, np.ndarray]:
        X = self.X
        mapped, mapped_targets = X @ components.T, self.to_targets @ components.T
        norms = np.einsum("ij,ij->i", mapped, mapped)
        reach = 1 + np.einsum("ij,ij->i", mapped_targets, mapped_targets).reshape(-1, len(X))
        reach = np.where(self.is_target, reach - norms, -np.inf)

        impostors = np.empty(reach.shape)
        scatter = np.zeros((X.shape[1], X.shape[1]))
        degree = np.zeros(len(X))
        for block in row_blocks(len(X), len(X)):
            # Squared distances less the row's own norm, which was taken from its reach instead.
            distances = (-2 * mapped[block]) @ mapped.T
            distances += norms
            intrudes = distances < reach[:, block, None]
            intrudes &= self.ratings[block, None] != self.ratings
            impostors[:, block] = intrudes.sum(axis=2, dtype=np.uint32)
            pushes = intrudes.sum(axis=0, dtype=np.uint16).astype(float)
            degree += pushes.sum(axis=0)
            scatter += X[block].T @ (pushes @ X)
        degree += impostors.sum(axis=0)

        # Given which margins are violated, the objective is linear in M: a constant + tr(M G).
        weights = self.pull + (1 - self.pull) * impostors.ravel()
        pushed = (X.T * degree) @ X - scatter - scatter.T
        half_gradient = components @ (
            (self.to_targets.T * weights) @ self.to_targets - (1 - self.pull) * pushed
        )
        value = (1 - self.pull) * impostors.sum() + np.vdot(half_gradient, components)
        return float(value), 2 * half_gradient
