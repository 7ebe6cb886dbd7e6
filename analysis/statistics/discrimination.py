"""How well a score tells two outcomes apart."""

import numpy as np
from scipy import special

from analysis.statistics.intervals import UNKNOWN, ConfidenceInterval


def auc_interval(scores: np.ndarray, positive: np.ndarray) -> ConfidenceInterval:
    """The area under the ROC curve, with DeLong's 95% interval."""
    if min(positive.sum(), (~positive).sum()) < 2:
        return UNKNOWN
    beaten = placements(scores[positive], scores[~positive])
    area = float(beaten[0].mean())
    reach = special.ndtri(0.975) * np.sqrt(sum(own.var(ddof=1) / len(own) for own in beaten))
    return ConfidenceInterval(area, max(area - reach, 0), min(area + reach, 1))


def placements(
    positives: np.ndarray, negatives: np.ndarray, shift: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """DeLong's: for each case, the share of the other class that it is rightly ordered with.

    A tie counts as half. `shift` is added to the case's own score alone.
    """

    def share_below(others: np.ndarray, values: np.ndarray) -> np.ndarray:
        ordered = np.sort(others)
        below = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
        return below / (2 * len(ordered))

    beaten = share_below(negatives, positives + shift)
    return beaten, 1 - share_below(positives, negatives + shift)


def natural_threshold(scores: np.ndarray) -> float:
    """Scores above this predict the outcome: a half for probabilities, and else the median."""
    return 0.5 if are_probabilities(scores) else float(np.median(scores))


def are_probabilities(scores: np.ndarray) -> bool:
    return bool(scores.min() >= 0 and scores.max() <= 1)


def brier_score(scores: np.ndarray, positive: np.ndarray) -> float:
    """The mean squared error of probabilities. Other scores have none, and give NaN."""
    return float(np.mean((scores - positive) ** 2)) if are_probabilities(scores) else np.nan
