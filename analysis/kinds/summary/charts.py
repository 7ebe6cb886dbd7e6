from collections.abc import Sequence
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from analysis.dashboards import palette
from analysis.dashboards.marks import (
    dodge,
    dots,
    label_rows,
    panels_of_groups,
    series_style,
    shortened,
)
from analysis.kinds.shared.groups import EVERYONE

SCORES = {"brier": "Brier score", "auc": "AUC"}


def distribution(figure: Figure, table: pd.DataFrame, texts: dict[str, str]) -> None:
    questions = table.groupby("question", sort=False)
    heights = questions.size().tolist()
    panels = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (key, rows) in zip(panels, questions, strict=True):
        axes.barh(range(len(rows)), rows["share"], color=palette.BLUE, height=0.7)
        label_rows(axes, [shortened(str(answer)) for answer in rows["answer"]])
        axes.set_title(shortened(texts[str(key)], 70), loc="left", fontsize=10)
    axes.set_xlabel("Share of answers")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))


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
        dots(axes, row, "accuracy", place, **series_style(place))
    axes.plot(individuals, np.full(len(individuals), 0.3), "|", color=palette.BLUE, alpha=0.6)
    label_rows(axes, table["judge"])
    axes.set_xlabel("Decisions that were right, with 95% interval (ticks are single participants)")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def errors_by_group(figure: Figure, table: pd.DataFrame) -> None:
    groups, judges = table["group"].unique(), table["judge"].unique()
    panels = figure.subplots(1, 2, sharey=True)
    for axes, error, name in zip(panels, ("fpr", "fnr"), ("positive", "negative"), strict=True):
        for index, judge in enumerate(judges):
            places = np.arange(len(groups)) + dodge(index, len(judges))
            dots(
                axes,
                table[table["judge"] == judge],
                error,
                places,
                label=judge,
                **series_style(index),
            )
        axes.set(xlabel=f"False {name} rate, with 95% interval", xlim=(-0.02, 1.04))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    label_rows(panels[0], groups)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)


def comparison(figure: Figure, table: pd.DataFrame, measures: dict[str, str]) -> None:
    for measure, axes in panels_of_groups(figure, table, measures, "mean").items():
        if measure != "rating":
            axes.xaxis.set_major_formatter(PercentFormatter(1))


def probabilities(figure: Figure, table: pd.DataFrame) -> None:
    judges, groups = list(table["judge"].unique()), table.groupby("group", sort=False)
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (measure, title) in zip(panels, SCORES.items(), strict=True):
        for index, (_, rows) in enumerate(groups):
            places = rows["judge"].map(judges.index) + dodge(index, len(groups))
            dots(axes, rows, measure, places, **series_style(index))
        axes.set_xlabel(f"{title}, with 95% interval")
    label_rows(panels[0], judges)
    _name_groups(figure, table)


def calibration(figure: Figure, table: pd.DataFrame) -> None:
    judges, groups = table.groupby("judge", sort=False), list(table["group"].unique())
    panels = figure.subplots(1, len(judges), sharey=True, squeeze=False)[0]
    for axes, (judge, own) in zip(panels, judges, strict=True):
        axes.plot([0, 1], [0, 1], "--", color=palette.GREY, linewidth=1)
        for group, rows in _divided(own).groupby("group", sort=False):
            _line(axes, rows, rows["predicted"], "observed", groups.index(group))
        axes.set(title=shortened(str(judge)), xlabel="Chance given", aspect="equal")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
    panels[0].set_ylabel("Came about, with 95% interval")
    _name_groups(figure, _divided(table), groups)


def learning(figure: Figure, table: pd.DataFrame) -> None:
    groups, width = list(table["group"].unique()), table["last_case"].iloc[0]
    for axes, (measure, title) in zip(figure.subplots(1, 2), SCORES.items(), strict=True):
        drawn = _divided(table).groupby("group", sort=False)
        for index, (group, rows) in enumerate(drawn):
            middle = (rows["first_case"] + rows["last_case"]) / 2
            places = middle + dodge(index, len(drawn)) * width / 2
            _line(axes, rows, places, measure, groups.index(group))
        axes.set(xlabel="Case, in each person’s order", ylabel=f"{title}, with 95% interval")
        axes.locator_params(axis="x", integer=True)
    _name_groups(figure, _divided(table), groups)


def group_name(group: str) -> str:
    return "Everyone" if group == EVERYONE else group


def _divided(table: pd.DataFrame) -> pd.DataFrame:
    """The groups' rows or, if there are none, everyone's."""
    groups = table[table["group"] != EVERYONE]
    return table if groups.empty else groups


def _line(axes: Axes, rows: pd.DataFrame, places: pd.Series, column: str, series: int) -> None:
    style = series_style(series)
    axes.vlines(places, rows[f"{column}_low"], rows[f"{column}_high"], style["color"], alpha=0.6)
    axes.plot(places, rows[column], markersize=4, **style)


def _name_groups(figure: Figure, table: pd.DataFrame, groups: Sequence[str] = ()) -> None:
    """`groups` gives each its style, if the table lacks some of them."""
    if len(shown := list(table["group"].unique())) > 1:
        marks = [Line2D([], [], **series_style((groups or shown).index(one))) for one in shown]
        names = [shortened(group_name(one)) for one in shown]
        figure.legend(marks, names, loc="outside upper left", ncols=3)


def timing(figure: Figure, table: pd.DataFrame) -> None:
    axes = figure.subplots()
    pages = (table["first_page"] + table["last_page"]) / 2
    quartiles = table["lower_quartile"], table["upper_quartile"]
    axes.fill_between(pages, *quartiles, color=palette.PALE, label="Middle half of judgments")
    axes.plot(pages, table["median"], marker="o", label="Median")
    axes.set(xlabel="Page of the study", ylabel="Seconds on a case", ylim=(0, None))
    figure.legend(loc="outside upper left", ncols=2)
