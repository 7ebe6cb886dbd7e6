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


def loss_of(result: Result) -> str:
    """The loss that it planned by, which in release 1.0 was the paper's."""
    return "symmetric" if result.job.revision else "triplet"


def power(result: Result, figure: Figure) -> None:
    axes, designs = figure.subplots(), result.frame("power").sort_values("cases_each")
    for index, (pool, rows) in enumerate(designs.groupby("cases")):
        label = f"Drawn from {pool:,} cases"
        axes.plot(rows["cases_each"], rows["participants"], label=label, **series_style(index))
    chosen = designs[designs["recommended"]]
    axes.plot(chosen["cases_each"], chosen["participants"], "o", label="Cheapest", **RING)
    axes.set(xscale="log", xlabel="Cases for each participant", ylim=(0, None))
    axes.set_ylabel("Participants needed for 80% power")
    axes.set_xticks(designs["cases_each"].unique())
    _plain_numbers(axes)
    figure.legend(loc="outside right upper")


def by_cases(result: Result, figure: Figure) -> None:
    axes = _curves(result, figure, "cases_each")
    axes.set_xticks(result.frame("designs")["cases_each"].unique())
    axes.set_xlabel("Cases for each participant")


def by_cost(result: Result, figure: Figure) -> None:
    axes = _curves(result, figure, "cost")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.set_xlabel(f"Cost of the whole study ({SYMBOLS[result.facts['currency']]})")


def _curves(result: Result, figure: Figure, x: str) -> Axes:
    axes, designs, loss = figure.subplots(), result.frame("designs"), loss_of(result)
    for index, (people, rows) in enumerate(designs.groupby("participants")):
        style, label = series_style(index), counted(people, "participant")
        axes.plot(rows[x], rows[loss], label=label, markersize=5, **style)
        axes.vlines(
            rows[x], rows[f"{loss}_low"], rows[f"{loss}_high"], color=style["color"], alpha=0.25
        )
    best, chosen = designs[loss].min(), designs[designs["recommended"]]
    tolerated = best + result.parameters["tolerance"]
    axes.axhspan(best, tolerated, color=palette.PALE, zorder=0, label="Within tolerance")
    axes.axhline(result.facts["euclidean"], color=palette.GREY, linestyle=":", label="Euclidean")
    axes.plot(chosen[x], chosen[loss], "o", label="Cheapest within it", **RING)
    axes.set(xscale="log", ylabel="Held-out triplet loss (lower is better)")
    _plain_numbers(axes)
    figure.legend(loc="outside right upper")
    return axes


def _plain_numbers(axes: Axes) -> None:
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
