"""Changes to a case, each priced in the real units of one column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.jobs.work import Work
from analysis.kinds.metrics.wording import as_unit
from analysis.kinds.shared.panel import panel_of
from analysis.metric_learning import FeatureEncoder
from analysis.metric_learning.features import read_levels
from analysis.statistics.intervals import Interval
from survey.rules.columns import Column
from survey.rules.vignette import Phrasing


@dataclass(frozen=True)
class Step:
    column: Column
    start: float | str
    end: float | str
    words: str


def trade_offs(
    work: Work,
    encoder: FeatureEncoder,
    by_importance: Sequence[str],
    pooled: np.ndarray,
    resampled: Sequence[np.ndarray],
) -> tuple[str, list[Row]]:
    """The unit of account in words, and how much of it moves a case as far as each other step.

    The unit is that of the most important number column, preferring those that name their unit
    and are not on a log scale. Without a number column there are no trade-offs.
    """
    cases, phrasing = panel_of(work).cases, work.answers.instrument.phrasing
    steps = [
        step
        for name in by_importance
        if (step := _typical_step(work.columns[name], cases, phrasing.get(name, Phrasing())))
    ]
    numeric = [step for step in steps if step.column.type == "number"]
    if not numeric:
        return "", []
    logged = work.parameters["log1p"]
    unit = min(numeric, key=lambda step: (step.column.name in logged, not step.column.unit))

    # A missing value encodes as 0, so each row need hold only the column that changes.
    starts, ends = (
        pd.DataFrame([{s.column.name: getattr(s, side)} for s in steps], columns=by_importance)
        for side in ("start", "end")
    )
    moves = (encoder.transform(ends) - encoder.transform(starts)).T
    lengths = pd.DataFrame([np.linalg.norm(L @ moves, axis=0) for L in (pooled, *resampled)])
    per_unit = lengths[steps.index(unit)] / (float(unit.end) - float(unit.start))
    priced = [index for index, step in enumerate(steps) if step is not unit]
    rows = []
    for index in priced:
        row: Row = {"column": steps[index].column.name, "change": steps[index].words}
        row["equivalent"], row["low"], row["high"] = _ratio(lengths[index], per_unit)
        relative = _ratio(lengths[index], lengths[priced[0]])
        row["relative"], row["relative_low"], row["relative_high"] = relative
        rows.append(row)
    return f"{unit.column.unit or 'units'} of {unit.column.title}", rows


def _ratio(lengths: pd.Series, yardstick: pd.Series) -> Interval:
    """The pooled metric's, which comes first, within the range of 95% of the resampled ones."""
    ratios = lengths / yardstick.where(yardstick > 0)
    return Interval(ratios.iloc[0], *ratios.iloc[1:].quantile([0.025, 0.975]))


def _typical_step(column: Column, cases: pd.DataFrame, phrasing: Phrasing) -> Step | None:
    """A round step up from the median, or the switch between the two commonest categories."""
    if column.type != "number":
        levels = pd.Series(read_levels(cases, column.name))
        commonest = levels[levels != ""].value_counts().index[:2]
        if len(commonest) < 2:
            return None
        start, end = commonest
        return Step(
            column, start, end, f"{phrasing.phrase(end)} instead of {phrasing.phrase(start)}"
        )
    values = cases[column.name].dropna()
    if values.nunique() < 2:
        return None
    size = 10.0 ** np.floor(np.log10(values.std()))
    if (values % 1 == 0).all() and values.std() < 100:
        size = 1
    median = float(values.quantile(0.5, interpolation="lower"))
    words = f"{median + size:,.10g} instead of {median:,.10g} {as_unit(column.unit)}".strip()
    return Step(column, median, median + size, words)
