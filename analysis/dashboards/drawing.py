"""Turning a chart into an SVG or PDF file."""

import io
import threading
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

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

# Matplotlib is not thread-safe, and the web server has threads.
_drawing = threading.Lock()


def draw_chart(chart: Chart, format: str, *, simulated: bool) -> bytes:
    """The chart's file. One drawn from simulated participants says so, wherever it ends up."""
    buffer = io.BytesIO()
    with _drawing, matplotlib.rc_context(STYLE):
        figure = Figure(figsize=chart.size, layout="constrained")
        chart.draw(figure)
        if simulated:
            mark = "Includes simulated participants"
            figure.text(1, 0, mark, ha="right", va="top", color=palette.RED, fontsize=9)
        undated = {"Date" if format == "svg" else "CreationDate": None}
        figure.savefig(buffer, format=format, metadata=undated, bbox_inches="tight")
    return buffer.getvalue()
