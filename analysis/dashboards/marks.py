"""Pieces that many charts are drawn from."""

from textwrap import fill
from typing import Any

from matplotlib.axes import Axes

from analysis.dashboards import palette


def series_style(index: int) -> dict[str, Any]:
    """A colour with a marker of its own, so that series differ in grey print too."""
    place = index % len(palette.COLOURS)
    return {"color": palette.COLOURS[place], "marker": palette.MARKERS[place]}


def dots(axes: Axes, rows: Any, column: str, places: Any, **style: Any) -> None:
    """A dot for each row's value of `column`, with its interval through it."""
    axes.hlines(places, rows[f"{column}_low"], rows[f"{column}_high"], color=style["color"])
    axes.plot(rows[column], places, linestyle="none", **style)


def label_rows(axes: Axes, labels: Any) -> None:
    """Name the rows, from the top down."""
    axes.set_yticks(range(len(labels)), [fill(label, 24, max_lines=2) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)


def shortened(text: str, most: int = 30) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def dodge(index: int, count: int) -> float:
    """How far to shift one of `count` series that share a row."""
    return (index - (count - 1) / 2) * min(0.22, 0.7 / count)
