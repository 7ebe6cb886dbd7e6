from textwrap import fill

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis.dashboards.layout import Heading
from analysis.dashboards.marks import dodge, dots, label_rows, series_style, shortened


def means(figure: Figure, table: pd.DataFrame, mean: Heading, ends: list[float | None]) -> None:
    """A row for each condition or, if there are options, for each of those."""
    axes, options = figure.subplots(), list(table["option"].unique())
    if len(options) == 1:
        dots(axes, table, "mean", range(len(table)), **series_style(0))
        label_rows(axes, table["label"])
    else:
        conditions = table.groupby("label", sort=False)
        for index, (label, rows) in enumerate(conditions):
            places = rows["option"].map(options.index) + dodge(index, len(conditions))
            dots(axes, rows, "mean", places, label=shortened(str(label)), **series_style(index))
        label_rows(axes, options)
        if len(conditions) > 1:
            figure.legend(loc="outside upper left", ncols=3)
    axes.set_xlabel(fill(f"{mean.label}, with 95% interval", 60))
    low, high = ends
    if low is not None and high is not None and low < high:
        margin = 0.03 * (high - low)
        axes.set_xlim(
            min(low, table["mean"].min()) - margin, max(high, table["mean"].max()) + margin
        )
    if mean.label == "Share":
        axes.xaxis.set_major_formatter(PercentFormatter(1))
