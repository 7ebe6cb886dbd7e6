"""metric-learn's further algorithms, behind this package's conventions."""

import warnings
from collections.abc import Callable

import metric_learn
import numpy as np
from scipy.linalg import orth

from analysis.metric_learning.base import MetricLearner, NothingToLearn
from analysis.metric_learning.constraints import Seed, sample_pairs
from analysis.metric_learning.geometry import whitening

ITML_PAIRS = 200


class MetricLearnAdapter(MetricLearner):
    """Runs ITML, NCA, MLKR or LFDA from metric-learn.

    They see only the directions in which the cases vary, since several fail on a constant or
    redundant column. MLKR treats ratings as numbers, and the others as classes.

    Parameters
    ----------
    algorithm : {"itml", "nca", "mlkr", "lfda"}
    random_state : int, RandomState or None
    """

    def __init__(self, algorithm: str = "nca", *, random_state: Seed = None) -> None:
        self.algorithm = algorithm
        self.random_state = random_state

    def _learn(self, X: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        if self.algorithm not in ALGORITHMS:
            raise ValueError(f"algorithm must be one of {', '.join(ALGORITHMS)}.")
        if self.algorithm != "mlkr" and len(np.unique(ratings)) == len(ratings):
            raise NothingToLearn("No two training cases share a rating.")
        centred = X - X.mean(axis=0)
        basis = orth(centred.T @ centred @ whitening(X).T).T
        failed = f"{self.algorithm.upper()} found no metric for these ratings"
        try:
            # Their numerical warnings say nothing that the check on the result does not.
            with warnings.catch_warnings(action="ignore"):
                learned = ALGORITHMS[self.algorithm](centred @ basis.T, ratings, self.random_state)
        except (ValueError, np.linalg.LinAlgError) as error:
            raise NothingToLearn(f"{failed}: {error}") from error
        if not np.isfinite(learned).all() or not learned.any():
            raise NothingToLearn(f"{failed}.")
        return learned @ basis


def _itml(X: np.ndarray, ratings: np.ndarray, random_state: Seed) -> np.ndarray:
    similar, dissimilar = sample_pairs(ratings, ITML_PAIRS, random_state=random_state)
    pairs = X[np.concatenate([similar, dissimilar])]
    labels = np.repeat([1, -1], [len(similar), len(dissimilar)])
    # ITML divides by each pair's distance.
    apart = ~np.isclose(pairs[:, 0], pairs[:, 1]).all(axis=1)
    return metric_learn.ITML().fit(pairs[apart], labels[apart]).components_


def _nca(X: np.ndarray, ratings: np.ndarray, random_state: Seed) -> np.ndarray:
    return metric_learn.NCA(init="identity").fit(X, ratings).components_


def _mlkr(X: np.ndarray, ratings: np.ndarray, random_state: Seed) -> np.ndarray:
    return metric_learn.MLKR(init="identity").fit(X, ratings).components_


def _lfda(X: np.ndarray, ratings: np.ndarray, random_state: Seed) -> np.ndarray:
    # After a class of one, LFDA gives every later class no neighbours.
    _, level, counts = np.unique(ratings, return_inverse=True, return_counts=True)
    shared = counts[level] > 1
    learned = metric_learn.LFDA().fit(X[shared], level[shared]).components_
    # It scales each direction by the root of an eigenvalue, which can fall below zero.
    return np.nan_to_num(learned.real, posinf=np.inf, neginf=np.inf)


ALGORITHMS: dict[str, Callable[[np.ndarray, np.ndarray, Seed], np.ndarray]] = {
    "itml": _itml,
    "nca": _nca,
    "mlkr": _mlkr,
    "lfda": _lfda,
}
