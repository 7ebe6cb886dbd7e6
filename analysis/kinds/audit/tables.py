"""The rows of an audit's tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.audit.scorers import Scorer
from analysis.kinds.shared.targets import targets_of
from analysis.metric_learning.features import read_levels
from analysis.statistics import consistency as fairness
from analysis.statistics.discrimination import auc_interval, natural_threshold
from analysis.statistics.intervals import proportion_interval
from survey.rules.columns import Column
from survey.rules.refusal import Refusal

PAIRS_SHOWN = 4
PAIRS_SAMPLED = 200_000
DISTANCE_BANDS = (0, 0.01, 0.03, 0.06, 0.1, 0.2, 0.35, 0.5, 0.75, 1)


@dataclass(frozen=True)
class Neighbourhood:
    """The cases that one scorer scores. `rows` are their places in the case set."""

    scorer: str
    rows: np.ndarray
    points: np.ndarray
    scores: np.ndarray
    neighbours: np.ndarray


def consistency(near: Neighbourhood, among: np.ndarray | slice = slice(None)) -> Row:
    found = fairness.consistency_interval(near.scores, near.neighbours, among)
    return {"scorer": near.scorer, "cases": len(near.rows[among]), **found.columns("consistency")}


def by_group(near: Neighbourhood, groups: pd.Series) -> Iterator[Row]:
    own = groups.iloc[near.rows]
    for group, members in own.groupby(own, observed=True).indices.items():
        yield {"group": group, **consistency(near, members)}


def gaps(near: Neighbourhood, seed: int) -> Iterator[Row]:
    """The mean gap in score between random pairs, in bands from the closest to the furthest."""
    random, count = np.random.default_rng(seed), len(near.rows)
    first = random.integers(count, size=min(PAIRS_SAMPLED, count**2))
    second = (first + random.integers(1, count, size=len(first))) % count
    squares = sum((axis[first] - axis[second]) ** 2 for axis in near.points.T)
    order, ranks = np.argsort(squares, kind="stable"), fairness.percentile_ranks(near.scores)
    for start, stop in pairwise(DISTANCE_BANDS):
        band = order[round(start * len(order)) : round(stop * len(order))]
        gap = fairness.mean_gap(ranks, first[band], second[band])
        yield {"scorer": near.scorer, "from": start, "to": stop, **gap.columns("gap")}


def worst_pairs(near: Neighbourhood, keys: pd.Index) -> Iterator[Row]:
    ranks = fairness.percentile_ranks(near.scores)
    for low, high in fairness.worst_pairs(near.points, near.scores, near.neighbours, PAIRS_SHOWN):
        yield {
            "scorer": near.scorer,
            "low_case": keys[near.rows[low]],
            "high_case": keys[near.rows[high]],
            "low_score": near.scores[low],
            "high_score": near.scores[high],
            "gap": ranks[high] - ranks[low],
            "distance": np.linalg.norm(near.points[high] - near.points[low]),
        }


def accuracy(scorers: Sequence[Scorer], cases: pd.DataFrame, outcome: Column | None) -> list[Row]:
    """Nothing without an outcome of two classes. A model is not judged on its training cases."""
    if outcome is None:
        return []
    known = read_levels(cases, outcome.name) != ""
    try:
        y, classes = targets_of(cases[known], outcome)
    except Refusal:
        return []
    if len(classes) != 2:
        return []
    rows = []
    for scorer in scorers:
        fair = (~np.isnan(scorer.scores) & np.logical_not(scorer.trained_on))[known]
        scores, positive = scorer.scores[known][fair], y[fair] == 1
        threshold = natural_threshold(scorer.scores[scorer.rows])
        right = proportion_interval((scores > threshold) == positive)
        rows.append(
            {"scorer": scorer.key, "cases": len(scores), "threshold": threshold}
            | right.columns("accuracy")
            | auc_interval(scores, positive).columns("auc")
        )
    return rows
