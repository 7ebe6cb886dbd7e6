"""Rearranging any chart for a phone, so that no kind of analysis has to draw a second one."""

from itertools import groupby
from math import ceil
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.category import StrCategoryLocator
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, MaxNLocator

# In inches.
WIDTH = 3.8
LINE = 0.17
TALLEST_PLOT = 2.4
# In characters: what fits across the figure, across a plot, and beside one.
ACROSS, UNDER_PLOT, BESIDE_PLOT = 46, 38, 19


def fit_to_phone(figure: Figure) -> None:
    """Put its panels in one column, wrap its words, and make it as tall as that takes."""
    height = _lay_down_colour_bars(figure) + _narrow_legends(figure)
    for text in figure.texts:
        height += _wrap(text, ACROSS if text.get_rotation() == 0 else UNDER_PLOT)
    panels = [axes for axes in figure.axes if axes.get_subplotspec()]
    for _, sharing_a_grid in groupby(panels, Axes.get_gridspec):
        height += _stack(list(sharing_a_grid))
    figure.set_size_inches(WIDTH, height)


def _stack(panels: list[Axes]) -> float:
    """Like each step here, it returns the height that its part needs."""
    grid = panels[0].get_gridspec()
    assert grid, "a panel has one"
    plots = [_plot_height(axes) for axes in panels]
    names = "\n".join(name for axes in panels for name in _names(axes.yaxis))
    room = UNDER_PLOT - max(_widest(names) - 6, 0)
    if len(np.unique(grid.get_width_ratios())) > 1:  # a strip, which belongs beside its plot
        return max(plots) + max(_wrap_labels(axes, room) for axes in panels)
    column = panels[0].figure.add_gridspec(len(panels), height_ratios=plots)
    for place, axes in enumerate(panels):
        axes.set_subplotspec(column[place])
        if grid.ncols > 1:  # so it may have read its scales off a neighbour
            axes.tick_params(labelleft=True, labelbottom=True)
            axes.set_ylabel(axes.get_ylabel() or panels[0].get_ylabel())
    return sum(plots) + sum(_wrap_labels(axes, room) for axes in panels)


def _plot_height(axes: Axes) -> float:
    drawn = axes.bbox.height / axes.figure.dpi
    if not (names := _names(axes.yaxis)):
        return min(drawn, TALLEST_PLOT)
    names = [fill(name, BESIDE_PLOT, max_lines=5, placeholder="…") for name in names]
    axes.set_yticks(axes.get_yticks(), names, fontsize=9)
    return max(0.75 * drawn, len(names) * (0.08 + 0.15 * max(map(_lines, names))))


def _wrap_labels(axes: Axes, room: int) -> float:
    _wrap(axes.yaxis.label, 30)
    height = 0.35 + _wrap(axes.xaxis.label, room) + _thin_ticks(axes, room)
    for side in ("left", "center"):
        if title := axes.get_title(side):
            axes.set_title(title := fill(title, room - 4), loc=side, fontsize=10)
            height += LINE * _lines(title) + 0.1
    return height


def _thin_ticks(axes: Axes, room: int) -> float:
    if isinstance(axes.xaxis.get_major_locator(), MaxNLocator):
        axes.locator_params(axis="x", nbins=4)
    if not (names := _names(axes.xaxis)):
        return 0
    longest = max(map(_widest, names))
    if len(names) * longest <= room:
        return LINE * (max(map(_lines, names)) - 1)
    axes.tick_params(axis="x", labelrotation=90, labelsize=min(9, 4.5 * room / len(names)))
    return 0.07 * longest


def colour_bars(figure: Figure) -> list[Colorbar]:
    shaded = (one for axes in figure.axes for one in (*axes.collections, *axes.images))
    return [one.colorbar for one in shaded if one.colorbar]


def _lay_down_colour_bars(figure: Figure) -> float:
    for bar in (bars := colour_bars(figure)):
        label = fill(bar.long_axis.get_label_text(), UNDER_PLOT)
        scale: dict[str, Any] = {
            "ticks": bar.locator,
            "format": bar.formatter,
            "extend": bar.extend,
        }
        bar.remove()
        panels = [axes for axes in figure.axes if axes.get_subplotspec()]
        figure.colorbar(
            bar.mappable, ax=panels, location="bottom", label=label, pad=0.02, **scale
        ).minorticks_off()
    return 0.7 * len(bars)


def _narrow_legends(figure: Figure) -> float:
    height = 0.0
    for legend in list(figure.legends):
        labels = [fill(text.get_text(), UNDER_PLOT) for text in legend.get_texts()]
        columns = max(ACROSS // (max(map(len, labels), default=0) + 6), 1)
        handles, title = list(filter(None, legend.legend_handles)), legend.get_title().get_text()
        legend.remove()
        figure.legend(
            handles,
            labels,
            title=title,
            loc="outside upper left",
            ncols=columns,
            fontsize=9,
            columnspacing=1,
        )
        height += 0.15 + 0.2 * (ceil(sum(map(_lines, labels)) / columns) + _lines(title))
    return height


def _names(axis: Axis) -> list[str]:
    """The labels of its ticks, if the chart placed those itself."""
    if not isinstance(axis.get_major_locator(), FixedLocator | StrCategoryLocator):
        return []
    return axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))


def _wrap(text: Text, characters: int) -> float:
    text.set_text(fill(text.get_text(), characters))
    return LINE * _lines(text.get_text())


def _lines(text: str) -> int:
    return len(text.splitlines())


def _widest(text: str) -> int:
    return max(map(len, text.split("\n")))
