"""The paper's protocol: split the cases, fit on one part, and score on the other."""

from typing import NamedTuple

import numpy as np

from analysis.metric_learning.base import MetricLearner
from analysis.metric_learning.losses import NoTripletsError, knn_loss, triplet_loss


class Losses(NamedTuple):
    triplet: float
    symmetric: float
    knn_l1: float
    knn_l2: float


def training_mask(n_cases: int, train_share: float, seed: int) -> np.ndarray:
    """Which cases train in one random split. At least one falls on each side."""
    n_train = min(max(round(train_share * n_cases), 1), n_cases - 1)
    return np.random.default_rng(seed).permutation(n_cases) < n_train


def held_out_losses(
    fitted: MetricLearner,
    X: np.ndarray,
    ratings: np.ndarray,
    train: np.ndarray,
    *,
    k: int = 5,
    sigma: float = 0,
) -> Losses:
    """Score a metric on the cases outside ``train``. Raises NoTripletsError if they form none.

    The paper's loss is NaN if they form triplets only by the symmetric rule.
    """
    points = X @ fitted.components_.T
    test = points[~train], ratings[~train]
    try:
        one_sided = triplet_loss(*test, sigma)
    except NoTripletsError:
        one_sided = np.nan
    return Losses(
        one_sided,
        triplet_loss(*test, sigma, rule="symmetric"),
        *knn_loss(points[train], ratings[train], *test, k),
    )
