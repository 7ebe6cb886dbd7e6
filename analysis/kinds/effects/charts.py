from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from analysis.dashboards import palette
from analysis.dashboards.estimates import MOST_DRAWN, Estimates
from analysis.dashboards.marks import dodge, dots, name_rows, series_style, shortened
from analysis.dashboards.phrases import column_titles
from analysis.jobs.results import Result

LINE = 42  # characters of a row's name


def forest(result: Result, figure: Figure) -> None:
    table, axes = result.frame("effects").head(MOST_DRAWN), figure.subplots()
    effect, spread = table["step_effect"], table["step_rater_sd"]
    if spread.notna().any():
        label = "Two participants in three"
        axes.hlines(
            table.index, effect - spread, effect + spread, palette.PALE, label=label, linewidth=9
        )
    Estimates(result.tables["effects"], "step_effect").forest(axes, "")
    _effect_axes(result, axes, table)
    figure.legend(loc="outside upper right", ncols=3)


def interactions(result: Result, between: str, figure: Figure) -> None:
    table = result.frame("interactions").query("between == @between")
    _effect_axes(result, *_in_groups(figure, table, "step_effect"))


def group_means(result: Result, between: str, figure: Figure) -> None:
    table = result.frame("group_means").query("between == @between")
    _mean_axes(result, *_in_groups(figure, table, "mean"))


def _in_groups(figure: Figure, table: pd.DataFrame, column: str) -> tuple[Axes, pd.DataFrame]:
    """Draw a series for each group, and return the axes and a table row for each of their rows."""
    places = table.groupby(["column", "level"], sort=False, dropna=False).ngroup()
    table, axes = table.assign(place=places)[places < MOST_DRAWN], figure.subplots()
    groups = table.groupby("group", sort=False)
    for index, (_, rows) in enumerate(groups):
        dots(axes, rows, column, rows["place"] + dodge(index, len(groups)), **series_style(index))
    # Named outright, since a legend drops a label that starts with an underscore.
    names = [shortened(str(group)) for group, _ in groups]
    figure.legend(axes.lines[: len(names)], names, loc="outside upper right", ncols=3)
    return axes, table.drop_duplicates("place").sort_values("place")


def means(result: Result, figure: Figure) -> None:
    table, axes = result.frame("means").head(MOST_DRAWN), figure.subplots()
    axes.axvline(result.facts["mean"], color=palette.GREY, linestyle=":", label="All judgments")
    dots(axes, table, "mean", table.index, label="Mean, with 95% interval", **series_style(0))
    _mean_axes(result, axes, table)
    figure.legend(loc="outside upper right", ncols=2)


def _mean_axes(result: Result, axes: Axes, rows: pd.DataFrame) -> None:
    _name_levels(result, axes, rows, [f" {shortened(str(one), LINE)}" for one in rows["label"]])
    if yes := result.facts["yes"]:
        axes.set_xlabel(f"Share of answers that were “{shortened(yes)}”")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    else:
        low, high = result.facts["range"]
        is_bounded = None not in (low, high)
        axes.set_xlabel(f"Mean answer, from {low:g} to {high:g}" if is_bounded else "Mean answer")


def _effect_axes(result: Result, axes: Axes, rows: pd.DataFrame) -> None:
    axes.axvline(0, color=palette.INK, linewidth=1)
    changes = (fill(one, LINE, max_lines=2, placeholder="…") for one in rows["change"])
    _name_levels(result, axes, rows, [f"\n{change}" for change in changes])
    if yes := result.facts["yes"]:
        axes.set_xlabel(
            fill(f"Change in the chance of “{shortened(yes)}”, in percentage points", 60)
        )
        axes.xaxis.set_major_formatter(
            FuncFormatter(lambda x, _: f"{100 * x:z.3g}".replace("-", "−"))
        )
    elif ends := result.facts["ends"]:
        axes.set_xlabel(f"Points of the scale, toward “{shortened(ends[1])}”")
    else:
        unit = "its own units" if result.facts["type"] == "number" else "percentage points"
        axes.set_xlabel(f"Change in the answer, in {unit}")


def _name_levels(result: Result, axes: Axes, rows: pd.DataFrame, levels: list[str]) -> None:
    titles = column_titles(result)
    names = [
        f"{shortened(titles[column])}:{level}"
        for column, level in zip(rows["column"], levels, strict=True)
    ]
    if "left_out" in rows:
        names = [
            f"{name} †" if by else name
            for name, by in zip(names, rows["left_out"].notna(), strict=True)
        ]
    name_rows(axes, names, fontsize=9)
    columns = rows["column"].to_numpy()
    for place in np.flatnonzero(columns[1:] != columns[:-1]):
        axes.axhline(place + 0.5, color=palette.PALE, linewidth=0.6)
