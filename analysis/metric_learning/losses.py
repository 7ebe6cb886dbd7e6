"""The paper's losses, on cases that a metric has already transformed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.utils import check_scalar

from analysis.metric_learning.constraints import Rule, margin, rating_gaps
from analysis.metric_learning.geometry import row_blocks

# Distances that differ by less than this share of the largest are equal but for rounding.
TIE = 1e-12
FEW_LEVELS = 11


class NoTripletsError(ValueError):
    """The ratings imply no triplet, so there is no share of them to report."""


class KNNLoss(NamedTuple):
    l1: float
    l2: float


def triplet_loss(
    X: ArrayLike, ratings: ArrayLike, sigma: float = 0, *, rule: Rule = "symmetric"
) -> float:
    """The share of all triplets (a, b, c) in which a is farther from b than from c.

    A tie counts as half, so a metric that collapses every case to one point scores 0.5.
    Triplets are counted by rank and never listed.

    Parameters
    ----------
    X : (n_cases, n_components)
        Transformed cases, between which distance is Euclidean.
    ratings : (n_cases,)
    sigma : float
        How much further c's rating must lie from a's than b's does.
    rule : {"symmetric", "paper"}
        ``|Sa - Sb| + sigma < |Sa - Sc|``, or the one-sided ``Sa <= Sb and Sb + sigma < Sc``.
    """
    X, ratings = _checked(X, ratings)
    width = margin(ratings, sigma)
    levels = np.unique(ratings)
    violated, total = 0.0, 0
    for block in row_blocks(len(X), len(X)):
        gaps, distances = rating_gaps(ratings[block], ratings, rule), cdist(X[block], X)
        np.fill_diagonal(gaps[:, block], -1)
        if len(levels) <= FEW_LEVELS:
            possible = np.unique(np.abs(levels - levels[:, None]))
            counts = _count_by_gap(gaps, distances, width, possible)
        else:
            counts = _count_by_bit(gaps, distances, width)
        violated, total = violated + counts[0], total + counts[1]
    if not total:
        raise NoTripletsError(f"These ratings form no triplet at sigma {sigma:g}.")
    return violated / total


def knn_loss(
    X_train: ArrayLike,
    ratings_train: ArrayLike,
    X_test: ArrayLike,
    ratings_test: ArrayLike,
    k: int = 5,
) -> KNNLoss:
    """Mean absolute and squared error of predicting each test rating from its neighbours'.

    The k nearest training cases vote with weight 1/distance. Those at distance zero share all
    the weight, and those tied for the last place share it, so the order of cases never matters.
    """
    X_train, ratings_train = _checked(X_train, ratings_train)
    X_test, ratings_test = _checked(X_test, ratings_test)
    check_scalar(k, "k", (int, np.integer), min_val=1)
    errors = np.empty(len(X_test))
    for block in row_blocks(len(X_test), len(X_train)):
        errors[block] = knn_errors(
            cdist(X_test[block], X_train), ratings_train, ratings_test[block], k
        )
    return KNNLoss(float(np.abs(errors).mean()), float(np.square(errors).mean()))


def knn_errors(distances: np.ndarray, known: np.ndarray, truth: np.ndarray, k: int) -> np.ndarray:
    """Those of ``knn_loss``. The last axis runs over the training cases, rated ``known``."""
    k, tie = min(k, distances.shape[-1]), TIE * distances.max(axis=-1, keepdims=True)
    last = np.partition(distances, k - 1, axis=-1)[..., k - 1 : k]
    inside, tied = distances < last - tie, np.abs(distances - last) <= tie
    places_left = k - inside.sum(axis=-1, keepdims=True)
    votes = inside + tied * places_left / tied.sum(axis=-1, keepdims=True)
    identical = distances <= tie
    weights = np.where(
        identical.any(axis=-1, keepdims=True), identical, votes / (distances + identical)
    )
    return np.vecdot(weights, known) / weights.sum(axis=-1) - truth


def listed_triplet_losses(distances: np.ndarray, ratings: np.ndarray, *, rule: Rule) -> np.ndarray:
    """``triplet_loss`` for many people's few cases each, or NaN where there is no triplet.

    The shapes are (n_people, n_cases, n_cases) and (n_people, n_cases).
    """
    gaps = rating_gaps(ratings, ratings[:, None], rule)
    gaps[:, np.eye(ratings.shape[1], dtype=bool)] = -1
    near, far = gaps[..., None], gaps[:, :, None]
    is_triplet = (near >= 0) & (near + margin(ratings, 0) < far)
    excess = distances[..., None] - distances[:, :, None]
    tie = TIE * distances.max(axis=(1, 2))[:, None, None, None]
    wrong = sum(
        (is_triplet & (excess > limit)).sum(axis=(1, 2, 3)) for limit in (tie, -tie - 1e-300)
    )
    total = is_triplet.sum(axis=(1, 2, 3))
    return wrong / 2 / np.where(total, total, np.nan)


def _checked(X: ArrayLike, ratings: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    X, ratings = np.asarray(X, dtype=float), np.asarray(ratings, dtype=float)
    if X.ndim != 2 or ratings.shape != X.shape[:1] or not len(X):
        raise ValueError(
            f"Expected a table of cases and one rating for each, got shapes {X.shape} "
            f"and {ratings.shape}."
        )
    if not (np.isfinite(X).all() and np.isfinite(ratings).all()):
        raise ValueError("Cases and ratings must not contain NaN or infinity.")
    return X, ratings


def _count_by_gap(
    gaps: np.ndarray, distances: np.ndarray, width: float, possible: np.ndarray
) -> tuple[float, int]:
    """Violated triplets and all triplets, given a row for each anchor. Quick for a rating scale.

    With each row in order of distance, a running count of the cases whose gap is wide enough
    tells every b how many of them lie closer, and how many no farther.
    """
    order = np.argsort(distances, axis=1) + np.arange(0, gaps.size, gaps.shape[1])[:, None]
    gaps, distances = gaps.take(order), distances.take(order)
    is_new = np.ones(gaps.shape, dtype=bool)
    is_new[:, 1:] = np.diff(distances) > TIE * distances.max()
    edges, tie = np.append(np.flatnonzero(is_new), gaps.size), np.cumsum(is_new) - 1
    violated, total, running = 0.0, 0, np.zeros(gaps.size + 1, dtype=np.int64)
    for gap in possible[possible + width < possible[-1]]:
        np.cumsum(gaps > gap + width, out=running[1:])
        is_near, row_edges = gaps == gap, running[:: gaps.shape[1]]
        ties, in_row = tie[is_near.ravel()], is_near.sum(axis=1)
        through = running[edges[ties]].sum() + running[edges[ties + 1]].sum()
        violated += through / 2 - in_row @ row_edges[:-1]
        total += int(in_row @ np.diff(row_edges))
    return float(violated), total


def _count_by_bit(gaps: np.ndarray, distances: np.ndarray, width: float) -> tuple[float, int]:
    """The same for ratings of any number of values.

    Case c completes a triplet with b when its gap's rank exceeds b's limit. One number exceeds
    another at exactly one bit, the highest where they differ, so one sorted search for each bit
    counts every triplet once.
    """
    anchors, others = np.nonzero(gaps >= 0)
    if not len(anchors):
        return 0.0, 0
    gaps, distances = gaps[anchors, others], distances[anchors, others]
    levels, gap_rank = np.unique(gaps, return_inverse=True)
    limit = (np.searchsorted(levels, levels + width, side="right") - 1)[gap_rank]
    order = np.argsort(distances)
    distance_rank = np.zeros(len(order), dtype=np.int64)
    distance_rank[order[1:]] = np.cumsum(np.diff(distances[order]) > TIE * distances.max())
    span = len(order)

    def keys(ranks: np.ndarray, bit: int, value: int) -> np.ndarray:
        chosen = (ranks >> bit) & 1 == value
        group = anchors[chosen] * len(levels) + (ranks[chosen] >> (bit + 1))
        return np.sort(group * span + distance_rank[chosen])

    violated, total = 0.0, 0
    for bit in range((len(levels) - 1).bit_length()):
        far, near = keys(gap_rank, bit, 1), keys(limit, bit, 0)
        group_start = near - near % span
        start, closer, not_farther, end = (
            int(np.searchsorted(far, bound).sum())
            for bound in (group_start, near, near + 1, group_start + span)
        )
        violated += (closer + not_farther) / 2 - start
        total += end - start
    return violated, total
