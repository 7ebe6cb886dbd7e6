"""What a learner must beat: the paper's two baselines, and two that use the ratings."""

from collections.abc import Sequence

import numpy as np

from analysis.metric_learning.base import MetricLearner
from analysis.metric_learning.geometry import whitening

PENALTIES = np.logspace(-1, 3, 9)


class _Unsupervised(MetricLearner):
    def _check_variation(self, X: np.ndarray, ratings: np.ndarray) -> None:
        """It ignores the ratings, and is defined whatever the cases."""


class EuclideanMetric(_Unsupervised):
    """Plain distance between the features: M is the identity.

    Examples
    --------
    >>> EuclideanMetric().fit([[0, 1], [2, 5]], [1, 2]).transform([[3, 4]])
    array([[3., 4.]])
    """

    def _learn(self, X: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        return np.eye(X.shape[1])


class PrecisionMetric(_Unsupervised):
    """M inverts the training cases' covariance, in the directions in which they vary.

    Examples
    --------
    >>> PrecisionMetric().fit([[0], [4]], [1, 2]).get_mahalanobis_matrix()
    array([[0.25]])
    """

    def _learn(self, X: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        return whitening(X)


class RegressionMetric(MetricLearner):
    """Distance is the gap between two cases' predicted ratings, by ridge regression.

    The penalty is chosen by leaving out one training case at a time.
    """

    def _learn(self, X: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        return ridge_slopes(X[None], ratings[None])


class BestColumnMetric(MetricLearner):
    """Distance is the gap in the one column that best predicts the training ratings.

    Parameters
    ----------
    columns : sequence of str or None
        The column that each feature comes from. By default, each is a column of its own.
    """

    def __init__(self, *, columns: Sequence[str] | None = None) -> None:
        self.columns = columns

    def _learn(self, X: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        owners = np.arange(X.shape[1]) if self.columns is None else np.asarray(self.columns)
        return best_column_slopes(X[None], ratings[None], owners)


def ridge_slopes(X: np.ndarray, ratings: np.ndarray) -> np.ndarray:
    """As ``RidgeCV`` gives them, for many people at once: X is (n_people, n_cases, n_features)."""
    X, ratings = _centred(X, ratings)
    left, sizes, right = np.linalg.svd(X, full_matrices=False)
    along = np.einsum("ijk,ij->ik", left, ratings)[:, :, None]
    kept = sizes[:, :, None] ** 2 / (sizes[:, :, None] ** 2 + PENALTIES)
    leverages = left**2 @ kept + 1 / X.shape[1]
    left_out = (ratings[:, :, None] - left @ (kept * along)) / (1 - leverages)
    penalty = PENALTIES[_first_least((left_out**2).sum(axis=1))]
    return np.einsum("ij,ijk->ik", along[:, :, 0] * sizes / (sizes**2 + penalty[:, None]), right)


def best_column_slopes(X: np.ndarray, ratings: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """The same by least squares on each person's best column. ``owners`` has each feature's."""
    X, ratings = _centred(X, ratings)
    columns = np.unique(owners)
    errors, slopes = np.empty((len(X), len(columns))), np.zeros((len(X), X.shape[2]))
    for place, column in enumerate(columns):
        own = X[:, :, owners == column]
        inverse = np.linalg.pinv(own, rtol=1e-9)
        slopes[:, owners == column] = fitted = np.einsum("ijk,ik->ij", inverse, ratings)
        squares = ((ratings - np.einsum("ijk,ik->ij", own, fitted)) ** 2).sum(axis=1)
        # Generalised cross-validation, or a category would win just by having many levels.
        rank = np.einsum("ijk,ikj->i", inverse, own).round()
        errors[:, place] = np.where(rank, squares / (X.shape[1] - rank - 1).clip(0.5) ** 2, np.inf)
    return slopes * (owners == columns[_first_least(errors), None])


def _centred(X: np.ndarray, ratings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    varies = np.ptp(X, axis=1, keepdims=True) > 0
    return (X - X.mean(axis=1, keepdims=True)) * varies, ratings - ratings.mean(axis=1)[:, None]


def _first_least(errors: np.ndarray) -> np.ndarray:
    """In each row. With few cases exact ties are common, and no rounding may break them."""
    return (errors <= errors.min(axis=1, keepdims=True) * (1 + 1e-9) + 1e-18).argmax(axis=1)
