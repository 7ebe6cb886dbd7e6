"""Comparing models over repeated random splits of the same cases."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import roc_auc_score

from analysis.fairness.error_rates import BANDS, decisions
from analysis.fairness.individual import beyond_chance, consistency
from analysis.fairness.neighbours import Neighbours
from analysis.statistics.discrimination import are_probabilities, brier_score
from analysis.statistics.intervals import ConfidenceInterval, Effect, mean_interval, wilson_interval

# The variance that no number of splits removes, as a multiple of the variance between splits. It is
# n/(N - n) for noise that comes from n of the N cases: 1/3 for the test quarter, as Nadeau and
# Bengio have it, and 1 for the training half. How right a model is depends mostly on the first, and
# its other figures on the second.
MOSTLY_OF_TESTING = {"auc", "accuracy", "brier"}
SHARED_BY_TESTING, SHARED_BY_TRAINING = 0.5, 1.0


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


def rates(scores: np.ndarray, positive: np.ndarray, threshold: float = 0.5) -> dict[str, float]:
    """The share flagged, both error rates, and how far the scores overstate the outcome's rate.

    One that has no cases is NaN, and so is the last unless the threshold is a probability's.
    """
    found = decisions(scores > threshold, positive)
    is_chance = threshold == 0.5 and len(scores) and are_probabilities(scores)
    found["overestimate"] = scores - positive if is_chance else np.empty(0)
    return {name: float(own.mean()) if len(own) else np.nan for name, own in found.items()}


def bands_of(scores: np.ndarray) -> np.ndarray:
    """Each case's fifth of the scores, from 1 up. Tied scores share one."""
    return 1 + np.quantile(scores, np.linspace(0, 1, BANDS + 1)[1:-1]).searchsorted(scores)


def interval_over_splits(values: ArrayLike, measure: str) -> ConfidenceInterval:
    """The mean of a test figure over random splits, with a 95% interval for the method.

    The splits share their cases, so more of them cannot shrink the interval to nothing.
    """
    mean, _, high = mean_interval(values)
    splits = np.count_nonzero(~np.isnan(np.asarray(values, dtype=float)))
    shared = SHARED_BY_TESTING if measure in MOSTLY_OF_TESTING else SHARED_BY_TRAINING
    reach = (high - mean) * np.sqrt(1 + splits * shared)
    return ConfidenceInterval(mean, mean - reach, mean + reach)


def share_over_splits(hits: np.ndarray, cases: np.ndarray) -> ConfidenceInterval:
    """A share of some test cases, pooled over the splits, as if of as many independent cases."""
    size = cases.mean() / (1 / len(cases) + SHARED_BY_TESTING)
    return wilson_interval(hits.sum() / cases.sum(), size)


def change_by_case(differences: ArrayLike, cases: ArrayLike) -> Effect:
    """The mean of two models' differences on each split's test cases, for these very models.

    A case that several splits test is still one case.
    """
    values = pd.Series(np.asarray(differences, dtype=float))
    by_case = (values - values.mean()).groupby(np.asarray(cases)).sum() / len(values)
    return Effect(values.mean(), len(by_case) * by_case.var(), len(by_case) - 1)


def most_consistent(validation: pd.DataFrame, plain: Hashable, tolerance: float) -> Hashable:
    """The row with the best `consistency`, of those whose `auc` is within reach of `plain`'s.

    Of equals the first wins, so list the simplest first.
    """
    eligible = validation["auc"] >= validation["auc"].loc[plain] - tolerance
    found = validation["consistency"][eligible].dropna().round(9)
    return found.idxmax() if len(found) else plain
