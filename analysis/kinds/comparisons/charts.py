"""The charts of a `comparisons` result."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis.dashboards import palette
from analysis.dashboards.marks import dodge, dots, label_rows, link_cases, series_style, shortened
from analysis.dashboards.phrases import column_titles
from analysis.dashboards.pictures import picture_cases, pictured_column
from analysis.groups import Groups
from analysis.jobs.results import Result
from analysis.kinds.comparisons.wording import LEARNERS
from analysis.learners import LEARNERS as FROM_RATINGS
from analysis.learners import PRETRAINED, PRETRAINED_COLOUR, RATER_MODEL

MOST_COLUMNS = 15
MOST_NAMED_CASES = 40
STYLES: dict[str, dict[str, Any]] = {
    "metric": {"color": palette.BLUE, "marker": "o"},
    "embedding": {"color": palette.PURPLE, "marker": "D"},
    "euclidean": {"color": FROM_RATINGS["euclidean"].colour, "marker": "s"},
    "ratings": {"color": FROM_RATINGS[RATER_MODEL].colour, "marker": "^"},
    PRETRAINED: {"color": PRETRAINED_COLOUR, "marker": "v"},
}
PREDICTED = "Held-out answers predicted"


def accuracy(result: Result, figure: Figure) -> None:
    table, axes = _with_ends(result, "accuracy", "accuracy"), figure.subplots()
    for place, learner in enumerate(table["learner"]):
        dots(axes, table.iloc[[place]], "accuracy", [place], **STYLES[learner])
    label_rows(axes, [LEARNERS[learner] for learner in table["learner"]])
    _bounds(result, figure, axes.axvline, axes.axvspan)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_xlabel(f"{PREDICTED}, with 95% interval")


def importance(result: Result, figure: Figure) -> None:
    table, axes = _with_ends(result, "importance", "share").head(MOST_COLUMNS), figure.subplots()
    titles, series = column_titles(result), 1 + ("ratings_share" in table)
    places = table.index + dodge(0, series)
    dots(axes, table, "share", places, label="From comparisons", **STYLES["metric"])
    if series > 1:
        places, style = table.index + dodge(1, series), STYLES["ratings"]
        axes.plot(table["ratings_share"], places, linestyle="none", label="From ratings", **style)
        figure.legend(loc="outside upper center", ncols=2)
    names = zip(map(titles.get, table["column"]), table["clear"], strict=True)
    label_rows(axes, [name if is_clear else f"{name} (not clear)" for name, is_clear in names])
    axes.set_xlim(left=-0.005)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    has_intervals = table["share_low"].notna().any()
    axes.set_xlabel(f"Share of the metric{', with 95% interval' if has_intervals else ''}")


def learning_curve(result: Result, figure: Figure) -> None:
    table, axes = result.frame("learning_curve"), figure.subplots()
    style = STYLES[result.facts["learner"]]
    axes.vlines(table["answers"], table["low"], table["high"], color=style["color"])
    axes.plot(table["answers"], table["accuracy"], **style)
    _bounds(result, figure, axes.axhline, axes.axhspan)
    axes.set_xscale("log")
    axes.set_xticks(table["answers"], [f"{count:,}" for count in table["answers"]])
    axes.minorticks_off()
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(xlabel="Answers learned from", ylabel=f"{PREDICTED},\nwith 95% interval")


def case_map(result: Result, figure: Figure) -> None:
    table, axes = result.frame("map"), figure.subplots()
    size = np.clip(6000 / len(table), 6, 36)
    if "value" in table:
        _shaded(result, figure, axes, table, size)
    else:
        _cases(axes, table, size, **STYLES["embedding"])
    if column := pictured_column(result):
        picture_cases(axes, result.job.case_set, column, table)
    elif len(table) <= MOST_NAMED_CASES:
        for case, x, y in table[["case", "x", "y"]].to_numpy():
            axes.annotate(shortened(case, 14), (x, y), (4, 3), textcoords="offset points", size=8)
    first, second = result.facts["map_shares"]
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_xlabel(f"Main direction, {first:.0%} of the variance")
    axes.set_ylabel(f"Second direction, {second:.0%}")


def _shaded(result: Result, figure: Figure, axes: Axes, table: pd.DataFrame, size: float) -> None:
    """The cases, marked by the column that matters most."""
    title = shortened(column_titles(result)[result.tables["importance"][0]["column"]])
    known = table["value"].notna()
    _cases(axes, table[~known], size, color=palette.PALE)
    if pd.api.types.is_numeric_dtype(table["value"]):
        points = _cases(axes, table[known], size, c=table["value"][known], edgecolors=palette.INK)
        points.set_linewidth(0.3)
        figure.colorbar(points, label=title)
        return
    values = table["value"]
    groups = table.groupby(Groups.of(values, is_number=False).place(values), observed=True)
    marks = [
        _cases(axes, own, size, **series_style(index)) for index, (_, own) in enumerate(groups)
    ]
    names = [shortened(str(name), 20) for name, _ in groups]
    figure.legend(marks, names, title=title, loc="outside right center")


def _cases(axes: Axes, rows: pd.DataFrame, size: float, **style: Any) -> Collection:
    return link_cases(axes.scatter(rows["x"], rows["y"], size, **style), rows["case"])


def _bounds(result: Result, figure: Figure, line: Callable, band: Callable) -> None:
    line(result.facts["guessing"], color=palette.GREY, linestyle=":", label="Guessing")
    if ceiling := result.facts["ceiling"]:
        line(ceiling["ceiling"], color=palette.RED, linestyle="--", label="Ceiling")
        label = "The ceiling’s 95% interval"
        band(ceiling["low"], ceiling["high"], color=palette.RED, alpha=0.1, lw=0, label=label)
    figure.legend(loc="outside upper center", ncols=3)


def _with_ends(result: Result, table: str, column: str) -> pd.DataFrame:
    return result.frame(table).rename(columns={end: f"{column}_{end}" for end in ("low", "high")})
