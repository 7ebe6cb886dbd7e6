"""Allowing for the number of tests."""

import numpy as np
from numpy.typing import ArrayLike

# The most often that a family of tests may name anything, where there is nothing.
FALSE_ALARMS = 0.05
# The same for a second family on one page, such as whether people disagree.
RARE_ALARMS = 0.01


def holm(p: ArrayLike) -> np.ndarray:
    """Holm's adjusted p values. One that is missing counts as no test, and stays missing.

    That of statsmodels collects garbage on every call, which takes longer than a page may.
    """
    given = np.asarray(p, dtype=float)
    order = np.argsort(given)[: np.count_nonzero(~np.isnan(given))]
    adjusted = np.full(len(given), np.nan)
    adjusted[order] = np.maximum.accumulate(given[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)
