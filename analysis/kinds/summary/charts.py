from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis.dashboards import palette


def decision_by_rating(figure: Figure, table: pd.DataFrame, yes: str) -> None:
    axes = figure.subplots()
    ratings = table["rating"]
    spread = "Lowest to highest participant"
    axes.vlines(ratings, table["min"], table["max"], color=palette.PALE, linewidth=14, label=spread)
    axes.plot(ratings, table["mean"], marker="o", label="Mean over participants")
    axes.set_xticks(ratings, [fill(label, 12) for label in table["label"]])
    axes.set(xlabel="Rating given", ylabel=f"Decisions that were “{yes}”", ylim=(-0.03, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper left", ncols=2)


def judges(figure: Figure, table: pd.DataFrame, individuals: pd.Series) -> None:
    axes = figure.subplots()
    for place, (_, row) in enumerate(table.iterrows()):
        _interval(axes, row, "accuracy", "low", "high", place, **_style(place))
    axes.plot(individuals, np.full(len(individuals), 0.3), "|", color=palette.BLUE, alpha=0.6)
    _label_rows(axes, table["judge"])
    axes.set_xlabel("Decisions that were right, with 95% interval (ticks are single participants)")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def errors_by_group(figure: Figure, table: pd.DataFrame) -> None:
    groups, judges = table["group"].unique(), table["judge"].unique()
    panels = figure.subplots(1, 2, sharey=True)
    for axes, error, name in zip(panels, ("fpr", "fnr"), ("positive", "negative"), strict=True):
        for index, judge in enumerate(judges):
            places = np.arange(len(groups)) + (index - (len(judges) - 1) / 2) * 0.22
            rows, columns = table[table["judge"] == judge], (error, f"{error}_low", f"{error}_high")
            _interval(axes, rows, *columns, places, label=judge, **_style(index))
        axes.set(xlabel=f"False {name} rate, with 95% interval", xlim=(-0.02, 1.02))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    _label_rows(panels[0], groups)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)


def comparison(figure: Figure, table: pd.DataFrame, measures: dict[str, str]) -> None:
    by_measure = table.groupby("measure", sort=False)
    panels = figure.subplots(1, len(by_measure), sharey=True, squeeze=False)[0]
    for axes, (measure, rows) in zip(panels, by_measure, strict=True):
        _interval(axes, rows, "mean", "low", "high", np.arange(len(rows)), **_style(0))
        axes.set_xlabel(measures[measure])
        axes.locator_params(axis="x", nbins=4)
        if measure != "rating":
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    _label_rows(panels[0], table["group"].unique())


def timing(figure: Figure, table: pd.DataFrame) -> None:
    axes = figure.subplots()
    pages = (table["first_page"] + table["last_page"]) / 2
    quartiles = table["lower_quartile"], table["upper_quartile"]
    axes.fill_between(pages, *quartiles, color=palette.PALE, label="Middle half of judgments")
    axes.plot(pages, table["median"], marker="o", label="Median")
    axes.set(xlabel="Page of the study", ylabel="Seconds on a case", ylim=(0, None))
    figure.legend(loc="outside upper left", ncols=2)


def _style(index: int) -> dict[str, Any]:
    return {"color": palette.COLOURS[index], "marker": palette.MARKERS[index]}


def _interval(
    axes: Axes, rows: Any, value: str, low: str, high: str, places: Any, **style: Any
) -> None:
    axes.hlines(places, rows[low], rows[high], color=style["color"])
    axes.plot(rows[value], places, linestyle="none", **style)


def _label_rows(axes: Axes, labels: Any) -> None:
    axes.set_yticks(range(len(labels)), [fill(label, 22, max_lines=2) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
