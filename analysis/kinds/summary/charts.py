from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis.dashboards import palette
from analysis.dashboards.marks import dodge, dots, label_rows, series_style, shortened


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
    by_measure = table.groupby("measure", sort=False)
    panels = figure.subplots(1, len(by_measure), sharey=True, squeeze=False)[0]
    for axes, (measure, rows) in zip(panels, by_measure, strict=True):
        dots(axes, rows, "mean", np.arange(len(rows)), **series_style(0))
        axes.set_xlabel(measures[measure])
        axes.locator_params(axis="x", nbins=4)
        if measure != "rating":
            axes.xaxis.set_major_formatter(PercentFormatter(1))
    label_rows(panels[0], table["group"].unique())


def timing(figure: Figure, table: pd.DataFrame) -> None:
    axes = figure.subplots()
    pages = (table["first_page"] + table["last_page"]) / 2
    quartiles = table["lower_quartile"], table["upper_quartile"]
    axes.fill_between(pages, *quartiles, color=palette.PALE, label="Middle half of judgments")
    axes.plot(pages, table["median"], marker="o", label="Median")
    axes.set(xlabel="Page of the study", ylabel="Seconds on a case", ylim=(0, None))
    figure.legend(loc="outside upper left", ncols=2)
