"""Changes to a case, each priced in points of the scale and in the real units of one column."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.jobs.work import Work
from analysis.kinds.shared.panel import described_panel
from analysis.kinds.shared.steps import Step, typical_step
from analysis.metric_learning import FeatureEncoder
from analysis.metric_learning.features import Feature
from analysis.statistics.intervals import UNKNOWN, ConfidenceInterval
from analysis.statistics.rater_distances import Distances

PRICES = 2_001  # the rises at which a column's distance is worked out


def trade_offs(
    work: Work, encoder: FeatureEncoder, importance: Sequence[Row], distances: Distances
) -> tuple[str, list[Row]]:
    """The unit of account in words, if there is one, and a row for each other column's step."""
    cases, phrasing = described_panel(work).cases, work.answers.instrument.phrasing
    is_clear = {row["column"]: row["clear"] for row in importance}
    tabular = (name for name in is_clear if name not in work.embeddings)
    steps = (typical_step(work.columns[name], cases, phrasing.get(name)) for name in tabular)
    moves = {step: move for step in steps if step and (move := step.move(encoder)).any()}
    if len(moves) < 2:
        return "", []
    lengths = {step: distances.of_change(move) for step, move in moves.items()}
    clear = [
        step
        for step, move in moves.items()
        if is_clear[step.column.name] and distances.model.effect(move).excludes_zero
    ]
    if unit := _unit(clear, encoder.features_, cases):
        rises, multiples = _price_list(unit, encoder, cases, distances.matrix)
    priced = [step for step in moves if step != unit]
    rows = []
    for step in priced:
        length, equivalent = lengths[step], UNKNOWN
        # No two cases differ by more than the column's range, so no such price means anything.
        if unit and (ratio := length.over(lengths[unit])).estimate <= multiples[-1]:
            equivalent = ConfidenceInterval(*np.interp(ratio, multiples, rises))
        relative = length.over(lengths[priced[0]]) if priced[0] in clear else UNKNOWN
        rows.append(
            {"column": step.column.name, "change": step.words, "clear": step in clear}
            | length.interval().columns("points")
            | equivalent.cells("equivalent")
            | relative.columns("relative")
        )
    return f"{unit.column.unit or 'units'} of {unit.column.title}" if unit else "", rows


def _unit(clear: Sequence[Step], features: Sequence[Feature], cases: pd.DataFrame) -> Step | None:
    """The most important quantity with a clear effect, preferably on a plain, named scale."""
    logged = {feature.column for feature in features if feature.value == "log1p"}
    units = [s for s in clear if s.column.type == "number" and cases[s.column.name].nunique() > 2]
    return min(units, key=lambda s: (s.column.name in logged, not s.column.unit), default=None)


def _price_list(
    unit: Step, encoder: FeatureEncoder, cases: pd.DataFrame, matrix: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rises from the step's start, and how many such steps each, or any smaller one, goes."""
    name = unit.column.name
    rises = np.linspace(0, cases[name].max() - cases[name].min(), PRICES)
    values = pd.DataFrame({name: [unit.end, *(float(unit.start) + rises)]}, columns=cases.columns)
    X = encoder.transform(values)
    lengths = np.sqrt(np.vecdot((X - X[1]) @ matrix, X - X[1]).clip(0))
    return rises, np.maximum.accumulate(lengths[1:] / lengths[0])
