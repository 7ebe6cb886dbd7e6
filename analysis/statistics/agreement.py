"""Krippendorff's alpha, which allows any number of raters and missing ratings."""

import numpy as np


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
