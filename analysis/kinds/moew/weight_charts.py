"""Charts of the example weights."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure

from analysis.dashboards import palette
from analysis.dashboards.marks import shortened
from analysis.jobs.results import Result

MOST_CELLS = 30
MOST_PANELS = 4
LOST, GAINED = palette.RED, palette.BLUE
COLOUR_SCALE = LinearSegmentedColormap.from_list("weights", [LOST, palette.PALE, GAINED])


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
        for axis, described in ((axes.xaxis, across), (axes.yaxis, up)):
            if described["is_flag"]:
                axis.set_ticks([0, 1], ["No", "Yes"])
    cut = f" (the first {len(shown)} values)" if len(shown) < len(facts["panels"]) else ""
    figure.suptitle(shortened(result.facts["outcome"], 60) + cut, fontsize=10)
    figure.supxlabel(shortened(across["label"], 60), fontsize=10)
    panels[0].set_ylabel(shortened(up["label"], 45))
    bar = figure.colorbar(dots, ax=panels, label="Weight", extend="both")
    ticks = np.geomspace(1 / reach, reach, 5)
    bar.set_ticks(ticks.tolist(), labels=[f"{round(tick, 2):g}" for tick in ticks])
    bar.minorticks_off()


def _shaken(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    steps = np.diff(np.unique(values))
    return values + rng.uniform(-0.3, 0.3, len(values)) * (np.median(steps) if len(steps) else 1)
