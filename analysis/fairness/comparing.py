"""Comparing models over repeated random splits of the same cases."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import roc_auc_score

from analysis.fairness.error_rates import decisions
from analysis.fairness.individual import beyond_chance, consistency
from analysis.fairness.neighbours import Neighbours
from analysis.statistics.discrimination import brier_score
from analysis.statistics.intervals import Interval, mean_interval

TEST_SHARE = 0.25


def measures(
    scores: np.ndarray, positive: np.ndarray, near: Neighbours, threshold: float = 0.5
) -> dict[str, float]:
    flagged = scores > threshold
    return {
        "consistency": consistency(scores, near),
        "beyond_chance": beyond_chance(scores, near),
        "auc": float(roc_auc_score(positive, scores)),
        "accuracy": float(np.mean(flagged == positive)),
        "flagged": float(flagged.mean()),
        "brier": brier_score(scores, positive),
    }


def rates(flagged: np.ndarray, positive: np.ndarray) -> dict[str, float]:
    """The share flagged and both error rates. One that has no cases is NaN."""
    found = decisions(flagged, positive)
    return {name: float(own.mean()) if len(own) else np.nan for name, own in found.items()}


def interval_over_splits(values: ArrayLike) -> Interval:
    """The mean of a test figure over random splits, with a 95% interval for new cases.

    The splits share their cases, so more of them cannot shrink the interval to nothing. The
    variance between them counts ``1/splits + test/rest`` times, after Nadeau and Bengio.
    """
    mean, _, high = mean_interval(values)
    splits = np.count_nonzero(~np.isnan(np.asarray(values, dtype=float)))
    reach = (high - mean) * np.sqrt(1 + splits * TEST_SHARE / (1 - TEST_SHARE))
    return Interval(mean, mean - reach, mean + reach)


def most_consistent(validation: pd.DataFrame, plain: Hashable, tolerance: float) -> Hashable:
    """The row with the best `consistency`, of those whose `auc` is within reach of `plain`'s.

    Of equals the first wins, so list the simplest first.
    """
    eligible = validation["auc"] >= validation["auc"].loc[plain] - tolerance
    found = validation["consistency"][eligible].dropna().round(9)
    return found.idxmax() if len(found) else plain
