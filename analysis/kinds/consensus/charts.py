from collections.abc import Sequence
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.dashboards import palette
from analysis.dashboards.marks import name_rows, series_style, shortened
from analysis.jobs.results import Result, Row

MOST_CASES = 12
# Of a label's probability: the least in each band, its name and its colour.
BANDS = [
    (0.9, "90% sure or more", palette.BLUE),
    (0.7, "70% to 90%", palette.SKY),
    (0, "Under 70%", palette.PALE),
]


def name_of(row: Row) -> str:
    return row["text"] or f"Case {row['case']}"


def _with_id(row: Row) -> str:
    """A short text, such as a charge, may be that of many cases."""
    return f"{row['case']}: {row['text']}" if row["text"] else name_of(row)


def spread_of(rows: Sequence[Row]) -> list[Row]:
    """Cases from the highest estimate to the lowest, at even steps of rank."""
    ranked = sorted(rows, key=lambda row: -row["estimate"])
    places = np.linspace(0, len(rows) - 1, min(len(rows), MOST_CASES))
    return [ranked[round(place)] for place in places]


def least_sure(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: row["probability"])[:MOST_CASES]


def estimates(result: Result, figure: Figure) -> None:
    rows, axes = spread_of(result.tables["cases"]), figure.subplots()
    estimate, low, high, plain = (
        [row[key] for row in rows] for key in ("estimate", "low", "high", "plain_mean")
    )
    places = range(len(rows))
    axes.hlines(places, low, high, color=palette.BLUE)
    axes.plot(plain, places, "x", color=palette.GREY, label="Plain mean")
    axes.plot(estimate, places, "o", color=palette.BLUE, label="Estimate")
    _name_cases(axes, rows)
    axes.set_xlabel(fill(f"“{shortened(result.facts['question'], 80)}”, with 95% interval", 60))
    figure.legend(loc="outside upper right", ncols=2)


def labels(result: Result, figure: Figure) -> None:
    table, options, axes = result.frame("cases"), result.facts["options"], figure.subplots()
    left = np.zeros(len(options))
    for least, name, colour in BANDS:
        counts = table["label"][table["probability"] >= least].value_counts()
        reach = counts.reindex(list(options), fill_value=0).to_numpy()
        axes.barh(range(len(options)), reach - left, left=left, color=colour, label=name)
        left = reach
    name_rows(axes, [fill(label, 24, max_lines=2, placeholder="…") for label in options.values()])
    axes.set_xlabel("Cases")
    axes.locator_params(axis="x", integer=True)
    figure.legend(loc="outside upper right", ncols=3)


def doubtful(result: Result, figure: Figure) -> None:
    rows, axes = least_sure(result.tables["cases"]), figure.subplots()
    options = result.facts["options"]
    chances = {key: [100 * row[f"probability_{key}"] for row in rows] for key in options}
    likeliest = sorted(options, key=lambda key: -max(chances[key]))[: len(palette.COLOURS)]
    for index, key in enumerate(key for key in options if key in likeliest):
        name = shortened(options[key])
        axes.plot(chances[key], range(len(rows)), ls="none", label=name, **series_style(index))
    _name_cases(axes, rows)
    axes.set(xlabel="Probability of each label (%)", xlim=(-4, 104))
    figure.legend(loc="outside upper right", ncols=3)


def _name_cases(axes: Axes, rows: Sequence[Row]) -> None:
    names = [fill(_with_id(row), 32, max_lines=3, placeholder="…") for row in rows]
    name_rows(axes, names, fontsize=8.5)
    axes.grid(True, axis="y")
