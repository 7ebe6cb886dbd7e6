"""The changes to a case whose effects are reported."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.groups import MOST_GROUPS, OTHER
from analysis.jobs.results import Row
from analysis.kinds.shared.steps import Step, by_frequency, wide_steps
from analysis.metric_learning import FeatureEncoder
from analysis.metric_learning.features import read_levels
from analysis.statistics.intervals import Effect
from analysis.statistics.multiplicity import RARE_ALARMS
from survey.rules.columns import Column, as_text
from survey.rules.refusal import Refusal
from survey.rules.vignette import Phrasing

BANDS = 4


@dataclass(frozen=True)
class Contrast:
    """A level against its column's reference, or one unit of a number over a step.

    `change` is that in the encoded features. `words` describes it `step` times over, which for a
    number is a change that readers can picture. `halves` are the two parts of that step.
    """

    column: str
    level: str | None
    reference: str | None
    words: str
    change: np.ndarray
    step: float = 1.0
    halves: tuple["Contrast", ...] = ()

    def telling(self, tested: Callable[[np.ndarray], Effect]) -> "Contrast":
        """Itself or, where the answer clearly turns round on the way, its larger half."""
        effects = [tested(half.change * half.step) for half in self.halves]
        sizes = [effect.estimate for effect in effects if effect.p_value() < RARE_ALARMS]
        if len(sizes) == 2 and sizes[0] * sizes[1] < 0:
            return self.halves[np.abs(sizes).argmax()]
        return self

    def row(self) -> Row:
        names = {"column": self.column, "level": self.level, "reference": self.reference}
        return {**names, "change": self.words}


@dataclass(frozen=True)
class Attribute:
    """One column of the judged cases, as the encoder sees it."""

    column: Column
    cases: pd.DataFrame
    encoder: FeatureEncoder
    phrasing: Phrasing
    is_ordered: bool = False  # whether its levels keep the column's order

    @property
    def is_own(self) -> np.ndarray:
        """Which features come from this column."""
        return np.array([feature.column == self.column.name for feature in self.encoder.features_])

    def levels(self) -> pd.Series:
        """Each case's level, commonest first unless a design orders them; or a number's band."""
        if self.column.type == "number":
            return _bands(self.cases[self.column.name])
        texts = pd.Series(read_levels(self.cases, self.column.name), self.cases.index)
        own = [f for f in self.encoder.features_ if f.column == self.column.name and f.levels]
        if own and (self.column.levels or own[-1].value == "other"):
            texts = texts.where(texts.isin([*own[-1].levels, ""]), OTHER)
        order = sorted(by_frequency(texts), key=lambda level: level == OTHER)
        if self.is_ordered:
            order = [level for level in self.column.levels if level in order]
        return texts.where(texts != "").astype(pd.CategoricalDtype(order))

    def contrasts(self, X: np.ndarray, reference: str | None) -> Iterator[Contrast]:
        name = self.column.name
        if self.column.type == "number":
            if steps := wide_steps(self.column, self.cases):
                whole, *halves = map(self._per_unit, steps)
                yield replace(whole, halves=tuple(halves))
            return
        levels = self.levels()
        encoded = {
            level: X[np.argmax(levels == level)] * self.is_own for level in levels.cat.categories
        }
        if reference and reference not in encoded:
            raise Refusal(f"“{name}” has no level “{reference}”. Choose from {', '.join(encoded)}.")
        reference = reference or next(iter(encoded), "")
        for level in encoded:
            if level != reference:
                words = f"{self.wording(level)} instead of {self.wording(reference)}"
                yield Contrast(name, level, reference, words, encoded[level] - encoded[reference])

    def _per_unit(self, step: Step) -> Contrast:
        move, straight = step.move(self.encoder), self.is_own.argmax()
        size = float(move[straight] * self.encoder.features_[straight].scale)
        return Contrast(self.column.name, None, None, step.words, move / size, size)

    def wording(self, level: str) -> str:
        return level if level == OTHER else self.phrasing.phrase(level)


def _bands(values: pd.Series) -> pd.Series:
    """A few values stay as they are. More are cut near their quartiles."""
    if values.nunique() > MOST_GROUPS:
        cuts = values.quantile(np.arange(1, BANDS) / BANDS, interpolation="lower").unique()
        bands = values.groupby(np.searchsorted(cuts, values))
        low, high = bands.transform("min"), bands.transform("max")
    else:
        low = high = values
    ends = pd.DataFrame({"low": low, "high": high})[values.notna()].sort_values("low")
    labels = pd.Series(
        [as_text(a) if a == b else f"{a:.6g} to {b:.6g}" for a, b in ends.to_numpy().tolist()],
        ends.index,
    )
    return labels.reindex(values.index).astype(pd.CategoricalDtype(labels.unique()))
