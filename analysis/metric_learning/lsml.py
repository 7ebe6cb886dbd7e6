"""Least squared-residual metric learning (Liu and others, 2012), as Wang and others adapt it."""

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar
from sklearn.utils.validation import validate_data

from analysis.metric_learning.base import IterativeLearner, NothingToLearn
from analysis.metric_learning.constraints import Rule, Seed, sample_triplets
from analysis.metric_learning.geometry import lengths, triplet_differences


class LSML(IterativeLearner):
    """Penalises each triplet in the wrong order by the square of how wrong it is.

    With P the prior metric, minimises::

        mean of max(0, d(a, b) - d(a, c))² + alpha * (tr(M P⁻¹) - log det(M P⁻¹))

    Parameters
    ----------
    alpha : float
        Weight of the pull toward the prior. metric-learn fixes it at 1.
    sigma, rule
        Which triplets the ratings imply; see ``triplet_loss``.
    n_triplets : int
        The most triplets to draw.
    tol : float
        The search stops when a step gains less than this share of the objective.
    max_iter : int
        The most steps of the search.
    random_state : int, RandomState or None

    Attributes
    ----------
    triplets_ : (n_triplets, 3)
        The triplets drawn, as indices of training cases.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> metric = LSML(random_state=0).fit(X, X[:, 1].round())
    >>> int(metric.get_mahalanobis_matrix().diagonal().argmax())
    1
    """

    def __init__(
        self,
        *,
        alpha: float = 0.01,
        sigma: float = 0,
        rule: Rule = "symmetric",
        n_triplets: int = 2000,
        tol: float = 1e-4,
        max_iter: int = 1000,
        random_state: Seed = None,
    ) -> None:
        self.alpha = alpha
        self.sigma = sigma
        self.rule = rule
        self.n_triplets = n_triplets
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, X_unjudged: ArrayLike | None = None) -> Self:
        """Learn from cases X and their ratings y.

        The prior is the identity or, in the semi-supervised variant, the inverse covariance of
        ``X_unjudged``: further cases, encoded like X, that nobody rated.
        """
        return self._fit(X, y, unjudged=X_unjudged)

    def _learn(
        self, X: np.ndarray, ratings: np.ndarray, unjudged: ArrayLike | None = None
    ) -> np.ndarray:
        check_scalar(
            self.alpha, "alpha", (int, float, np.number), min_val=0, include_boundaries="neither"
        )
        self.triplets_ = sample_triplets(
            ratings,
            self.n_triplets,
            sigma=self.sigma,
            rule=self.rule,
            random_state=self.random_state,
        )
        if not len(self.triplets_):
            raise NothingToLearn(f"The training ratings form no triplet at sigma {self.sigma:g}.")
        # In the prior's own basis the prior is the identity.
        basis = np.eye(X.shape[1]) if unjudged is None else self._prior_components(unjudged)
        X = X @ basis.T
        scale = np.maximum(X.std(axis=0), 1)
        sides = triplet_differences(X, self.triplets_)
        objective = partial(lsml_objective, sides=sides, alpha=self.alpha)
        return self._descend(objective, np.diag(0.5 / scale), scale) @ basis

    def _prior_components(self, unjudged: ArrayLike) -> np.ndarray:
        cases = validate_data(self, unjudged, dtype=np.float64, reset=False, ensure_min_samples=2)
        covariance = np.atleast_2d(np.cov(cases, rowvar=False))
        # One category's indicators sum to one, which leaves the covariance singular.
        covariance += np.diag(np.where(np.ptp(cases, axis=0) > 0, 1e-6 * covariance.diagonal(), 1))
        return np.linalg.inv(np.linalg.cholesky(covariance))


def lsml_objective(
    components: np.ndarray, *, sides: np.ndarray, alpha: float
) -> tuple[float, np.ndarray]:
    """The objective with an identity prior, and its gradient in L; see ``triplet_differences``."""
    mapped = components @ sides
    distances = lengths(mapped)
    near, far = distances.reshape(2, -1)
    residuals = np.maximum(near - far, 0)
    mapped *= np.concatenate([residuals, -residuals]) / distances
    # The small ridge keeps the value finite should a line search land on a singular L.
    eigenvalues, eigenvectors = np.linalg.eigh(components.T @ components)
    eigenvalues = np.abs(eigenvalues) + 1e-14
    inverse = (eigenvectors / eigenvalues) @ eigenvectors.T
    value = residuals @ residuals / len(near) + alpha * (eigenvalues - np.log(eigenvalues)).sum()
    gradient = mapped @ sides.T / len(near) + alpha * (components - components @ inverse)
    return value, 2 * gradient
