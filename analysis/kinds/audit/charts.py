from collections.abc import Callable
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis.dashboards import palette
from analysis.dashboards.estimates import MOST_DRAWN
from analysis.dashboards.marks import dodge, dots, label_rows, series_style, shortened
from analysis.jobs.results import Result
from analysis.kinds.audit.wording import gaps_of, title

Draw = Callable[[Result, Figure], None]

METRIC_NAMES = {"learned": "Learned", "euclidean": "Euclidean"}
METRIC_STYLES = {
    "learned": {"color": palette.BLUE, "marker": "o"},
    "euclidean": {"color": palette.GREY, "marker": "s"},
}
AXIS = "Consistency beyond chance"
RATE_NAMES = {
    "false_positive_rate": "False positive rate",
    "false_negative_rate": "False negative rate",
}


def calibrated_scorers(result: Result) -> list[str]:
    rows = result.tables["calibration"]
    return list(dict.fromkeys(row["scorer"] for row in rows if row["column"] == rows[0]["column"]))


def matched_gaps(result: Result, figure: Figure) -> None:
    axes, gaps = figure.subplots(), gaps_of(result)
    gaps.forest(axes, "Percentile points above like cases")
    raw = [row["raw_gap"] for row in gaps.rows[:MOST_DRAWN]]
    axes.plot(raw, range(len(raw)), "x", color=palette.GREY, label="Without matching")
    axes.xaxis.set_major_formatter(lambda gap, _: f"{100 * gap:z.3g}".replace("-", "−"))
    figure.legend(loc="outside upper right", ncols=3)


def error_rates(result: Result, figure: Figure) -> None:
    labels, table = result.facts["labels"], result.frame("error_rates")
    places, groups = pd.MultiIndex.from_frame(table[["column", "group"]]).factorize()
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, (rate, name) in zip(panels, RATE_NAMES.items(), strict=True):
        for index, scorer in enumerate(labels):
            if (own := (table["scorer"] == scorer).to_numpy()).any():
                shifted, style = places[own] + dodge(index, len(labels)), series_style(index)
                dots(axes, table[own], rate, shifted, label=labels[scorer], **style)
        axes.set_xlabel(f"{name}, with 95% interval")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    label_rows(panels[0], [f"{title(result, column)}: {group}" for column, group in groups])
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)


def calibration(result: Result, figure: Figure) -> None:
    labels, table = result.facts["labels"], result.frame("calibration")
    table, scorers = table[table["column"] == table["column"].iloc[0]], calibrated_scorers(result)
    shape, groups = ((len(scorers) + 1) // 2, min(len(scorers), 2)), list(table["group"].unique())
    lines = {}
    for place, scorer in enumerate(scorers, start=1):
        axes, own = figure.add_subplot(*shape, place), table[table["scorer"] == scorer]
        for group, rows in own.groupby("group", sort=False):
            score, style = rows["mean_score"], series_style(groups.index(group))
            ends = rows["outcome_rate_low"], rows["outcome_rate_high"]
            axes.vlines(score, *ends, color=style["color"], alpha=0.5)
            (lines[str(group)],) = axes.plot(score, rows["outcome_rate"], markersize=4, **style)
        if own["from"].min() >= 0 and own["to"].max() <= 1:
            axes.plot([0, 1], [0, 1], color=palette.GREY, linestyle=":")
        axes.set(xlabel=shortened(labels[scorer], 45), ylabel="Share with the outcome", ylim=(0, 1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=4)


def consistency(result: Result, figure: Figure) -> None:
    axes, labels = figure.subplots(), result.facts["labels"]
    for index, (metric, rows) in enumerate(
        result.frame("consistency").groupby("metric", sort=False)
    ):
        places = rows["scorer"].map(list(labels).index) + dodge(index, 2)
        label = f"{METRIC_NAMES[metric]} metric"
        dots(axes, rows, "beyond_chance", places, label=label, **METRIC_STYLES[metric])
    axes.axvline(0, color=palette.GREY, linestyle=":", label="Scores given at random")
    axes.set_xlabel(f"{AXIS}, with 95% interval")
    axes.set_xlim(min(axes.get_xlim()[0], -0.02), 1.01)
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
    axes.plot(table["beyond_chance"], table["scorer"].map(places), "|", **own)
    panel = result.frame("consistency").query("metric == 'learned'")
    style = {**METRIC_STYLES["learned"], "label": "The panel’s, with 95% interval"}
    dots(axes, panel, "beyond_chance", panel["scorer"].map(places), **style)
    axes.set_xlabel(AXIS)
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
