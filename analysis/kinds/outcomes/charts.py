import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis.dashboards.marks import dodge, dots, label_rows, series_style, shortened


def means(
    figure: Figure, table: pd.DataFrame, axis: str, ends: list[float | None], is_share: bool
) -> None:
    """A row for each condition or, if there are options, for each of those."""
    axes, options = figure.subplots(), list(table["option"].unique())
    if len(options) == 1:
        dots(axes, table, "mean", range(len(table)), **series_style(0))
        label_rows(axes, table["label"])
    else:
        conditions = table.groupby("label", sort=False)
        for index, (_, rows) in enumerate(conditions):
            places = rows["option"].map(options.index) + dodge(index, len(conditions))
            dots(axes, rows, "mean", places, **series_style(index))
        label_rows(axes, options)
        if len(conditions) > 1:
            names = [shortened(label) for label in table["label"].unique()]
            figure.legend(axes.lines, names, loc="outside upper left", ncols=3)
    axes.set_xlabel(f"{axis}, with 95% interval")
    low, high = ends
    if low is not None and high is not None and low < high:
        margin = 0.03 * (high - low)
        axes.set_xlim(
            min(low, table["mean"].min()) - margin, max(high, table["mean"].max()) + margin
        )
    if is_share:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
