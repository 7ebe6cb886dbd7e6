"""The tables of a `moew` result, from what its repeats found."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from analysis.jobs.results import Row
from moew import Comparison, Interval
from moew.comparison import WEIGHTINGS, repeat_interval
from moew.objectives.base import Range


def measures(comparison: Comparison, keys: list[str]) -> list[Row]:
    return [
        {"measure": key, "weighting": weighting}
        | _columns("test", comparison.score(weighting, key))
        | _columns("change", comparison.gain(weighting, measure=key))
        for key in keys
        for weighting in WEIGHTINGS
    ]


def against_thresholds(comparison: Comparison, rival: list[Row], keys: list[str]) -> list[Row]:
    """The rival's score and measures, their change from uniform, and MOEW's difference from it."""
    both = replace(comparison, rows=comparison.rows + rival)
    return [
        {"measure": "score" if key == "test" else key}
        | _columns("test", both.score("thresholds", key))
        | _columns("change", both.gain("thresholds", measure=key))
        | {"moew": both.score("moew", key).mean}
        | _columns("difference", both.gain("moew", over="thresholds", measure=key))
        | {"p": p_value(both.gain("moew", over="thresholds", measure=key), len(rival))}
        for key in ("test", *keys)
    ]


def best_so_far(histories: list[list[Row]], ends: Range) -> list[Row]:
    """After each batch, the best score yet and the batch's median, over repeats."""
    frames = [pd.DataFrame(history).astype({"score": float}) for history in histories]
    best = pd.concat([frame.groupby("batch")["score"].max() for frame in frames], axis=1)
    best = best.cummax().ffill()
    medians = pd.concat(frames).groupby("batch")["score"].median()
    size = len(histories[0]) // len(best)
    return [
        {"batch": batch + 1, "candidates": (batch + 1) * size, "median": medians[batch]}
        | _columns("best", _between_repeats(scores, ends))
        for batch, scores in enumerate(best.to_numpy())
    ]


def candidates(history: list[Row]) -> list[Row]:
    """One search's candidates, with their places on the plane along which they spread most."""
    alphas = np.array([row["alpha"] for row in history])
    axes = np.linalg.svd(alphas, full_matrices=False)[2][:2]
    places = alphas @ axes.T
    places *= np.where(places.sum(axis=0) < 0, -1, 1)
    places = np.pad(places, [(0, 0), (0, 2 - places.shape[1])])
    return [
        {"batch": row["batch"] + 1, "score": row["score"], "x": x, "y": y}
        | {f"alpha_{index + 1}": value for index, value in enumerate(row["alpha"])}
        for row, (x, y) in zip(history, places, strict=True)
    ]


def mean_weights(repeats: list[list[Row]]) -> list[Row]:
    cells = pd.DataFrame([row for rows in repeats for row in rows])
    return [
        {"group": group, "outcome": outcome, "cases": rows["cases"].mean()}
        | _columns("weight", _between_repeats(rows["weight"], (0, np.inf)))
        for (group, _, outcome), rows in cells.groupby(["group", "order", "outcome"])
    ]


def p_value(change: Interval, repeats: int) -> float:
    """The one that goes with its t interval. A change that never varies tests nothing."""
    if change.low is None or change.high is None or change.low == change.high:
        return np.nan
    # A scale's end may have cut the interval on one side.
    arm = max(change.mean - change.low, change.high - change.mean)
    errors = special.stdtrit(repeats - 1, 0.975) * abs(change.mean) / arm
    return float(2 * special.stdtr(repeats - 1, -errors))


def _between_repeats(values: ArrayLike, ends: Range) -> Interval:
    """These describe searches of this case set, so no other sample of cases is allowed for."""
    known = pd.Series(values).dropna()
    return repeat_interval(known, 0, ends) if len(known) else Interval(np.nan, None, None)


def _columns(name: str, interval: Interval) -> dict[str, Any]:
    return {name: interval.mean, f"{name}_low": interval.low, f"{name}_high": interval.high}
