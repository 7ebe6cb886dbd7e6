from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from analysis.dashboards import palette
from analysis.dashboards.marks import dodge, dots, label_rows, series_style, shortened
from analysis.dashboards.phrases import column_titles
from analysis.jobs.results import Result
from analysis.kinds.frontier import wording
from analysis.kinds.frontier.parameters import PLAIN

# A method has a marker and a kind of model has a colour, so neither needs a label on the plot.
METHODS = {
    "plain": ("Plain", "o"),
    "without_protected": ("Without protected", "s"),
    "penalty": ("Penalty", "^"),
    "moew": ("MOEW", "v"),
    "smoothed": ("Smoothed", "D"),
    "score": ("As given", "X"),
}
MODELS: dict[str, dict[str, Any]] = {
    "logistic": {"color": palette.BLUE},
    "trees": {"color": palette.RED, "markerfacecolor": "white"},
    "score": {"color": palette.GREY, "markerfacecolor": palette.PALE},
}
RING: dict[str, Any] = {"marker": "o", "markersize": 14, "fillstyle": "none", "color": palette.INK}


def frontier(result: Result, figure: Figure) -> None:
    table, chosen = result.frame("frontier"), wording.headline_of(result)["point"]
    # The models worth choosing between crowd into one corner, so it gets a panel of its own.
    is_close = (table["consistency_change"] >= 0) | (table["point"] == chosen)
    panels = figure.subplots(1, 2)
    views = {"All": table, "At least as consistent as plain logistic": table[is_close]}
    for axes, (name, shown) in zip(panels, views.items(), strict=True):
        axes.axhline(0, color=palette.GREY, linewidth=0.8)
        axes.axvline(0, color=palette.GREY, linewidth=0.8)
        for (model, method), rows in shown.groupby(["model", "method"], sort=False):
            line = "-" if method in ("penalty", "moew") else "none"
            _crosses(axes, rows, marker=METHODS[method][1], linestyle=line, **MODELS[model])
        ringed = shown[shown["point"] == chosen]
        axes.plot(ringed["consistency_change"], ringed["auc_change"], **RING)
        axes.set(title=name, xlabel="Change in consistency")
        axes.locator_params(axis="x", nbins=4)
    panels[0].set_ylabel("Change in AUC from plain logistic")
    figure.legend(handles=_key(table), loc="outside upper center", ncols=5, columnspacing=1)


def headline(result: Result, figure: Figure) -> None:
    table, chosen = result.frame("error_rates"), wording.headline_of(result)["point"]
    styles = {
        PLAIN: {"color": palette.GREY, "marker": "s"},
        chosen: {"color": palette.BLUE, "marker": "o"},
    }
    panels = figure.subplots(1, 3, sharex=True, sharey=True)
    for axes, rate in zip(panels, ("flagged", *wording.ERROR_RATES), strict=True):
        for index, (point, style) in enumerate(styles.items()):
            rows = table[table["point"] == point]
            places = np.arange(len(rows)) + dodge(index, len(styles))
            dots(axes, rows, rate, places, label=rows["label"].iloc[0], **style)
        axes.set_xlabel(wording.MEASURE_NAMES[rate])
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    groups = zip(rows["column"], rows["group"], strict=True)
    label_rows(panels[0], [wording.group_name(result, *group) for group in groups])
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)


def calibration(result: Result, figure: Figure) -> None:
    """A row of panels for each protected column, and in it one for each model."""
    table, titles = result.frame("calibration"), column_titles(result)
    columns = table["column"].unique()
    parts = figure.subfigures(len(columns), squeeze=False)[:, 0]
    for part, (column, shown) in zip(parts, table.groupby("column", sort=False), strict=True):
        panels = part.subplots(
            1, shown["point"].nunique(), sharex=True, sharey=True, squeeze=False
        )[0]
        for axes, (label, own) in zip(panels, shown.groupby("label", sort=False), strict=True):
            axes.axline((0, 0), slope=1, color=palette.GREY, linestyle=":")
            for index, (group, rows) in enumerate(own.groupby("group", sort=False)):
                rows, style = rows.sort_values("band"), series_style(index)
                score, ends = (
                    rows["mean_score"],
                    (rows["outcome_rate_low"], rows["outcome_rate_high"]),
                )
                axes.vlines(score, *ends, color=style["color"], alpha=0.5)
                axes.plot(
                    score,
                    rows["outcome_rate"],
                    markersize=4,
                    label=shortened(str(group), 22),
                    **style,
                )
            axes.set(
                title=shortened(str(label), 40), xlabel="Predicted chance", xlim=(0, 1), ylim=(0, 1)
            )
            axes.xaxis.set_major_formatter(PercentFormatter(1))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        panels[0].set_ylabel("Share with the outcome")
        panels[0].legend(
            title=shortened(titles[column], 22), loc="upper left", fontsize=8, title_fontsize=8
        )


def _crosses(axes: Axes, rows: pd.DataFrame, **style: Any) -> None:
    x, y = rows["consistency_change"], rows["auc_change"]
    faint = {"color": style["color"], "alpha": 0.25, "linewidth": 1}
    axes.hlines(y, rows["consistency_change_low"], rows["consistency_change_high"], **faint)
    axes.vlines(x, rows["auc_change_low"], rows["auc_change_high"], **faint)
    axes.plot(x, y, markersize=5.5, linewidth=1, **style)


def _key(table: pd.DataFrame) -> list[Line2D]:
    scores = table["label"][table["method"] == "score"]
    names = {"logistic": "Logistic", "trees": "Boosted trees", "score": "Score columns"}
    if len(scores) == 1:
        names["score"] = shortened(scores.iloc[0], 20)
    styles = [
        *(
            {"label": names[model], "marker": "h", **MODELS[model]}
            for model in table["model"].unique()
        ),
        {"label": "Chosen", **RING, "markersize": 10},
        *(
            {"label": label, "marker": marker, "color": palette.INK}
            for method, (label, marker) in METHODS.items()
            if method in set(table["method"])
        ),
    ]
    return [Line2D([], [], linestyle="none", **style) for style in styles]
