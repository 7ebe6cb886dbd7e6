import pandas as pd
from matplotlib.figure import Figure

from analysis.dashboards import palette
from analysis.dashboards.marks import dots, label_rows, series_style


def moves(figure: Figure, table: pd.DataFrame, unit: str) -> None:
    axes = figure.subplots()
    gaps = table["gap"]
    axes.plot(gaps, gaps, "--", color=palette.GREY, label="Taking the advice whole")
    axes.axhline(0, color=palette.INK, linewidth=1, label="Ignoring it")
    axes.vlines(gaps, table["move_low"], table["move_high"], color=palette.BLUE)
    axes.plot(gaps, table["move"], "o-", color=palette.BLUE, label="Mean move, with 95% interval")
    axes.set(xlabel=f"Advice minus first answer{unit}", ylabel=f"Final minus first answer{unit}")
    figure.legend(loc="outside upper left", ncols=3)


def scores(figure: Figure, table: pd.DataFrame, titles: dict[str, str]) -> None:
    panels = figure.subplots(1, len(titles), sharey=True, squeeze=False)[0]
    for axes, (measure, title) in zip(panels, titles.items(), strict=True):
        dots(axes, table, measure, table.index, **series_style(0))
        axes.set_xlabel(f"{title}, with 95% interval")
    label_rows(panels[0], table["group"])


def quality(figure: Figure, table: pd.DataFrame, names: dict[str, str]) -> None:
    axes = figure.subplots()
    dots(axes, table, "estimate", table.index, **series_style(0))
    axes.axvline(0, color=palette.INK, linewidth=1)
    label_rows(axes, table["group"].map(names))
    axes.set_xlabel("Plain weight on advice, with 95% interval")
