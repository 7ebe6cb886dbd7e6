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
from analysis.kinds.moew import wording
from analysis.kinds.moew.terms import MEASURES

COLOURS = {
    "uniform": palette.GREY,
    "importance": palette.ORANGE,
    "moew": palette.BLUE,
    "thresholds": palette.GREEN,
}
STAGES = 4


def comparison(result: Result, figure: Figure) -> None:
    weightings = result.tables["comparison"]
    if rival := wording.rival(result):
        renamed = {key.replace("change", "gain"): value for key, value in rival.items()}
        weightings = [*weightings, renamed | {"weighting": "thresholds"}]
    rows = _as_shown(result, pd.DataFrame(weightings), "validation|test|gain")
    repeats = _as_shown(result, result.frame("repeats"), "test")
    scores, gains = figure.subplots(1, 2, sharey=True)
    _by_weighting(scores, rows, "test")
    hollow: dict[str, Any] = {"marker": "D", "mfc": "none", "color": palette.INK, "linestyle": ""}
    scores.plot(rows["validation"], np.arange(len(rows)) + 0.25, markersize=4.5, **hollow)
    scores.set_xlabel(_axis_label(result))

    tests = repeats.pivot(index="repeat", columns="weighting", values="test")
    for place, name in list(enumerate(rows["weighting"]))[1 : len(tests.columns)]:
        each = tests[name] - tests["uniform"]
        gains.plot(each, np.full(len(each), place + 0.25), "|", color=COLOURS[name])
    gains.axvline(0, color=palette.INK, linewidth=0.8)
    _by_weighting(gains, rows, "gain")
    gains.set_xlabel("Change from uniform weights, on test")
    keys = [
        Line2D([], [], marker="o", color=palette.INK, label="Test, with 95% interval"),
        Line2D([], [], markersize=4.5, label="Validation", **hollow),
        Line2D([], [], marker="|", color=palette.INK, linestyle="", label="One repeat"),
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=3)


def measures(result: Result, figure: Figure) -> None:
    rival = [row | {"weighting": "thresholds"} for row in result.tables.get("thresholds", [])[1:]]
    table = pd.DataFrame([*result.tables["measures"], *rival]).replace({None: np.nan})
    groups = table.groupby("measure", sort=False)
    panels = figure.subplots(1, groups.ngroups, sharey=True, squeeze=False)[0]
    for axes, (key, rows) in zip(panels, groups, strict=True):
        _by_weighting(axes, rows, "test")
        axes.set_xlabel(textwrap.fill(MEASURES[str(key)].title, 80 // groups.ngroups))
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.margins(x=0.15)


def search(result: Result, figure: Figure) -> None:
    rows, axes = _as_shown(result, result.frame("search"), "best|median"), figure.subplots()
    tried, colour = rows["candidates"], COLOURS["moew"]
    axes.fill_between(tried, rows["best_low"], rows["best_high"], color=colour, alpha=0.15, lw=0)
    axes.plot(tried, rows["best"], "o-", color=colour, label="Best so far, with 95% interval")
    axes.plot(tried, rows["median"], "s:", color=palette.SKY, label="Batch’s median")
    validation = result.tables["comparison"][0]["validation"]  # All that release 1.0 stored.
    uniform = wording.sign(result) * float(result.facts.get("uniform_best") or validation)
    axes.axhline(uniform, color=COLOURS["uniform"], linestyle="--", label="Uniform weights")
    axes.set(xlabel="Candidates tried", ylabel=_axis_label(result))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    figure.legend(loc="outside upper center", ncols=3)


def candidates(result: Result, figure: Figure) -> None:
    rows, radius = result.frame("candidates"), result.facts["radius"]
    best = rows.loc[rows["score"].idxmax()]
    # The worst few would otherwise use up the colour scale.
    sign = wording.sign(result)
    scale = Normalize(*sorted([sign * rows["score"].quantile(0.15), sign * best["score"]]))
    colours = {"norm": scale, "cmap": "viridis" if sign > 0 else "viridis_r"}
    stages = np.array_split(rows["batch"].unique(), STAGES)
    panels = figure.subplots(1, STAGES, sharex=True, sharey=True)
    for axes, batches in zip(panels, stages, strict=True):
        earlier, now = rows[rows["batch"] < batches[0]], rows[rows["batch"].isin(batches)]
        axes.add_patch(Circle((0, 0), radius, fill=False, color=palette.GREY, linewidth=0.8))
        axes.scatter(earlier["x"], earlier["y"], s=8, color=palette.PALE, label="Earlier batches")
        dots = axes.scatter(
            now["x"],
            now["y"],
            c=sign * now["score"],
            s=26,
            edgecolors=palette.INK,
            lw=0.4,
            **colours,
        )
        if best["batch"] <= batches[-1]:
            ring = {"facecolors": "none", "edgecolors": palette.RED, "linewidths": 1.5}
            axes.scatter(best["x"], best["y"], s=130, label="Winner", **ring)
        span = f"Batches {batches[0]}–{batches[-1]}" if len(batches) > 1 else f"Batch {batches[0]}"
        axes.set(title=span, aspect="equal", xlabel="First direction")
        axes.grid(False)
    panels[0].set_ylabel("Second direction")
    label = textwrap.fill(wording.score_label(result), 20)
    figure.colorbar(dots, ax=panels, label=label, shrink=0.6, extend="min" if sign > 0 else "max")
    figure.legend(*panels[-1].get_legend_handles_labels(), loc="outside lower center", ncols=2)


def _as_shown(result: Result, rows: pd.DataFrame, scores: str) -> pd.DataFrame:
    """Turn minus an error into the error, in the columns whose names start with `scores`."""
    columns = rows.filter(regex=f"^({scores})").astype(float)
    return rows.assign(**(wording.sign(result) * columns))


def _axis_label(result: Result) -> str:
    better = "larger" if wording.sign(result) > 0 else "lower"
    return textwrap.fill(f"{wording.score_label(result)} ({better} is better)", 38)


def _by_weighting(axes: Axes, rows: pd.DataFrame, key: str) -> None:
    for place, row in enumerate(rows.to_dict("records")):
        colour = COLOURS[row["weighting"]]
        axes.plot([row[f"{key}_low"], row[f"{key}_high"]], [place, place], color=colour, lw=2)
        axes.plot(row[key], place, "o", color=colour)
    axes.set_yticks(range(len(rows)), [wording.WEIGHTING_NAMES[name] for name in rows["weighting"]])
    axes.set_ylim(len(rows) - 0.4, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(5))
