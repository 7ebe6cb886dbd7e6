"""The tables of a `moew` result, from what its repeats found."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from analysis.jobs.results import Row
from analysis.kinds.moew.methods import file_of, name_of
from analysis.kinds.training.terms import TERMS
from analysis.trained import TrainedModel
from moew import Comparison, Interval
from moew.comparison import repeat_interval
from moew.objectives.base import Range


def scores(
    comparison: Comparison,
    weightings: list[str],
    recommended: str,
    models: Mapping[str, TrainedModel],
    parameters: Mapping[str, Any],
) -> list[Row]:
    """Each weighting's scores, its gain over uniform weights, and MOEW's `lead` over it."""
    repeats, rows = pd.DataFrame(comparison.rows), []
    for row in comparison.summary():
        if (name := row["weighting"]) not in weightings:
            continue
        own, lead = repeats[repeats["weighting"] == name], comparison.gain(over=name)
        row |= {"held_back": own["held_back"].mean(), "recommended": name == recommended}
        row |= {"gain_p": _p_value(comparison.gain(name))}
        row |= _columns("lead", lead) | {"lead_p": _p_value(lead)}
        row["label"] = name_of(name, models["uniform"].classes)
        row["file"] = file_of(name) if name in models else None
        row["reads_group"] = name in models and models[name].groups is not None
        if (limit := parameters.get("limit")) is not None:
            second = parameters["second"]
            row["limit_met"] = int((TERMS[second].sign * (own[second] - limit) >= 0).sum())
        rows.append(row)
    return rows


def measures(comparison: Comparison, weightings: list[str], keys: list[str]) -> list[Row]:
    return [
        {"measure": key, "weighting": weighting}
        | _columns("test", comparison.score(weighting, key))
        | _columns("change", comparison.gain(weighting, measure=key))
        for key in keys
        for weighting in weightings
    ]


def against_thresholds(comparison: Comparison, keys: list[str]) -> dict[str, list[Row]]:
    """A threshold for each group: its figures, their change from uniform, and MOEW's lead."""
    if (rival := "group_thresholds") not in comparison.weightings:
        return {}
    rows = [
        {"measure": "score" if key == "test" else key}
        | _columns("test", comparison.score(rival, key))
        | _columns("change", comparison.gain(rival, measure=key))
        | {"moew": comparison.score("moew", key).mean}
        | _columns("difference", comparison.gain(over=rival, measure=key))
        for key in ("test", *keys)
    ]
    return {"thresholds": rows}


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


def _p_value(change: Interval) -> float:
    """Under 0.05 just when the interval leaves out zero. One with no width tests nothing."""
    if change.low is None or change.high is None or change.low == change.high:
        return np.nan
    centre, reach = (change.high + change.low) / 2, (change.high - change.low) / 2
    return float(2 * special.ndtr(special.ndtri(0.025) * abs(centre) / reach))


def _between_repeats(values: ArrayLike, ends: Range) -> Interval:
    """These describe searches of this case set, so no other sample of cases is allowed for."""
    known = pd.Series(values).dropna()
    return repeat_interval(known, 0, ends) if len(known) else Interval(np.nan, None, None)


def _columns(name: str, interval: Interval) -> dict[str, Any]:
    return {name: interval.mean, f"{name}_low": interval.low, f"{name}_high": interval.high}
