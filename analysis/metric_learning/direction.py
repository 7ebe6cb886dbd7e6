"""The direction among a column's vectors in which ratings rise."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, special

from analysis.metric_learning.twins import equal_rows
from analysis.statistics.multiplicity import RARE_ALARMS

# The variance in ratings that the vectors give, over that of the noise.
RATIOS = np.logspace(-3, 3, 49)
FEWEST_SPARE_CASES = 8
DRAWS = 20


class Direction(NamedTuple):
    """
    Attributes
    ----------
    slopes : (n_components,)
    optimism : (n_cases,)
        How far each case's own rating moved its place along the slopes.
    alternatives : (DRAWS, n_components)
        Slopes that the same study might have given.
    """

    slopes: np.ndarray
    optimism: np.ndarray
    alternatives: np.ndarray


def rated_direction(
    coordinates: np.ndarray, others: np.ndarray, ratings: np.ndarray, precisions: np.ndarray
) -> Direction | None:
    """Ridge regression of each case's rating on its coordinates, or None if they may be noise.

    The features in ``others`` are fitted with no penalty, so the direction gets no credit for what
    they explain. The restricted likelihood ratio tests the direction, and leaving out one case at
    a time chooses the penalty. That and a wild bootstrap are in closed form. Cases with the same
    coordinates count as one, or each would vouch for the others.
    """
    twins = equal_rows(coordinates)
    coordinates, others = (
        pd.DataFrame(one).groupby(twins).mean().to_numpy() for one in (coordinates, others)
    )
    ratings, precisions = (
        np.bincount(twins, one) / np.bincount(twins) for one in (ratings, precisions)
    )
    roots = np.sqrt(precisions / precisions.mean())
    fixed = linalg.orth(np.column_stack([roots, others * roots[:, None]]), rcond=1e-8)
    X, y = coordinates * roots[:, None], ratings * roots
    X, y = X - fixed @ (fixed.T @ X), y - fixed @ (y @ fixed)
    spare = len(y) - fixed.shape[1]
    if spare < FEWEST_SPARE_CASES or np.vdot(X, X) < 1e-9 or y @ y < 1e-12:
        return None

    sizes, axes = np.linalg.eigh(X.T @ X)
    X, sizes = X @ axes, sizes.clip(0)
    along, penalties = y @ X, sizes.sum() / spare / RATIOS
    unexplained = 1 - (along**2 / (sizes + penalties[:, None])).sum(axis=1) / (y @ y)
    gains = -spare * np.log(unexplained) - np.log1p(sizes / penalties[:, None]).sum(axis=1)
    # A variance cannot be negative, which halves the tail.
    if special.chdtrc(1, max(gains.max(), 0)) / 2 > RARE_ALARMS:
        return None

    # The likeliest penalty trusts the model, and is too small for embeddings of real texts.
    kept, unfixed = 1 / (sizes + penalties[:, None]).T, 1 - np.vecdot(fixed, fixed)
    freedoms = (unfixed[:, None] - X**2 @ kept).clip(1e-9)
    best = np.square((y[:, None] - X * along @ kept) / freedoms).sum(axis=0).argmin()
    influence, freedom = X * kept[:, best], freedoms[:, best]
    slopes = y @ influence
    residuals = y - X @ slopes
    optimism = np.vecdot(influence, coordinates @ axes) * residuals / freedom
    signs = np.random.default_rng(0).choice([-1, 1], (DRAWS, len(y)))
    errors = signs * residuals / np.sqrt(freedom) @ influence
    return Direction(axes @ slopes, optimism[twins], (slopes + errors) @ axes.T)
