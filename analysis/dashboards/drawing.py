"""Turning a chart into a file: whole, with links, or as a thumbnail."""

import io
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text

from analysis.dashboards import palette
from analysis.dashboards.layout import Chart
from analysis.dashboards.phone import colour_bars, fit_to_phone

CONTENT_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf"}
STYLE: dict[Any, Any] = {
    "font.size": 10,
    "text.color": palette.INK,
    "text.parse_math": False,  # a label between dollar signs is still a label
    "axes.axisbelow": True,
    "axes.edgecolor": palette.GREY,
    "axes.grid": True,
    "axes.labelcolor": palette.INK,
    "axes.prop_cycle": cycler(color=palette.COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "grid.color": "#e8eaee",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "svg.hashsalt": "likewise",
}
THUMBNAIL_INCHES = (2.4, 1.5)
# No font has these, and XML forbids most of them.
_UNDRAWABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")

# Matplotlib is not thread-safe, and the web server has threads.
_drawing = threading.Lock()


def draw_chart(chart: Chart, format: str, *, mark: str, is_narrow: bool = False) -> bytes:
    """The chart's file. It bears its job's `mark`, if that says that something is simulated."""
    with drawn(chart) as figure:
        for artist in figure.findobj():  # links would lead nowhere from a file that was saved
            artist.set_url(None)
            if isinstance(artist, Collection):
                artist.set_urls([])
        return _saved(figure, format, mark, is_narrow)


def draw_with_links(chart: Chart, *, mark: str, is_narrow: bool) -> bytes:
    """As SVG for a page to embed, whose links then open in place of that page."""
    with drawn(chart) as figure:
        return _saved(figure, "svg", mark, is_narrow).replace(b'"_blank"', b'"_top"')


def draw_thumbnail(chart: Chart) -> bytes:
    """A PNG of its shapes alone, since no word could be read at that size."""
    with drawn(chart) as figure:
        figure.set_size_inches(THUMBNAIL_INCHES)
        for bar in colour_bars(figure):
            bar.remove()
        figure.legends.clear()
        for words in figure.findobj(lambda artist: isinstance(artist, Text | Legend)):
            words.set(visible=False, in_layout=False)
        for axes in figure.axes:
            axes.set(xticks=[], yticks=[])
            axes.minorticks_off()
        figure.savefig(buffer := io.BytesIO(), format="png", dpi=140)
    return buffer.getvalue()


@contextmanager
def drawn(chart: Chart) -> Iterator[Figure]:
    with _drawing, matplotlib.rc_context(STYLE):
        figure = Figure(figsize=chart.size, layout="constrained")
        chart.draw(figure)
        _blank_undrawable(figure)
        yield figure


def _saved(figure: Figure, format: str, mark: str, is_narrow: bool) -> bytes:
    if is_narrow:
        fit_to_phone(figure)
    if mark:
        figure.text(1, 0, mark, ha="right", va="top", color=palette.RED, fontsize=9)
    undated = {"Date" if format == "svg" else "CreationDate": None}
    figure.savefig(buffer := io.BytesIO(), format=format, metadata=undated, bbox_inches="tight")
    return buffer.getvalue()


def _blank_undrawable(figure: Figure) -> None:
    # A tick's label is written afresh at each drawing, so it must be replaced on its axis.
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        ticks = list(axis.get_majorticklocs())
        labels = axis.get_major_formatter().format_ticks(ticks)
        if any(map(_UNDRAWABLE.search, labels)):
            axis.set_ticks(ticks, [_UNDRAWABLE.sub(" ", label) for label in labels])
    for text in figure.findobj(Text):
        text.set_text(_UNDRAWABLE.sub(" ", text.get_text()))
