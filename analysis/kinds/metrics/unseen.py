"""How well texts and pictures predict the mean ratings of cases that were held out whole."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsRegressor

from analysis.jobs.results import Row
from analysis.kinds.shared.panel import Panel
from analysis.statistics.intervals import t_interval

NEIGHBOURS = 20
FEWEST_TESTED = 5


def correlations(
    panel: Panel, train: np.ndarray, predicted: np.ndarray, pretrained: np.ndarray
) -> dict[str, float]:
    """In one split: of the panel's model, and of the nearest training cases as embedded."""
    means = panel.mean_ratings
    if (~train).sum() < FEWEST_TESTED:
        return {}
    nearest = KNeighborsRegressor(min(NEIGHBOURS, train.sum() // 5 + 1), algorithm="brute")
    guesses = {
        "pooled": predicted[~train],
        "pretrained": nearest.fit(pretrained[train], means[train]).predict(pretrained[~train]),
    }
    truth = means[~train]
    return {
        learner: np.corrcoef(own, truth)[0, 1] if np.ptp(own) * np.ptp(truth) > 1e-12 else 0.0
        for learner, own in guesses.items()
    }


def unseen_table(panel: Panel, by_split: Sequence[dict[str, float]]) -> list[Row]:
    """The splits share their cases, so an interval is Fisher's for all the judged ones.

    It adds the variance of the mean over splits.
    """
    rows: list[Row] = []
    for learner, own in pd.DataFrame(by_split).items():
        z, spare = np.arctanh(own.clip(-0.999, 0.999)), len(panel.cases) - 3
        variance = 1 / spare + (z.var() if len(z) > 1 else 1 / spare) / len(z)
        _, low, high = np.tanh(
            t_interval(np.arctanh(own.mean().clip(-0.999, 0.999)), variance, spare)
        )
        rows.append({"learner": learner, "correlation": own.mean(), "low": low, "high": high})
    if rows and not np.isnan(ceiling := _ceiling(panel)):
        rows.append({"learner": "ceiling", "correlation": ceiling, "low": None, "high": None})
    return rows


def _ceiling(panel: Panel) -> float:
    """The correlation of the cases' true means with those of the few who rated each."""
    counts, means = np.bincount(panel.case), panel.mean_ratings
    if not (spare := len(panel.rating) - len(means)) or not np.ptp(means):
        return np.nan
    within = np.square(panel.rating - means[panel.case]).sum() / spare
    return float(np.sqrt(max(1 - np.mean(within / counts) / means.var(ddof=1), 0)))
