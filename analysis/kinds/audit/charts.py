from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis.dashboards import palette
from analysis.dashboards.marks import dodge, dots, label_rows, series_style
from analysis.jobs.results import Result

Draw = Callable[[Result, Figure], None]

METRIC_NAMES = {"learned": "Learned", "euclidean": "Euclidean"}
METRIC_STYLES = {
    "learned": {"color": palette.BLUE, "marker": "o"},
    "euclidean": {"color": palette.GREY, "marker": "s"},
}


def consistency(result: Result, figure: Figure) -> None:
    axes, labels = figure.subplots(), result.facts["labels"]
    for index, (metric, rows) in enumerate(
        result.frame("consistency").groupby("metric", sort=False)
    ):
        places = np.arange(len(rows)) + dodge(index, 2)
        label = f"{METRIC_NAMES[metric]} metric"
        dots(axes, rows, "consistency", places, label=label, **METRIC_STYLES[metric])
    axes.axvline(2 / 3, color=palette.GREY, linestyle=":", label="Scores given at random")
    axes.set(xlabel="Consistency, with 95% interval", xlim=(min(axes.get_xlim()[0], 0.65), 1))
    label_rows(axes, list(labels.values()))
    figure.legend(loc="outside upper center", ncols=3)


def by_group(result: Result, figure: Figure) -> None:
    axes, labels = figure.subplots(), result.facts["labels"]
    table = result.frame("by_group").query("metric == 'learned'")
    groups = list(table["group"].unique())
    for index, (scorer, rows) in enumerate(table.groupby("scorer", sort=False)):
        places = rows["group"].map(groups.index) + dodge(index, len(labels))
        style = series_style(index)
        dots(axes, rows, "consistency", places, label=labels[scorer], **style)
    axes.set_xlabel("Consistency under the learned metric, with 95% interval")
    label_rows(axes, groups)
    figure.legend(loc="outside upper center", ncols=3)


def gaps(result: Result, figure: Figure) -> None:
    labels, table = result.facts["labels"], result.frame("gap_by_distance")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (metric, own) in zip(panels, table.groupby("metric", sort=False), strict=True):
        for index, (scorer, rows) in enumerate(own.groupby("scorer", sort=False)):
            middle, style = (rows["from"] + rows["to"]) / 2, series_style(index)
            axes.plot(middle, rows["gap"], label=labels[scorer], markersize=4, **style)
            band = rows["gap_low"], rows["gap_high"]
            axes.fill_between(middle, *band, color=style["color"], alpha=0.2, linewidth=0)
        axes.set(
            title=f"{METRIC_NAMES[metric]} metric", xlabel="Distance, as a percentile of pairs"
        )
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    panels[0].set(ylabel="Gap in the score’s percentile rank", ylim=(0, None))
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    panels[0].locator_params(axis="y", steps=[1, 2, 5, 10])
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)


def by_participant(result: Result, figure: Figure) -> None:
    axes, labels = figure.subplots(), result.facts["labels"]
    table, places = result.frame("by_participant"), list(labels).index
    own: dict[str, Any] = {
        "color": palette.SKY,
        "markersize": 14,
        "label": "One participant’s metric",
    }
    axes.plot(table["consistency"], table["scorer"].map(places), "|", **own)
    panel = result.frame("consistency").query("metric == 'learned'")
    style = {**METRIC_STYLES["learned"], "label": "The panel’s, with 95% interval"}
    dots(axes, panel, "consistency", panel["scorer"].map(places), **style)
    axes.set_xlabel("Consistency")
    label_rows(axes, list(labels.values()))
    figure.legend(loc="outside upper center", ncols=2)


def leaning(result: Result, figure: Figure) -> None:
    axes, table = figure.subplots(), result.frame("leaning").head(15)
    for protected, rows in table.groupby("protected"):
        style: dict[str, Any] = (
            {"color": palette.RED, "hatch": "///"} if protected else {"color": palette.BLUE}
        )
        label = "Protected" if protected else "Not protected"
        axes.barh(rows.index, rows["share"], 0.65, label=label, edgecolor="white", **style)
    axes.set_xlabel("Share of the learned distance")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    label_rows(axes, list(table["label"]))
    figure.legend(loc="outside upper center", ncols=2)
