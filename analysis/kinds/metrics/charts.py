"""The charts of a `metrics` result."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis.dashboards import palette
from analysis.dashboards.marks import link_cases, name_rows, shortened
from analysis.dashboards.phrases import column_titles
from analysis.dashboards.pictures import picture_cases, pictured_column
from analysis.jobs.results import Result
from analysis.learners import is_replication, learner_colour, learner_label

MOST_COLUMNS = 15
MOST_NAMED_PARTICIPANTS = 40
LOSS_TITLES = {
    "symmetric": "Symmetric triplet",
    "triplet": "Paper’s triplet",
    "knn_l1": "kNN L1",
    "knn_l2": "kNN L2",
}
LOSS_AXES = {
    "triplet": "Share of triplets in the wrong order",
    "symmetric": "Share of triplets in the wrong order",
    "knn_l1": "Mean error, in rating points",
    "knn_l2": "Mean squared error",
}


def replicating(result: Result) -> list[str]:
    """The learners that belong to the paper's experiment."""
    keys = (row["learner"] for row in result.tables["losses"])
    return [key for key in keys if is_replication(key)]


def symmetric(result: Result, figure: Figure) -> None:
    table = pd.concat([result.frame("pooling")[:1], result.frame("losses")], ignore_index=True)
    axes = figure.subplots()
    axes.barh(table.index, table["symmetric"], height=0.65, color=_colours(table["learner"]))
    _whiskers(axes, table["symmetric_low"], table["symmetric_high"])
    name_rows(axes, [learner_label(key) for key in table["learner"]])
    if 0 < (leading := len(table) - len(replicating(result))) < len(table):
        axes.axhline(leading - 0.5, color=palette.GREY, linewidth=1, linestyle="--")
        place = axes.get_yaxis_transform()
        axes.text(
            1.01,
            (leading + len(table) - 1) / 2,
            "Replication",
            transform=place,
            rotation=270,
            va="center",
        )
    axes.set_xlabel("Held-out triplets in the wrong order, with 95% interval (lower is better)")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def losses(result: Result, figure: Figure) -> None:
    table = _replication_rows(result, "losses")
    for loss, axes in _loss_panels(figure, table["learner"]):
        axes.barh(table.index, table[loss], height=0.65, color=_colours(table["learner"]))
        _whiskers(axes, table[f"{loss}_low"], table[f"{loss}_high"])
        axes.set_xlabel(LOSS_AXES[loss])


def differences(result: Result, figure: Figure) -> None:
    table = _replication_rows(result, "differences")
    for loss, axes in _loss_panels(figure, table["learner"].drop_duplicates()):
        rows = table[table["loss"] == loss]
        axes.axvline(0, color=palette.INK, linewidth=1)
        _whiskers(axes, rows["low"], rows["high"])
        axes.scatter(rows["difference"], range(len(rows)), c=_colours(rows["learner"]), zorder=3)
        axes.locator_params(axis="x", nbins=5)
    figure.supxlabel("Loss minus Euclidean’s; left of the line is better", fontsize="medium")


def importance(result: Result, figure: Figure) -> None:
    table, axes = result.frame("importance").head(MOST_COLUMNS), figure.subplots()
    colours = np.where(table["clear"], palette.SKY, palette.PALE)
    bars = axes.barh(table.index, table["share"], height=0.65, color=colours)
    if split := [bar for bar, flag in zip(bars, table["disputed"], strict=False) if flag]:
        for bar in split:
            bar.set(facecolor=palette.ORANGE, edgecolor="white", hatch="///")
        figure.legend(split[:1], ["Participants pull opposite ways"], loc="outside upper right")
    _whiskers(axes, table["low"], table["high"])
    names = zip(_short_titles(result, table["column"]), table["clear"], strict=True)
    name_rows(axes, [name if is_clear else f"{name} (not clear)" for name, is_clear in names])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("Share of the panel’s metric")


