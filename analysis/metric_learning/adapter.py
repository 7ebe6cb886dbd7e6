"""metric-learn's further algorithms, behind this package's conventions."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import metric_learn
import numpy as np
from scipy.linalg import orth

from analysis.metric_learning.base import MetricLearner, NothingToLearn, warn_unconverged
from analysis.metric_learning.constraints import Seed, sample_pairs
from analysis.metric_learning.geometry import whitening

ITML_PAIRS = 200


class Steps(NamedTuple):
    taken: int
    allowed: float


class MetricLearnAdapter(MetricLearner):
    """Runs ITML, NCA, MLKR or LFDA from metric-learn.

    They see only the directions in which the cases vary, since several fail on a constant or
    redundant column. MLKR treats ratings as numbers, and the others as classes.

    Parameters
    ----------
    algorithm : {"itml", "nca", "mlkr", "lfda"}
    tol : float or None
    max_iter : int or None
        Passed to the algorithm, whose own default None keeps. LFDA does not search.
    random_state : int, RandomState or None

    Attributes
    ----------
    n_iter_ : int
        The steps taken, as metric-learn counts them.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> metric = MetricLearnAdapter("lfda").fit(X, X[:, 1].round())
    >>> int(metric.get_mahalanobis_matrix().diagonal().argmax())
    1
    """

    def __init__(
        self,
        algorithm: str = "nca",
        *,
        tol: float | None = None,
        max_iter: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.algorithm = algorithm
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def _learn(self, X: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        if self.algorithm not in ALGORITHMS:
            raise ValueError(f"algorithm must be one of {', '.join(ALGORITHMS)}.")
        if self.algorithm != "mlkr" and len(np.unique(ratings)) == len(ratings):
            raise NothingToLearn("No two training cases share a rating.")
        centred = X - X.mean(axis=0)
        basis = orth(centred.T @ centred @ whitening(X).T).T
        failed = f"{self.algorithm.upper()} found no metric for these ratings"
        limits = {"tol": self.tol, "max_iter": self.max_iter}
        limits = {name: value for name, value in limits.items() if value is not None}
        try:
            # Their numerical warnings say nothing that the check on the result does not.
            with warnings.catch_warnings(action="ignore"):
                learned, steps = ALGORITHMS[self.algorithm](
                    centred @ basis.T, ratings, self.random_state, **limits
                )
        except (ValueError, np.linalg.LinAlgError) as error:
            raise NothingToLearn(f"{failed}: {error}") from error
        if not np.isfinite(learned).all() or not learned.any():
            raise NothingToLearn(f"{failed}.")
        self.n_iter_ = steps.taken
        if steps.taken >= steps.allowed:
            warn_unconverged(self.algorithm.upper(), steps.taken)
        return learned @ basis


def _itml(
    X: np.ndarray, ratings: np.ndarray, random_state: Seed, **limits: float
) -> tuple[np.ndarray, Steps]:
    similar, dissimilar = sample_pairs(ratings, ITML_PAIRS, random_state=random_state)
    pairs = X[np.concatenate([similar, dissimilar])]
    labels = np.repeat([1, -1], [len(similar), len(dissimilar)])
    # ITML divides by each pair's distance.
    apart = ~np.isclose(pairs[:, 0], pairs[:, 1]).all(axis=1)
    fitted = metric_learn.ITML(**limits).fit(pairs[apart], labels[apart])
    return fitted.components_, Steps(fitted.n_iter_ + 1, fitted.max_iter)  # it counts from 0


def _from_identity(
    algorithm: type, X: np.ndarray, ratings: np.ndarray, random_state: Seed, **limits: float
) -> tuple[np.ndarray, Steps]:
    fitted = algorithm(init="identity", **limits).fit(X, ratings)
    return fitted.components_, Steps(fitted.n_iter_, fitted.max_iter)


def _lfda(
    X: np.ndarray, ratings: np.ndarray, random_state: Seed, **limits: float
) -> tuple[np.ndarray, Steps]:
    # After a class of one, LFDA gives every later class no neighbours.
    _, level, counts = np.unique(ratings, return_inverse=True, return_counts=True)
    shared = counts[level] > 1
    learned = metric_learn.LFDA().fit(X[shared], level[shared]).components_
    # It scales each direction by the root of an eigenvalue, which can fall below zero.
    return np.nan_to_num(learned.real, posinf=np.inf, neginf=np.inf), Steps(1, np.inf)


ALGORITHMS: dict[str, Callable[..., tuple[np.ndarray, Steps]]] = {
    "itml": _itml,
    "nca": partial(_from_identity, metric_learn.NCA),
    "mlkr": partial(_from_identity, metric_learn.MLKR),
    "lfda": _lfda,
}
