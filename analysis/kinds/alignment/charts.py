from collections.abc import Sequence
from textwrap import fill
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from analysis.dashboards import palette
from analysis.dashboards.estimates import MOST_DRAWN
from analysis.dashboards.marks import dodge, dots, label_rows, name_rows, series_style, shortened
from analysis.dashboards.phrases import column_titles
from analysis.jobs.results import Result
from analysis.kinds.alignment.wording import unit_of
from analysis.kinds.shared.language_models import marked

PEOPLE: dict[str, Any] = {"color": palette.INK, "marker": "*", "markersize": 9}


def agreement(result: Result, figure: Figure) -> None:
    table, axes = result.frame("agreement"), figure.subplots()
    dots(axes, table, "agreement", table.index - 0.12, label="Language model", **series_style(0))
    if table["person"].notna().any():
        dots(axes, table, "person", table.index + 0.12, label="One person", **PEOPLE)
    axes.axvline(0, color=palette.INK, linewidth=1)
    axes.set_xlim(right=1.02)
    axes.set_xlabel("Agreement with a person, where 0 is chance, with 95% interval")
    label_rows(axes, table["model"])
    figure.legend(loc="outside upper right", ncols=2)


def effects(result: Result, figure: Figure) -> None:
    """Each model has people's effect among the same cases, and the first of those is drawn."""
    table = result.frame("effects")
    places = table.groupby(["column", "level"], sort=False, dropna=False).ngroup()
    table = table.assign(place=places)[places < MOST_DRAWN]
    for column in table.filter(regex="^(people|estimate)"):
        table[column] *= table["step"]
    own, gaps = figure.subplots(1, 2, sharey=True)
    rows, models = table.drop_duplicates("place").sort_values("place"), table.groupby("model")
    dots(own, rows, "people", rows["place"] + dodge(0, len(models) + 1), **PEOPLE)
    for index, (_, its) in enumerate(models):
        style, heights = series_style(index), its["place"] + dodge(index + 1, len(models) + 1)
        dots(own, its, "estimate", heights, **style)
        dots(gaps, its, "step_gap", heights, markerfacecolor="white", **style)
        gaps.plot(its["step_gap"][its["clear"]], heights[its["clear"]], linestyle="none", **style)
    _legend(figure, own.lines, [name for name, _ in models])
    titles = column_titles(result)
    names = [
        f"{shortened(titles[column])}:\n{shortened(change, 36)}"
        for column, change in zip(rows["column"], rows["change"], strict=True)
    ]
    name_rows(own, names, fontsize=9)
    own.set_xlabel(fill(unit_of(result), 28))
    gaps.set_xlabel(fill("Model minus people. A filled mark is a clear difference", 28))
    for axes in (own, gaps):
        axes.axvline(0, color=palette.INK, linewidth=1)
        axes.locator_params(axis="x", nbins=4)
        for place in range(1, len(rows)):
            axes.axhline(place - 0.5, color=palette.PALE, linewidth=0.6)
        axes.grid(False, axis="y")


def shares(result: Result, figure: Figure) -> None:
    table, axes = result.frame("shares"), figure.subplots()
    people = table.groupby("column")["people"].first().nlargest(MOST_DRAWN)
    places, models = pd.Series(range(len(people)), people.index), table.groupby("model")
    axes.plot(100 * people, places + dodge(0, len(models) + 1), linestyle="none", **PEOPLE)
    for index, (_, its) in enumerate(models):
        heights = its["column"].map(places) + dodge(index + 1, len(models) + 1)
        axes.plot(100 * its["share"], heights, linestyle="none", **series_style(index))
    _legend(figure, axes.lines, [name for name, _ in models])
    label_rows(axes, map(column_titles(result).__getitem__, people.index))
    axes.set_xlabel("Share of the metric (%)")


def _legend(figure: Figure, lines: Sequence[Artist], models: Sequence[object]) -> None:
    names = ["People", *(marked(shortened(str(name), 24)) for name in models)]
    figure.legend(lines[: len(names)], names, loc="outside upper right", ncols=2)
