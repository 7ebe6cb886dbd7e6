"""What every learner shares. A new one subclasses MetricLearner and writes ``_learn``."""

import warnings
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from analysis.metric_learning.geometry import Objective, descend
from analysis.metric_learning.losses import triplet_loss
from analysis.statistics.frames import all_numbers

SAME_RATINGS = "Every training case has the same rating."
SAME_CASES = "The training cases are identical in every feature."


class NothingToLearn(UserWarning):
    """The answers give a learner no constraint.

    ``_learn`` raises it; ``fit`` passes it on as a warning and keeps a fallback metric.
    """


class LinearMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Holds a fitted map L as ``components_``, whatever it was learned from."""

    components_: np.ndarray

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Map cases into the space where the learned distance is Euclidean."""
        check_is_fitted(self)
        cases = validate_data(self, all_numbers(X), dtype=np.float64, reset=False)
        return cases @ self.components_.T

    def get_mahalanobis_matrix(self) -> np.ndarray:
        """``M = LᵀL``, shape (n_features, n_features)."""
        check_is_fitted(self)
        return self.components_.T @ self.components_


class MetricLearner(LinearMap, ABC):
    """Learns a linear map L from rated cases. The distance from x to z is ``‖L(x - z)‖``.

    Attributes
    ----------
    components_ : (n_features, n_features)
        The map L.
    fallback_reason_ : str or None
        Why nothing could be learned, in which case L is the identity or the given prior.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from cases X, shape (n_cases, n_features), and their ratings y."""
        return self._fit(X, y)

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The share of triplets in the right order: one minus the triplet loss."""
        return 1 - triplet_loss(self.transform(X), y)

    @abstractmethod
    def _learn(self, X: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        """Return L, with at most n_features rows. Neither X nor the ratings are constant."""

    def _fit(self, X: ArrayLike, y: ArrayLike, **extras: Any) -> Self:
        cases, ratings = validate_data(self, all_numbers(X), y, dtype=np.float64, y_numeric=True)
        if ratings.dtype.kind not in "biuf":
            raise ValueError(f"Ratings must be numbers, not labels such as {str(ratings[0])!r}.")
        self._n_features_out = n_features = cases.shape[1]
        self.fallback_reason_: str | None = None
        try:
            self._check_variation(cases, ratings)
            learned = self._learn(cases, ratings.astype(float), **extras)
        except NothingToLearn as reason:
            self.fallback_reason_ = str(reason)
            warnings.warn(f"{reason} No metric was learned.", NothingToLearn, stacklevel=3)
            learned = self._fallback(n_features)
        self.components_ = np.zeros((n_features, n_features))
        self.components_[: len(learned)] = learned
        return self

    def _check_variation(self, X: np.ndarray, ratings: np.ndarray) -> None:
        if (ratings == ratings[0]).all():
            raise NothingToLearn(SAME_RATINGS)
        if not np.ptp(X, axis=0).any():
            raise NothingToLearn(SAME_CASES)

    def _fallback(self, n_features: int) -> np.ndarray:
        return np.eye(n_features)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class IterativeLearner(MetricLearner):
    """A learner that searches. It warns with ``ConvergenceWarning`` if it runs out of steps.

    Attributes
    ----------
    n_iter_ : int
        The steps taken, or 0 if there was nothing to learn.
    """

    tol: float
    max_iter: int

    def _fit(self, X: ArrayLike, y: ArrayLike, **extras: Any) -> Self:
        check_scalar(self.tol, "tol", (int, float, np.number), min_val=0)
        check_scalar(self.max_iter, "max_iter", (int, np.integer), min_val=1)
        self.n_iter_ = 0
        return super()._fit(X, y, **extras)

    def _descend(
        self, objective: Objective, start: np.ndarray, scale: np.ndarray | float = 1.0
    ) -> np.ndarray:
        found = descend(objective, start, tol=self.tol, max_iter=self.max_iter, scale=scale)
        # A line search that fails has met a kink of the objective, where the minimum lies.
        self._stopped(found.nit, converged=found.status != 1)
        return found.x

    def _stopped(self, n_iter: int, *, converged: bool) -> None:
        self.n_iter_ = max(int(n_iter), 1)
        if not converged:
            warn_unconverged(type(self).__name__, n_iter)


def warn_unconverged(name: str, n_iter: int) -> None:
    message = f"{name} had not converged after {n_iter} steps. Raise max_iter, or tol."
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
