"""How consistently one person rates, measured without any learned metric."""

import numpy as np
from scipy.spatial import KDTree

FEWEST_PAIRS = 5


def paired_consistency(first: np.ndarray, second: np.ndarray, *, variance: float) -> float:
    """1 if paired ratings always agree, and 0 if they differ as two ratings drawn at random do.

    `variance` is that of all the person's ratings. NaN if it is 0, or the pairs are too few.
    """
    if len(first) < FEWEST_PAIRS or not variance:
        return np.nan
    return float(1 - np.mean(np.square(first - second)) / (2 * variance))


def neighbour_consistency(X: np.ndarray, ratings: np.ndarray) -> float:
    """Paired consistency between each case and the nearest other that the person rated."""
    if len(X) < FEWEST_PAIRS:
        return np.nan
    nearest = KDTree(X).query(X, k=2)[1]
    # Among identical cases, a case need not come first in its own list.
    other = np.where(nearest[:, 0] == np.arange(len(X)), nearest[:, 1], nearest[:, 0])
    return paired_consistency(ratings, ratings[other], variance=float(ratings.var(ddof=1)))
