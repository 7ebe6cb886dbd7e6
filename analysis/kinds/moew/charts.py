"""Charts of the comparison and of the search."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator

from analysis.dashboards import palette
from analysis.jobs.results import Result
from analysis.kinds.moew.terms import MEASURES
from analysis.kinds.moew.wording import WEIGHTING_NAMES

COLOURS = {"uniform": palette.GREY, "importance": palette.ORANGE, "moew": palette.BLUE}
STAGES = 4


def comparison(result: Result, figure: Figure) -> None:
    rows, repeats = result.frame("comparison"), result.frame("repeats")
    scores, gains = figure.subplots(1, 2, sharey=True)
    _by_weighting(scores, rows, "test")
    hollow: dict[str, Any] = {"marker": "D", "mfc": "none", "color": palette.INK, "linestyle": ""}
    scores.plot(rows["validation"], np.arange(len(rows)) + 0.25, markersize=4.5, **hollow)
    scores.set_xlabel("Score")

    tests = repeats.pivot(index="repeat", columns="weighting", values="test")
    for place, name in list(enumerate(rows["weighting"]))[1:]:
        each = tests[name] - tests["uniform"]
        gains.plot(each, np.full(len(each), place + 0.25), "|", color=COLOURS[name])
    gains.axvline(0, color=palette.INK, linewidth=0.8)
    _by_weighting(gains, rows, "gain")
    gains.set_xlabel("Test gain over uniform weights")
    keys = [
        Line2D([], [], marker="o", color=palette.INK, label="Test, with 95% interval"),
        Line2D([], [], markersize=4.5, label="Validation", **hollow),
        Line2D([], [], marker="|", color=palette.INK, linestyle="", label="One repeat"),
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=3)


def measures(result: Result, figure: Figure) -> None:
    groups = result.frame("measures").groupby("measure", sort=False)
    panels = figure.subplots(1, groups.ngroups, sharey=True, squeeze=False)[0]
    for axes, (key, rows) in zip(panels, groups, strict=True):
        _by_weighting(axes, rows, "test")
        axes.set_xlabel(textwrap.fill(MEASURES[str(key)].title, 80 // groups.ngroups))
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.margins(x=0.15)


def search(result: Result, figure: Figure) -> None:
    rows, axes = result.frame("search"), figure.subplots()
    tried, colour = rows["candidates"], COLOURS["moew"]
    axes.fill_between(tried, rows["best_low"], rows["best_high"], color=colour, alpha=0.15, lw=0)
    axes.plot(tried, rows["best"], "o-", color=colour, label="Best so far, with 95% interval")
    axes.plot(tried, rows["median"], "s:", color=palette.SKY, label="Batch’s median")
    uniform = result.tables["comparison"][0]["validation"]
    axes.axhline(uniform, color=COLOURS["uniform"], linestyle="--", label="Uniform weights")
    axes.set(xlabel="Candidates tried", ylabel="Validation score")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    figure.legend(loc="outside upper center", ncols=3)


def candidates(result: Result, figure: Figure) -> None:
    rows, radius = result.frame("candidates"), result.facts["radius"]
    best = rows.loc[rows["score"].idxmax()]
    # The worst few would otherwise use up the colour scale.
    scale = Normalize(rows["score"].quantile(0.15), rows["score"].max())
    stages = np.array_split(rows["batch"].unique(), STAGES)
    panels = figure.subplots(1, STAGES, sharex=True, sharey=True)
    for axes, batches in zip(panels, stages, strict=True):
        earlier, now = rows[rows["batch"] < batches[0]], rows[rows["batch"].isin(batches)]
        axes.add_patch(Circle((0, 0), radius, fill=False, color=palette.GREY, linewidth=0.8))
        axes.scatter(earlier["x"], earlier["y"], s=8, color=palette.PALE, label="Earlier batches")
        dots = axes.scatter(
            now["x"], now["y"], c=now["score"], norm=scale, s=26, edgecolors=palette.INK, lw=0.4
        )
        if best["batch"] <= batches[-1]:
            ring = {"facecolors": "none", "edgecolors": palette.RED, "linewidths": 1.5}
            axes.scatter(best["x"], best["y"], s=130, label="Winner", **ring)
        span = f"Batches {batches[0]}–{batches[-1]}" if len(batches) > 1 else f"Batch {batches[0]}"
        axes.set(title=span, aspect="equal", xlabel="First direction")
        axes.grid(False)
    panels[0].set_ylabel("Second direction")
    figure.colorbar(dots, ax=panels, label="Validation score", shrink=0.6, extend="min")
    figure.legend(*panels[-1].get_legend_handles_labels(), loc="outside lower center", ncols=2)


def _by_weighting(axes: Axes, rows: pd.DataFrame, key: str) -> None:
    for place, row in enumerate(rows.to_dict("records")):
        colour = COLOURS[row["weighting"]]
        axes.plot([row[f"{key}_low"], row[f"{key}_high"]], [place, place], color=colour, lw=2)
        axes.plot(row[key], place, "o", color=colour)
    axes.set_yticks(range(len(rows)), [WEIGHTING_NAMES[name] for name in rows["weighting"]])
    axes.set_ylim(len(rows) - 0.4, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(5))
