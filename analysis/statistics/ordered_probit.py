"""A regression on the scale behind ordered answers, which has no floor or ceiling."""

import numpy as np
from scipy import special

MOST_STEPS = 50
# It keeps the slopes finite where some cases always get the same answer.
RIDGE = 0.01
MOST_POINTS = 11


def points_of(y: np.ndarray) -> np.ndarray:
    """Ordered answers numbered from 0. Many values are banded, and each end is kept apart."""
    values = np.unique(y)
    if len(values) > MOST_POINTS:
        bands = np.quantile(y, np.linspace(0, 1, MOST_POINTS - 2), method="lower")
        values = np.unique([*bands, values[-2]])
    return np.searchsorted(values, y)


def ordered_probit(X: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slopes, and how far each answer pulls each: shapes (n_features,) and as X.

    It maximises the log of `Φ(cut[point] − xβ) − Φ(cut[point − 1] − xβ)` by Newton's method.
    X should be centred, and in standard units.
    """
    n_cuts, n_features = int(points.max()), X.shape[1]
    cuts = np.eye(n_cuts + 1)[:, :-1]
    # How the upper and the lower end of each answer's band move with the parameters.
    upper, lower = (np.hstack([-X, cuts[point]]) for point in (points, points - 1))
    shares = np.cumsum(np.bincount(points))[:-1] / len(points)
    found = np.concatenate([np.zeros(n_features), special.ndtri(shares)])
    ridge = RIDGE * (np.arange(len(found)) < n_features)
    for _ in range(MOST_STEPS):
        high = np.where(points == n_cuts, 30, upper @ found)
        low = np.where(points == 0, -30, lower @ found)
        side = np.where(low > 0, -1, 1)  # the lower tail is the more exact
        chance = np.abs(special.ndtr(side * high) - special.ndtr(side * low)).clip(1e-300)
        at_high, at_low = (
            np.exp(-(end**2) / 2) / np.sqrt(2 * np.pi) / chance for end in (high, low)
        )
        scores = at_high[:, None] * upper - at_low[:, None] * lower
        information = scores.T @ scores + np.diag(ridge)
        information += (upper.T * (high * at_high)) @ upper - (lower.T * (low * at_low)) @ lower
        step = np.linalg.solve(information, scores.sum(axis=0) - ridge * found)
        while (np.diff((found + step)[n_features:]) <= 0).any():
            step /= 2
        found += step
        if np.abs(step).max() < 1e-7:
            break
    return found[:n_features], scores @ np.linalg.inv(information)[:, :n_features]
