"""Which training cases gained or lost weight."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.training.problem import Problem
from analysis.metric_learning.features import Feature
from moew.scaling import standardize

MOST_POINTS = 1_500


def cell_weights(problem: Problem, weights: np.ndarray) -> list[Row]:
    """The mean weight of each outcome in each group."""
    groups = problem.train.side.get("groups", "All cases")
    cells = _outcomes(problem).assign(group=groups, weight=weights)
    by_cell = cells.groupby(["order", "outcome", "group"])["weight"]
    return by_cell.agg(cases="size", weight="mean").reset_index().to_dict("records")


def weight_map(problem: Problem, weights: np.ndarray) -> dict[str, Any]:
    """A sample of the cases, placed by the two columns that say most about their weight."""
    X, outcomes = problem.train.X, _outcomes(problem)
    logs = np.log(np.maximum(weights, 1e-3))
    relevance = sum(
        np.abs(standardize(X[rows]).T @ (logs[rows] - logs[rows].mean()))
        for rows in outcomes.groupby("order").indices.values()
    )
    by_column: dict[str, int] = {}
    for index in np.argsort(-np.round(relevance, 6), kind="stable"):
        by_column.setdefault(problem.features[index].column, int(index))
    rng = np.random.default_rng(problem.work.seed("weight map"))
    rows = rng.permutation(len(X))[:MOST_POINTS]
    return {
        "axes": [
            _axis(problem, problem.features[index], X[rows, index])
            for index in list(by_column.values())[:2]
        ],
        "panels": outcomes.sort_values("order")["outcome"].unique().tolist(),
        "outcomes": outcomes["outcome"].iloc[rows].tolist(),
        "weights": weights[rows].round(3),
    }


def _outcomes(problem: Problem) -> pd.DataFrame:
    """Each training case's class, or the quarter that its quantity is in, and their order."""
    if problem.classes:
        names = ["No", "Yes"] if problem.classes == ["0", "1"] else problem.classes
        return pd.DataFrame({"outcome": np.array(names)[problem.train.y], "order": problem.train.y})
    # Cut on all cases, so that every repeat has the same quarters.
    values = problem.cases[problem.parameters["outcome"]].reset_index(drop=True)
    bands = _quarters(values.to_numpy())
    frame = pd.DataFrame({"outcome": bands, "order": values.groupby(bands).transform("min")})
    return frame.iloc[problem.train.side["row"]].reset_index(drop=True)


def _quarters(values: np.ndarray) -> np.ndarray:
    """Each number's band, named by its ends. Tied values may leave fewer than four."""
    bands = pd.qcut(values, 4, duplicates="drop", labels=False)
    ends = pd.Series(values).groupby(bands).agg(["min", "max"])
    names = {band: f"{low:.4g} to {high:.4g}" for band, low, high in ends.itertuples()}
    return pd.Series(bands).map(names).fillna("").to_numpy(str)


def _axis(problem: Problem, feature: Feature, standardized: np.ndarray) -> dict[str, Any]:
    title = problem.work.columns[feature.column].title
    label = {
        "number": title,
        "log1p": f"{title}, as log(1 + x)",
        "level": f"{title}: {', '.join(feature.levels)}",
        "other": f"{title}: other",
    }[feature.value]
    values = standardized * feature.scale + feature.mean
    is_flag = feature.value in ("level", "other")
    return {"label": label, "is_flag": is_flag, "values": values.round(6)}
