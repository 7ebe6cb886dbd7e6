"""A change to one column that a reader can picture, and that real cases show."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from survey.rules.columns import Column, as_text
from survey.rules.vignette import Phrasing

if TYPE_CHECKING:
    from analysis.metric_learning import FeatureEncoder


@dataclass(frozen=True)
class Step:
    column: Column
    start: float | str
    end: float | str
    words: str

    def move(self, encoder: "FeatureEncoder") -> np.ndarray:
        """The change in the encoded features."""
        # A missing value encodes as 0, so these rows need hold only the column that changes.
        names = [column["column"] for column in encoder.columns]
        ends = pd.DataFrame({self.column.name: [self.start, self.end]}, columns=names)
        return np.diff(encoder.transform(ends), axis=0)[0]


def typical_step(column: Column, cases: pd.DataFrame, phrasing: Phrasing | None) -> Step | None:
    """A round step in a number, or the switch between the two commonest categories.

    None if the column never varies.
    """
    values, phrasing = cases[column.name].dropna(), phrasing or Phrasing()
    if column.type == "number":
        if values.nunique() < 2:
            return None
        low, high = _round_step(values)
        return Step(column, low, high, _in_words(column, low, high))
    if len(levels := by_frequency(values)) < 2:
        return None
    start, end = levels[:2]
    return Step(column, start, end, f"{phrasing.phrase(end)} instead of {phrasing.phrase(start)}")


def wide_steps(column: Column, cases: pd.DataFrame) -> list[Step]:
    """Across the middle 80% of a number's values, and then across each half of that.

    A curve's rise is known far better over a wide step than a short one. There are no halves if
    the median is at an end, and no step if the number never varies.
    """
    values = cases[column.name].dropna()
    if values.nunique() < 2:
        return []
    low, middle, high = map(float, values.quantile([0.1, 0.5, 0.9], interpolation="nearest"))
    ends = [(low, high) if low < high else _round_step(values)]
    if low < middle < high:
        ends += [(low, middle), (middle, high)]
    return [Step(column, start, end, _in_words(column, start, end)) for start, end in ends]


def by_frequency(values: pd.Series) -> list[str]:
    """A category's levels, commonest first. Ties go by name, so that row order never decides."""
    counts = values.value_counts().groupby(lambda value: as_text(value).strip()).sum()
    return list(counts.drop("", errors="ignore").sort_values(ascending=False, kind="stable").index)


def as_unit(unit: str) -> str:
    """To follow a number. A unit such as £1,000 is itself an amount, so it multiplies."""
    return f"× {unit}" if any(map(str.isdigit, unit)) else unit


def _in_words(column: Column, low: float, high: float) -> str:
    after = "" if column.with_unit("") else as_unit(column.unit)
    start, end = (column.with_unit(f"{value:,.10g}") for value in (low, high))
    return f"{end} instead of {start} {after}".strip()


def _round_step(values: pd.Series) -> tuple[float, float]:
    """The median and the value nearest to a round distance from it, upward if there is any.

    The distance is near a standard deviation in any unit, so that columns' steps compare.
    """
    seen, spread = np.unique(values), values.std()
    sizes = np.array([1, 2, 5, 10]) * 10.0 ** np.floor(np.log10(spread))
    size = sizes[np.abs(np.log(sizes / spread)).argmin()]
    median = float(values.quantile(0.5, interpolation="lower"))
    others = seen[seen > median] if median < seen[-1] else seen[:-1]
    other = float(others[np.abs(np.abs(others - median) - size).argmin()])
    return min(median, other), max(median, other)
