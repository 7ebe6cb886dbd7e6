from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.dashboards import palette
from analysis.dashboards.marks import series_style
from analysis.jobs.results import Result
from analysis.kinds.frontier.parameters import HEADLINE_WEIGHT

AXES = {"auc": "AUC on test cases", "accuracy": "Accuracy on test cases"}


def frontier(result: Result, figure: Figure) -> None:
    table = result.frame("frontier")
    swept, fixed = table[table["weight"].notna()], table[table["weight"].isna()]
    panels = figure.subplots(1, 2, sharex=True)
    for axes, measure in zip(panels, AXES, strict=True):
        _points(axes, swept, measure, label="MOEW, by weight", markersize=4, **series_style(0))
        headline = swept[swept["weight"] == HEADLINE_WEIGHT]
        ring = {"markersize": 11, "fillstyle": "none", "color": palette.INK, "zorder": 4}
        axes.plot(
            headline["consistency"], headline[measure], "o", label="The headline model", **ring
        )
        for index, (label, rows) in enumerate(fixed.groupby("label", sort=False), start=1):
            _points(axes, rows, measure, label=label, linestyle="none", **series_style(index))
        axes.set(xlabel="Consistency on test cases", ylabel=AXES[measure])
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)


def _points(axes: Axes, rows: pd.DataFrame, measure: str, **style: Any) -> None:
    x, y, faint = rows["consistency"], rows[measure], {"color": style["color"], "alpha": 0.45}
    axes.hlines(y, rows["consistency_low"], rows["consistency_high"], **faint)
    axes.vlines(x, rows[f"{measure}_low"], rows[f"{measure}_high"], **faint)
    axes.plot(x, y, **style)
