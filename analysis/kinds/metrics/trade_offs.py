"""Changes to a case, each priced in points of the scale and in the real units of one column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.jobs.work import Work
from analysis.kinds.shared.panel import panel_of
from analysis.kinds.shared.steps import Step, typical_step
from analysis.metric_learning import FeatureEncoder
from analysis.metric_learning.features import Feature
from analysis.statistics.intervals import UNKNOWN, Interval
from analysis.statistics.rater_distances import Distances


@dataclass(frozen=True)
class Yardstick:
    """A number column that other changes can be priced in."""

    step: Step
    feature: Feature
    reach: float  # from its least value to its greatest

    def price(self, steps: Interval) -> Interval:
        """The rise from the step's start that is this many times as long as the step."""
        ends, multiples = np.array([self.step.start, self.step.end], dtype=float), np.array(steps)
        rise = multiples * (ends[1] - ends[0])
        if self.feature.value == "log1p":
            scale = self.feature.log_scale
            start, end = scale.of(ends)
            with np.errstate(over="ignore"):
                rise = scale.undo(start + multiples * (end - start)) - ends[0]
        # No two cases differ by more than the column's range, so no such price means anything.
        return Interval(*rise).within(0, self.reach) if rise[0] <= self.reach else UNKNOWN


def trade_offs(
    work: Work, encoder: FeatureEncoder, by_importance: Sequence[str], distances: Distances
) -> tuple[str, list[Row]]:
    """The unit of account in words, if there is one, and a row for each other column's step."""
    cases, phrasing = panel_of(work).cases, work.answers.instrument.phrasing
    steps = (typical_step(work.columns[name], cases, phrasing.get(name)) for name in by_importance)
    moves = {step: move for step in steps if step and (move := step.move(encoder)).any()}
    if len(moves) < 2:
        return "", []
    clear = [step for step, move in moves.items() if distances.model.effect(move).excludes_zero]
    unit = _unit(clear, encoder.features_, cases)
    lengths = {step: distances.of_change(move) for step, move in moves.items()}
    priced = [step for step in moves if not unit or step != unit.step]
    rows = []
    for step in priced:
        length = lengths[step]
        equivalent = unit.price(length.over(lengths[unit.step])) if unit else UNKNOWN
        relative = length.over(lengths[priced[0]]) if priced[0] in clear else UNKNOWN
        rows.append(
            {"column": step.column.name, "change": step.words}
            | length.interval().columns("points")
            | equivalent.cells("equivalent")
            | relative.columns("relative")
        )
    return f"{unit.step.column.unit or 'units'} of {unit.step.column.title}" if unit else "", rows


def _unit(
    clear: Sequence[Step], features: Sequence[Feature], cases: pd.DataFrame
) -> Yardstick | None:
    """The most important quantity with a clear effect, preferably on a plain, named scale."""
    feature_of = {feature.column: feature for feature in features}
    units = [
        Yardstick(step, feature_of[step.column.name], values.max() - values.min())
        for step in clear
        if step.column.type == "number" and (values := cases[step.column.name]).nunique() > 2
    ]
    return min(
        units,
        key=lambda unit: (unit.feature.value == "log1p", not unit.step.column.unit),
        default=None,
    )
