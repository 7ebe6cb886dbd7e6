"""Turning a chart into an SVG or PDF file."""

import io
import re
import threading
from textwrap import fill
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from analysis.dashboards import palette
from analysis.dashboards.layout import Chart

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
PHONE_INCHES = 4.2
# No font has these, and XML forbids most of them.
_UNDRAWABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")

# Matplotlib is not thread-safe, and the web server has threads.
_drawing = threading.Lock()


def draw_chart(chart: Chart, format: str, *, mark: str, is_narrow: bool = False) -> bytes:
    """The chart's file. It bears its job's `mark`, if that says that something is simulated."""
    buffer = io.BytesIO()
    with _drawing, matplotlib.rc_context(STYLE):
        figure = Figure(figsize=chart.size, layout="constrained")
        chart.draw(figure)
        _blank_undrawable(figure)
        if is_narrow:
            _fit_to_phone(figure)
        if mark:
            figure.text(1, 0, mark, ha="right", va="top", color=palette.RED, fontsize=9)
        undated = {"Date" if format == "svg" else "CreationDate": None}
        figure.savefig(buffer, format=format, metadata=undated, bbox_inches="tight")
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


def _fit_to_phone(figure: Figure) -> None:
    """Make it narrow, unless it has panels side by side, which would then be too small to read."""
    places = filter(None, (axes.get_subplotspec() for axes in figure.axes))
    if any(place.colspan.start for place in places):
        return
    figure.set_size_inches(PHONE_INCHES, figure.get_figheight() + 0.3 + 0.4 * len(figure.legends))
    for axes in figure.axes:
        axes.set_xlabel(fill(axes.get_xlabel(), 26))
        axes.set_title(fill(axes.get_title("left"), 22), loc="left")
        if isinstance(axes.xaxis.get_major_locator(), MaxNLocator):
            axes.locator_params(axis="x", nbins=4)
    for legend in list(figure.legends):
        labels = [text.get_text() for text in legend.get_texts()]
        legend.remove()
        columns = 1 if max(map(len, labels), default=0) > 20 else 2
        handles = list(filter(None, legend.legend_handles))
        figure.legend(handles, labels, loc="outside upper left", ncols=columns)
