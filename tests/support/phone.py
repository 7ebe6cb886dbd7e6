"""What it takes for a chart to fit a phone."""

from itertools import combinations

from analysis.dashboards.drawing import drawn
from analysis.dashboards.phone import WIDTH, fit_to_phone


def faults_on_a_phone(chart):
    """Whatever would make it shrink there, or hard to read."""
    with drawn(chart) as figure:
        fit_to_phone(figure)
        figure.draw_without_rendering()
        if (width := figure.get_tightbbox().width) > 1.05 * WIDTH:
            yield f"{chart.name} is {width:.1f} inches wide"
        if (plot := max(axes.bbox.width for axes in figure.axes) / figure.dpi) < 0.4 * WIDTH:
            yield f"{chart.name} leaves its plot {plot:.1f} inches"
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            labels = [label for label in axis.get_ticklabels() if label.get_text()]
            boxes = {label.get_text(): label.get_window_extent().padded(-1) for label in labels}
            for first, second in combinations(boxes, 2):
                if boxes[first].overlaps(boxes[second]):
                    yield f"{chart.name} writes “{first}” over “{second}”"
