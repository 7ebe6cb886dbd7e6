"""Charts of the comparison, the search and the example weights."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator

from analysis.dashboards import palette
from analysis.dashboards.marks import shortened
from analysis.jobs.results import Result
from analysis.kinds.moew import wording
from analysis.kinds.training.terms import MEASURES

COLOURS = {
    "uniform": palette.GREY,
    "importance": palette.ORANGE,
    "moew": palette.BLUE,
    "threshold": palette.SKY,
    "class_weights": palette.RED,
    "group_weights": palette.RED,
    "group_thresholds": palette.GREEN,
}
STAGES = 4
MOST_CELLS = 30
MOST_PANELS = 4
LOST, GAINED = palette.RED, palette.BLUE
COLOUR_SCALE = LinearSegmentedColormap.from_list("weights", [LOST, palette.PALE, GAINED])


def comparison(result: Result, figure: Figure) -> None:
    rows = _as_shown(result, result.frame("comparison"), "held_back|test|gain")
    repeats = _as_shown(result, result.frame("repeats"), "test")
    scores, gains = figure.subplots(1, 2, sharey=True)
    _by_weighting(result, scores, rows, "test")
    hollow: dict[str, Any] = {"marker": "D", "mfc": "none", "color": palette.INK, "linestyle": ""}
    scores.plot(rows["held_back"], np.arange(len(rows)) + 0.25, markersize=4.5, **hollow)
    scores.set_xlabel(_axis_label(result))

    tests = repeats.pivot(index="repeat", columns="weighting", values="test")
    for place, name in list(enumerate(rows["weighting"]))[1:]:
        each = tests[name] - tests["uniform"]
        gains.plot(each, np.full(len(each), place + 0.25), "|", color=COLOURS[name])
    gains.axvline(0, color=palette.INK, linewidth=0.8)
    _by_weighting(result, gains, rows, "gain")
    gains.set_xlabel("Change from uniform weights, on test")
    keys = [
        Line2D([], [], marker="o", color=palette.INK, label="Test, with 95% interval"),
        Line2D([], [], markersize=4.5, label="Held-back validation", **hollow),
        Line2D([], [], marker="|", color=palette.INK, linestyle="", label="One repeat"),
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=3)


def measures(result: Result, figure: Figure) -> None:
    table = result.frame("measures").replace({None: np.nan})
    groups = table.groupby("measure", sort=False)
    panels = figure.subplots(1, groups.ngroups, sharey=True, squeeze=False)[0]
    for axes, (key, rows) in zip(panels, groups, strict=True):
        _by_weighting(result, axes, rows, "test")
        axes.set_xlabel(textwrap.fill(MEASURES[str(key)].title, 80 // groups.ngroups))
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.margins(x=0.15)


def search(result: Result, figure: Figure) -> None:
    rows, axes = _as_shown(result, result.frame("search"), "best|median"), figure.subplots()
    tried, colour = rows["candidates"], COLOURS["moew"]
    axes.fill_between(tried, rows["best_low"], rows["best_high"], color=colour, alpha=0.15, lw=0)
    axes.plot(tried, rows["best"], "o-", color=colour, label="Best so far, with 95% interval")
    axes.plot(tried, rows["median"], "s:", color=palette.SKY, label="Batch’s median")
    uniform = wording.sign(result) * result.facts["uniform_best"]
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


def _by_weighting(result: Result, axes: Axes, rows: pd.DataFrame, key: str) -> None:
    for place, row in enumerate(rows.to_dict("records")):
        colour = COLOURS[row["weighting"]]
        axes.plot([row[f"{key}_low"], row[f"{key}_high"]], [place, place], color=colour, lw=2)
        axes.plot(row[key], place, "o", color=colour)
    names = wording.names(result)
    axes.set_yticks(range(len(rows)), [textwrap.fill(names[key], 16) for key in rows["weighting"]])
    axes.set_ylim(len(rows) - 0.4, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(5))


def cells(result: Result, figure: Figure) -> None:
    rows, axes = result.frame("weights"), figure.subplots()
    rows = rows.loc[sorted((rows["weight"] - 1).abs().nlargest(MOST_CELLS).index)]
    places, colours = np.arange(len(rows)), np.where(rows["weight"] < 1, LOST, GAINED)
    axes.barh(places, rows["weight"] - 1, left=1, height=0.6, color=colours, alpha=0.75)
    axes.hlines(places, rows["weight_low"], rows["weight_high"], color=palette.INK)
    axes.axvline(1, color=palette.INK, linewidth=0.8)
    names = [shortened(outcome) for outcome in rows["outcome"]]
    axes.set_ylabel(shortened(result.facts["outcome"]))
    if result.facts["compared"]:
        names = [
            f"{shortened(group)}: {name}" for name, group in zip(names, rows["group"], strict=True)
        ]
        axes.set_ylabel("Group and outcome")
    axes.set_yticks(places, names)
    axes.invert_yaxis()
    axes.use_sticky_edges = False
    axes.set_xlabel("Mean weight, with 95% interval")


def weight_map(result: Result, figure: Figure) -> None:
    facts, rng = result.facts["weight_map"], np.random.default_rng(0)
    weights, outcomes = np.array(facts["weights"]), np.array(facts["outcomes"])
    # With one feature there is no second axis to choose, so the weight itself is shown.
    itself: dict[str, Any] = {"label": "Weight", "is_flag": False, "values": weights}
    across, up = [*facts["axes"], itself][:2]
    x, y = (_shaken(np.array(axis["values"]), rng) for axis in (across, up))
    shown = facts["panels"][:MOST_PANELS]
    panels = figure.subplots(1, len(shown), sharex=True, sharey=True, squeeze=False)[0]
    reach = next((r for r in (1.25, 1.5, 2) if 1 / r <= weights.min() <= weights.max() <= r), 4)
    clipped, scale = np.clip(weights, 1 / reach, reach), LogNorm(1 / reach, reach)
    for axes, outcome in zip(panels, shown, strict=True):
        rows = outcomes == outcome
        look = {"cmap": COLOUR_SCALE, "norm": scale, "lw": 0.2, "ec": palette.GREY}
        dots = axes.scatter(x[rows], y[rows], c=clipped[rows], s=14 * clipped[rows], **look)
        axes.set_title(textwrap.fill(shortened(outcome), 48 // len(shown)))
        axes.set_xlabel(textwrap.fill(shortened(across["label"], 60), 64 // len(shown)))
        for axis, described in ((axes.xaxis, across), (axes.yaxis, up)):
            if described["is_flag"]:
                axis.set_ticks([0, 1], ["No", "Yes"])
    cut = f" (the first {len(shown)} values)" if len(shown) < len(facts["panels"]) else ""
    figure.suptitle(shortened(result.facts["outcome"], 60) + cut, fontsize=10)
    panels[0].set_ylabel(shortened(up["label"], 45))
    bar = figure.colorbar(dots, ax=panels, label="Weight", extend="both")
    ticks = np.geomspace(1 / reach, reach, 5)
    bar.set_ticks(ticks.tolist(), labels=[f"{round(tick, 2):g}" for tick in ticks])
    bar.minorticks_off()


def _shaken(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    steps = np.diff(np.unique(values))
    return values + rng.uniform(-0.3, 0.3, len(values)) * (np.median(steps) if len(steps) else 1)
