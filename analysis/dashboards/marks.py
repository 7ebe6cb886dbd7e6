"""Pieces that many charts are drawn from."""

from collections.abc import Iterable, Mapping, Sequence
from textwrap import fill
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from analysis.dashboards import palette

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import Collection
    from matplotlib.figure import Figure


def series_style(index: int) -> dict[str, Any]:
    """A colour with a marker of its own, so that series differ in grey print too."""
    place = index % len(palette.COLOURS)
    return {"color": palette.COLOURS[place], "marker": palette.MARKERS[place]}


def dots(axes: "Axes", rows: Any, column: str, places: Any, **style: Any) -> None:
    """A dot for each row's value of `column`, with its interval through it."""
    prefix = f"{column}_" if f"{column}_low" in rows else ""
    axes.hlines(places, rows[f"{prefix}low"], rows[f"{prefix}high"], color=style["color"])
    axes.plot(rows[column], places, linestyle="none", **style)


def panels_of_groups(figure: "Figure", table: Any, titles: Mapping[str, str], column: str) -> Any:
    """A panel for each `measure` and in it a row for each `group`, which any panel may lack."""
    groups, by_measure = list(table["group"].unique()), table.groupby("measure", sort=False)
    panels = figure.subplots(1, len(by_measure), sharey=True, squeeze=False)[0]
    for axes, (measure, rows) in zip(panels, by_measure, strict=True):
        dots(axes, rows, column, rows["group"].map(groups.index), **series_style(0))
        axes.set_xlabel(fill(titles[measure], 72 // len(panels)))
        axes.locator_params(axis="x", nbins=4 if len(panels) < 3 else 3)
    label_rows(panels[0], groups)
    return dict(zip(table["measure"].unique(), panels, strict=True))


def name_rows(axes: "Axes", names: Sequence[str], **font: Any) -> None:
    """From the top down."""
    axes.set_yticks(range(len(names)), names, **font)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(False, axis="y")


def label_rows(axes: "Axes", labels: Any) -> None:
    """The same with the names wrapped, and a line to lead the eye from each to its dots."""
    name_rows(axes, [fill(label, 24, max_lines=2) for label in labels])
    axes.grid(True, axis="y")


def case_link(key: str) -> str:
    """From a chart's own address to the case in its result's explorer."""
    return f"../pages/explorer/?{urlencode({'case': key})}"


def link_cases(points: "Collection", keys: Iterable[str]) -> "Collection":
    points.set_urls([case_link(key) for key in keys])
    return points


def shortened(text: str, most: int = 30) -> str:
    """Cut between words, unless that would lose over half of what fits."""
    if len(text) <= most:
        return text
    words = text[:most].rpartition(" ")[0].rstrip(" ,;:")
    return f"{words if len(words) > most / 2 else text[: most - 1]}…"


def dodge(index: int, count: int) -> float:
    """How far to shift one of `count` series that share a row."""
    return (index - (count - 1) / 2) * min(0.22, 0.7 / count)
