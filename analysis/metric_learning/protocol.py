"""The paper's protocol: split the cases, fit on one part, and score on the other."""

from typing import NamedTuple

import numpy as np

from analysis.metric_learning.base import MetricLearner
from analysis.metric_learning.losses import (
    NoTripletsError,
    knn_errors,
    knn_loss,
    listed_triplet_losses,
    triplet_loss,
)

# Up to this many held-out cases, listing every triplet is quicker than counting them by rank.
FEW_CASES = 20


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
    return _losses((points[train], ratings[train]), (points[~train], ratings[~train]), k, sigma)


def losses_of_each(points: np.ndarray, ratings: np.ndarray, n_train: int, *, k: int) -> np.ndarray:
    """A row of `Losses` for each of many people, whose first `n_train` cases are the training ones.

    `points` has shape (n_people, n_cases, n_components), and `ratings` (n_people, n_cases).
    """
    train, test = slice(n_train), slice(n_train, None)
    if not len(points) or ratings[:, test].shape[1] > FEW_CASES:
        people = zip(points, ratings, strict=True)
        each = [_losses((X[train], y[train]), (X[test], y[test]), k) for X, y in people]
        return np.reshape(each, (-1, len(Losses._fields)))
    gaps = points[:, test, None] - points[:, None]
    distances = np.sqrt(np.vecdot(gaps, gaps))
    errors = knn_errors(distances[:, :, train], ratings[:, None, train], ratings[:, test], k)
    held_out = distances[:, :, test], ratings[:, test]
    by_rule = (listed_triplet_losses(*held_out, rule=rule) for rule in ("paper", "symmetric"))
    return np.column_stack([*by_rule, np.abs(errors).mean(axis=1), (errors**2).mean(axis=1)])


def _losses(
    train: tuple[np.ndarray, np.ndarray],
    test: tuple[np.ndarray, np.ndarray],
    k: int,
    sigma: float = 0,
) -> Losses:
    try:
        one_sided = triplet_loss(*test, sigma, rule="paper")
    except NoTripletsError:
        one_sided = np.nan
    return Losses(
        one_sided,
        triplet_loss(*test, sigma),
        *knn_loss(*train, *test, k),
    )
