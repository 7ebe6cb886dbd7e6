from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from analysis.dashboards import palette
from analysis.dashboards.marks import series_style
from analysis.jobs.results import Result
from survey.rules.money import SYMBOLS
from survey.rules.prose import counted

RING: dict[str, Any] = {"markersize": 13, "fillstyle": "none", "color": palette.INK}


def power(result: Result, figure: Figure) -> None:
    axes, designs = figure.subplots(), result.frame("power").sort_values("cases_each")
    for index, (pool, rows) in enumerate(designs.groupby("cases")):
        label = f"Drawn from {pool:,} cases"
        axes.plot(rows["cases_each"], rows["participants"], label=label, **series_style(index))
    chosen = designs[designs["recommended"]]
    axes.plot(chosen["cases_each"], chosen["participants"], "o", label="Cheapest", **RING)
    axes.set(xscale="log", xlabel="Cases for each participant", ylim=(0, None))
    axes.set_ylabel("Participants needed for 80% power")
    axes.set_xticks(_apart(designs["cases_each"]))
    _plain_numbers(axes)
    figure.legend(loc="outside right upper")


def by_cases(result: Result, figure: Figure) -> None:
    axes = _curves(result, figure, "cases_each")
    axes.set_xticks(_apart(result.frame("designs")["cases_each"]))
    axes.set_xlabel("Cases for each participant")


def by_cost(result: Result, figure: Figure) -> None:
    axes = _curves(result, figure, "cost")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.set_xlabel(f"Cost of the whole study ({SYMBOLS[result.facts['currency']]})")


def _curves(result: Result, figure: Figure, x: str) -> Axes:
    axes, designs = figure.subplots(), result.frame("designs")
    for index, (people, rows) in enumerate(designs.groupby("participants")):
        style, label = series_style(index), counted(people, "participant")
        axes.plot(rows[x], rows["symmetric"], label=label, markersize=5, **style)
        axes.vlines(
            rows[x], rows["symmetric_low"], rows["symmetric_high"], color=style["color"], alpha=0.25
        )
    best, chosen = designs["symmetric"].min(), designs[designs["recommended"]]
    tolerated = best + result.parameters["tolerance"]
    axes.axhspan(best, tolerated, color=palette.PALE, zorder=0, label="Within tolerance")
    axes.axhline(result.facts["euclidean"], color=palette.GREY, linestyle=":", label="Euclidean")
    axes.plot(chosen[x], chosen["symmetric"], "o", label="Cheapest within it", **RING)
    axes.set(xscale="log", ylabel="Held-out triplet loss (lower is better)")
    _plain_numbers(axes)
    figure.legend(loc="outside right upper")
    return axes


def _plain_numbers(axes: Axes) -> None:
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))


def _apart(sizes: Iterable[int]) -> list[int]:
    """Those whose labels do not touch on a log scale."""
    ticks: list[int] = []
    for size in sorted(sizes):
        if not ticks or size >= 1.5 * ticks[-1]:
            ticks.append(size)
    return ticks
