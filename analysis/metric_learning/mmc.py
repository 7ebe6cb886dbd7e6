"""Mahalanobis metric for clustering (Xing, Ng, Jordan and Russell, 2003)."""

from functools import partial

import numpy as np

from analysis.metric_learning.base import IterativeLearner, NothingToLearn
from analysis.metric_learning.constraints import Seed, sample_pairs
from analysis.metric_learning.geometry import differences, lengths, whitening

# Bounds the weight of a feature that happens never to differ within a similar pair.
RIDGE = 1e-4


class MMC(IterativeLearner):
    """Keeps equally rated cases close while spreading differently rated ones.

    Minimises the following, whose solution is that of the constrained form up to scale::

        mean of d² over similar pairs - log(mean of d over dissimilar pairs)

    Parameters
    ----------
    diagonal : bool
        Learn one weight for each feature instead of a full matrix.
    n_pairs : int
        The most pairs to draw of each kind.
    tol : float
        The search stops when a step gains less than this share of the objective.
    max_iter : int
        The most steps of the search.
    random_state : int, RandomState or None

    Attributes
    ----------
    similar_pairs_, dissimilar_pairs_ : (n_pairs, 2)
        The pairs drawn, as indices of training cases.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> metric = MMC(random_state=0).fit(X, X[:, 1].round())
    >>> int(metric.get_mahalanobis_matrix().diagonal().argmax())
    1
    """

    def __init__(
        self,
        *,
        diagonal: bool = False,
        n_pairs: int = 2000,
        tol: float = 1e-6,
        max_iter: int = 1000,
        random_state: Seed = None,
    ) -> None:
        self.diagonal = diagonal
        self.n_pairs = n_pairs
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def _learn(self, X: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        self.similar_pairs_, self.dissimilar_pairs_ = sample_pairs(
            ratings, self.n_pairs, random_state=self.random_state
        )
        if not len(self.similar_pairs_):
            raise NothingToLearn("No two training cases share a rating.")
        if self.diagonal:
            basis = np.diag(1 / np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf))
        else:
            basis = whitening(X)
        X = X @ basis.T
        similar = differences(X, *self.similar_pairs_.T)
        scatter = similar @ similar.T / similar.shape[1] + RIDGE * np.eye(len(basis))
        dissimilar = differences(X, *self.dissimilar_pairs_.T)
        start = np.full(len(basis), 0.5 / np.sqrt(len(basis)))
        if self.diagonal:
            objective = partial(diagonal_objective, scatter=scatter, squares=dissimilar**2)
            return np.abs(self._descend(objective, start))[:, None] * basis
        objective = partial(full_objective, scatter=scatter, dissimilar=dissimilar)
        return self._descend(objective, np.diag(start)) @ basis


def full_objective(
    components: np.ndarray, *, scatter: np.ndarray, dissimilar: np.ndarray
) -> tuple[float, np.ndarray]:
    """The objective and its gradient in L.

    ``scatter`` is the mean outer product of the similar pairs' differences, and ``dissimilar``
    holds the other pairs' differences, shape (n_features, n_pairs).
    """
    pulled, mapped = components @ scatter, components @ dissimilar
    distances = lengths(mapped)
    value = np.vdot(pulled, components) - np.log(distances.mean())
    return value, 2 * pulled - (mapped / distances) @ dissimilar.T / distances.sum()


def diagonal_objective(
    diagonal: np.ndarray, *, scatter: np.ndarray, squares: np.ndarray
) -> tuple[float, np.ndarray]:
    """The same in the diagonal of L, given the dissimilar pairs' squared differences."""
    pulled = diagonal * scatter.diagonal()
    distances = np.sqrt(diagonal**2 @ squares + 1e-18)
    value = pulled @ diagonal - np.log(distances.mean())
    return value, 2 * pulled - diagonal * (squares @ (1 / distances)) / distances.sum()
