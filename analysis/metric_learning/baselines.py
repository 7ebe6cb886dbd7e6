"""What a learner must beat: the paper's two baselines, and two that use the ratings."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import RidgeCV

from analysis.metric_learning.base import MetricLearner
from analysis.metric_learning.geometry import whitening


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
        return RidgeCV(alphas=np.logspace(-1, 3, 9)).fit(X, ratings).coef_[None]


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
        X, ratings = X - X.mean(axis=0), ratings - ratings.mean()
        X[:, np.ptp(X, axis=0) == 0] = 0
        fits = []
        for column in np.unique(owners):
            slopes = np.zeros(X.shape[1])
            own = owners == column
            slopes[own], _, rank, _ = np.linalg.lstsq(X[:, own], ratings, rcond=1e-9)
            # Generalised cross-validation, or a category would win just by having many levels.
            spare = max(len(X) - rank - 1, 0.5)
            if rank:
                fits.append((np.square(ratings - X @ slopes).sum() / spare**2, slopes))
        return min(fits, key=lambda fit: fit[0])[1][None]
