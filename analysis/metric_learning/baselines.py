"""The paper's two baselines. They take ratings like any learner, and ignore them."""

import numpy as np

from analysis.metric_learning.base import MetricLearner
from analysis.metric_learning.geometry import whitening


class _Baseline(MetricLearner):
    def _check_variation(self, X: np.ndarray, ratings: np.ndarray) -> None:
        """A baseline is defined whatever the cases and ratings."""


class EuclideanMetric(_Baseline):
    """Plain distance between the features: M is the identity."""

    def _learn(self, X: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        return np.eye(X.shape[1])


class PrecisionMetric(_Baseline):
    """M inverts the training cases' covariance, in the directions in which they vary."""

    def _learn(self, X: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        return whitening(X)