def case_map(result: Result, figure: Figure) -> None:
    table = result.frame("map")
    # Most cases often lie on one line, so the lower panel spreads them out by rating.
    plane, by_rating = figure.subplots(2, sharex=True, height_ratios=[3, 2])
    for axes, height in [(plane, "y"), (by_rating, "rating")]:
        points = axes.scatter(
            table["x"],
            table[height],
            c=table["rating"],
            s=np.clip(6000 / len(table), 6, 36),
            cmap="viridis",
            edgecolors=palette.INK,
            linewidths=0.3,
        )
        link_cases(points, table["case"])
    if column := pictured_column(result):
        picture_cases(plane, result.job.case_set, column, table)
    figure.colorbar(points, ax=[plane, by_rating], label="Mean rating", aspect=30)
    first, second = result.facts["map_shares"]
    plane.set_ylabel(f"Second direction, {second:.1%}")
    by_rating.set(xlabel=f"Main direction, {first:.1%} of the variance", ylabel="Mean rating")


def participants(result: Result, figure: Figure) -> None:
    pooled = result.frame("importance").head(MOST_COLUMNS).set_index("column")["share"]
    own = result.frame("personal_importance").pivot(
        index="column", columns="participant", values="share"
    )
    own = own.loc[pooled.index].sort_values(pooled.index[0], axis="columns", ascending=False)
    panel_axes, axes = figure.subplots(1, 2, sharey=True, width_ratios=[1, 18])
    top = max(own.to_numpy().max(), pooled.max())
    for target, shares in [(panel_axes, pooled.to_frame()), (axes, own)]:
        image = target.imshow(
            shares, aspect="auto", cmap="Blues", vmin=0, vmax=top, interpolation="none"
        )
        target.grid(False)
    panel_axes.set_yticks(range(len(pooled)), _short_titles(result, pooled.index))
    panel_axes.set_xticks([0], ["Panel"], rotation=90)
    named = own.columns if len(own.columns) <= MOST_NAMED_PARTICIPANTS else []
    axes.set_xticks(range(len(named)), [name[:14] for name in named], rotation=90)
    axes.set_xlabel("Participants")
    figure.colorbar(image, label="Share of the metric", format="{x:.0%}")


def pooling(result: Result, figure: Figure) -> None:
    table, axes = result.frame("participants"), figure.subplots()
    axes.axhline(0, color=palette.INK, linewidth=1)
    pooled, personal = (table[f"{whose}_symmetric"] for whose in ("pooled", "personal"))
    axes.scatter(pooled, personal - pooled, color=palette.BLUE, label="A participant")
    row = result.frame("pooling").set_index("learner").loc["personal"]
    mean, low, high = (row[f"symmetric_difference{end}"] for end in ("", "_low", "_high"))
    axes.axhline(mean, color=palette.RED, linestyle="--", label="Mean")
    if pd.notna(low):
        axes.axhspan(low, high, color=palette.RED, alpha=0.12, label="95% interval")
    axes.set_xlabel("Triplet loss of the panel’s metric on their held-out ratings")
    axes.set_ylabel("Personal minus the panel’s;\nbelow zero, personal is better")
    figure.legend(loc="outside upper center", ncols=3)


def learnability(result: Result, figure: Figure) -> None:
    table, axes = result.frame("participants"), figure.subplots()
    axes.scatter(table["consistency"], table["personal_symmetric"], color=palette.BLUE)
    axes.set_xlabel("Participant’s consistency (0 is chance, 1 is perfect)")
    axes.set_ylabel("Held-out triplet loss\nof their personal metric")


def _replication_rows(result: Result, name: str) -> pd.DataFrame:
    table = result.frame(name)
    return table[table["learner"].isin(replicating(result))].reset_index(drop=True)


def _loss_panels(figure: Figure, learners: pd.Series) -> list[tuple[str, Axes]]:
    grid = figure.subplots(2, 2, sharey=True, gridspec_kw={"hspace": 0.08, "wspace": 0.05})
    panels = list(zip(LOSS_TITLES, grid.flat, strict=True))
    for loss, axes in panels:
        axes.set_title(f"{LOSS_TITLES[loss]} loss")
        name_rows(axes, [learner_label(key) for key in learners])
    return panels


def _whiskers(axes: Axes, low: pd.Series, high: pd.Series) -> None:
    middle, reach = (low + high) / 2, (high - low) / 2
    axes.errorbar(middle, range(len(low)), xerr=reach, fmt="none", color=palette.INK, capsize=3)


def _colours(learners: pd.Series) -> list[str]:
    return [learner_colour(key) for key in learners]


def _short_titles(result: Result, columns: "pd.Series | pd.Index") -> list[str]:
    titles = column_titles(result)
    return [shortened(titles[name]) for name in columns]
