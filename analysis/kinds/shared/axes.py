"""The main axes of what a metric reads in a text or picture, by example. For runners only."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.jobs.work import Work
from analysis.metric_learning import Metric
from analysis.metric_learning.reduction import has_value
from analysis.metric_learning.words import word_correlations

MOST_AXES = 3
LEAST_SHARE = 0.1  # of the column's variance under the metric
CASES_AT_AN_END, WORDS_AT_AN_END = 4, 10


def axis_tables(
    work: Work,
    metric: Metric,
    cases: pd.DataFrame,
    clear: Collection[str],
    ratings: np.ndarray | None = None,
) -> dict[str, list[Row]]:
    """For each clear text or picture. An axis rises with the cases' `ratings`, if there are any."""
    ends: list[Row] = []
    words: list[Row] = []
    for column in (name for name in metric.embeddings if name in clear):
        known = has_value(cases, column)
        own, alone = cases[known], metric.without(*{*metric.columns} - {column})
        for number, (share, places) in enumerate(_axes(alone.transform(own)), start=1):
            if places @ (places**2 if ratings is None else ratings[known]) < 0:
                places = -places
            axis = {"column": column, "axis": number, "share": share}
            # Cases that share a text or picture would show it twice.
            order = pd.Series(places, own.index)[~own[column].duplicated()].sort_values()
            ends += [axis | row for row in _ends(order, "case", "place", CASES_AT_AN_END)]
            if work.columns[column].type == "text":
                found = word_correlations(list(map(str, own[column])), places)
                words += [
                    axis | row for row in _ends(found, "word", "correlation", WORDS_AT_AN_END)
                ]
    return {"axis_ends": ends, "axis_words": words} if metric.embeddings else {}


def _axes(points: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
    """Each one's share of the variance, and the cases' places on it in standard deviations."""
    places, spreads, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    shares = spreads**2 / (spreads @ spreads or 1)
    for axis, share in enumerate(shares[:MOST_AXES]):
        if share >= LEAST_SHARE or (axis == 0 and share > 0):
            yield float(share), places[:, axis] * np.sqrt(len(points))


def _ends(ordered: pd.Series, label: str, value: str, most: int) -> Iterator[Row]:
    """The lowest below 0 and the highest above it, each with the most extreme first."""
    for end, own in {"low": ordered[ordered < 0], "high": ordered[ordered > 0][::-1]}.items():
        yield from ({"end": end, label: key, value: one} for key, one in own[:most].items())
