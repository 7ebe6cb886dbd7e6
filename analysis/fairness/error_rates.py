"""Whom a score flags wrongly, and whether it means the same for everyone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from analysis.statistics.intervals import ConfidenceInterval, proportion_interval

BANDS = 5
LEAST_SLOPE = 0.01


class Band(NamedTuple):
    least: float
    most: float
    cases: int
    mean_score: float
    outcome_rate: ConfidenceInterval


def decisions(flagged: np.ndarray, positive: np.ndarray) -> dict[str, np.ndarray]:
    """For each rate, a yes or no for each case that it is a share of."""
    return {
        "flagged": flagged,
        "false_positive_rate": flagged[~positive],
        "false_negative_rate": ~flagged[positive],
    }


def calibration(scores: np.ndarray, positive: np.ndarray, members: np.ndarray) -> Iterator[Band]:
    """How often the members have the outcome, in bands of score that are the same for everyone."""
    edges = np.unique(scores)
    if len(edges) > BANDS:
        edges = np.quantile(scores, np.linspace(0, 1, BANDS + 1)[1:], method="inverted_cdf")
    band = edges.searchsorted(scores)
    for number in np.unique(band[members]):
        everyone, own = scores[band == number], members & (band == number)
        rate = proportion_interval(positive[own])
        yield Band(everyone.min(), everyone.max(), own.sum(), scores[own].mean(), rate)


def platt_scaling(log_odds: np.ndarray, positive: np.ndarray) -> tuple[float, float]:
    """The slope and shift that calibrate these log-odds. It never changes the cases' order."""
    # Platt's softened targets keep the slope finite where a few cases are perfectly separated.
    targets = np.where(positive, 1 - 1 / (positive.sum() + 2), 1 / ((~positive).sum() + 2))
    design = np.column_stack([log_odds, np.ones(len(log_odds))])

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        values = design @ parameters
        log_loss = np.mean((1 - targets) * values - log_expit(values))
        return log_loss, (expit(values) - targets) @ design / len(values)

    bounds = [(LEAST_SLOPE, None), (None, None)]
    slope, shift = minimize(loss, [1, 0], jac=True, bounds=bounds, tol=1e-10).x
    return float(slope), float(shift)
