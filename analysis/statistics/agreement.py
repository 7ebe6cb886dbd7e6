"""How far raters agree with each other, and each with themselves."""

import numpy as np
from scipy.spatial import KDTree

FEWEST_PAIRS = 5


def krippendorff_alpha(counts: np.ndarray, *, ordinal: bool) -> float:
    """One minus the disagreement observed over that expected by chance; NaN where undefined.

    Parameters
    ----------
    counts : array of shape (n_cases, n_options)
        How many raters gave each case each option, with the options in their order.
    """
    raters = counts.sum(axis=1)
    counts, raters = counts[raters > 1].astype(float), raters[raters > 1]
    totals = counts.sum(axis=0)
    if ordinal:
        midranks = totals.cumsum() - totals / 2
        distance = (midranks[:, None] - midranks[None, :]) ** 2
    else:
        distance = 1 - np.eye(len(totals))
    expected = totals @ distance @ totals
    if expected == 0:
        return float("nan")
    # A rating paired with itself is at distance zero, so those pairs need no removing.
    observed = (((counts @ distance) * counts).sum(axis=1) / (raters - 1)).sum()
    return float(1 - (totals.sum() - 1) * observed / expected)


def interval_alpha(cases: np.ndarray, values: np.ndarray) -> float:
    """Krippendorff's alpha for numbers. `cases` numbers each value's case from 0."""
    shared = np.bincount(cases)[cases] > 1
    cases, values = np.unique(cases[shared], return_inverse=True)[1], values[shared]
    if not len(values) or not np.ptp(values):
        return float("nan")
    raters = np.bincount(cases)
    squares = np.bincount(cases, (values - (np.bincount(cases, values) / raters)[cases]) ** 2)
    observed = (squares * raters / (raters - 1)).sum() / len(values)
    return float(1 - observed / values.var(ddof=1))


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
