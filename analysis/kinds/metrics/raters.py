"""Whether consistent raters are easier to learn from."""

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.shared.panel import Panel
from analysis.snapshots.answers import Answers
from analysis.statistics.agreement import neighbour_consistency, paired_consistency
from analysis.statistics.intervals import rank_correlation


def consistencies(answers: Answers, panel: Panel, X: np.ndarray) -> tuple[str, pd.Series]:
    """The measure used, and each participant's value.

    It is "repeats" if most participants rated enough cases twice, and otherwise "neighbours".
    """
    first, second = (answers.numbers(answers.instrument.measure, showing=n) for n in (1, 2))
    variances = first.groupby("participant")["value"].var()
    twice = first.merge(second, on=["participant", "case"])
    repeats = {
        key: paired_consistency(
            own["value_x"].to_numpy(), own["value_y"].to_numpy(), variance=variances[key]
        )
        for key, own in twice.groupby("participant")
    }
    if pd.Series(repeats, dtype=float).count() > len(panel.participants) / 2:
        return "repeats", pd.Series(repeats)
    rows = map(panel.rows_of, range(len(panel.participants)))
    values = [neighbour_consistency(X[panel.case[own]], panel.rating[own]) for own in rows]
    return "neighbours", pd.Series(values, panel.participants)


def learnability(consistency: pd.Series, losses: pd.DataFrame) -> list[Row]:
    """For each learner, the rank correlation of participants' consistency and symmetric loss."""
    rows = []
    for learner, loss in losses.items():
        rho, low, high = rank_correlation(consistency, loss)
        rows.append({"learner": learner, "correlation": rho, "low": low, "high": high})
    return rows
