"""The one rule that divides cases, or people, into groups by a column. Needs no Django."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from survey.rules.columns import Column, as_text

MOST_GROUPS = 6
FEWEST_TO_COMPARE = 10
OTHER = "All others"
NO_GROUP = "In no group"


@dataclass(frozen=True)
class Groups:
    """It can place new cases too, so a model with thresholds by group keeps it.

    Attributes
    ----------
    column
        The name of the one that is read.
    names
        The column's chosen levels, or else its commonest values, and then perhaps `OTHER` for the
        rest. A case with no value, or of a rest too small to count, is in none.
    cut
        Set for a quantity, whose two groups are up to this value and over it.
    """

    column: str
    names: tuple[str, ...]
    cut: float | None = None

    @classmethod
    def of_column(
        cls, cases: pd.DataFrame, column: Column, fewest: int = FEWEST_TO_COMPARE
    ) -> Self:
        return cls.of(cases[column.name], column.type == "number", column.levels, fewest)

    @classmethod
    def of(
        cls, values: pd.Series, is_number: bool, levels: Iterable[str] = (), fewest: int = 1
    ) -> Self:
        """No group of a category has fewer than `fewest` members."""
        name, sizes = str(values.name), level_sizes(values)
        if is_number and len(sizes) > MOST_GROUPS:
            below_top = values[values < values.max()].max()
            cut = float(min(values.quantile(0.5, interpolation="lower"), below_top))
            return cls(name, (f"Up to {cut:g}", f"Over {cut:g}"), cut)
        large = list(sizes.index[(sizes >= fewest) & (sizes.index != OTHER)])
        # A single value left over is better named than called "all others".
        most = MOST_GROUPS + (len(sizes) == MOST_GROUPS + 1)
        kept = [level for level in levels if level in large] or large[:most]
        if sizes.drop(kept).sum() >= fewest:
            kept.append(OTHER)
        return cls(name, tuple(kept))

    def place(self, values: pd.Series) -> pd.Series:
        """Each value's group, as a category."""
        if self.cut is not None:
            return pd.cut(
                pd.to_numeric(values), [-np.inf, self.cut, np.inf], labels=list(self.names)
            )
        texts = as_levels(values)
        rest = OTHER if OTHER in self.names else None
        named = texts.where(texts.isin(self.names), rest).where(texts != "")
        return named.astype(pd.CategoricalDtype(self.names))

    def names_of(self, cases: pd.DataFrame) -> np.ndarray:
        """Each case's group as text, with `NO_GROUP` for those in none."""
        if self.column not in cases:
            raise ValueError(f"The cases have no column {self.column!r}, which gives their groups.")
        return self.place(cases[self.column]).astype(object).fillna(NO_GROUP).to_numpy(str)


def as_levels(values: pd.Series) -> pd.Series:
    """As text, with "" where a value is missing."""
    codes, distinct = pd.factorize(values)
    texts = np.array([*(as_text(value).strip() for value in distinct.tolist()), ""], dtype=object)
    return pd.Series(texts[codes], values.index, dtype=object, name=values.name)


def level_sizes(values: pd.Series) -> pd.Series:
    """The commonest first. Ties go by name, so that the order of rows never decides."""
    sizes = as_levels(values).value_counts().drop("", errors="ignore")
    return sizes.sort_index().sort_values(ascending=False, kind="stable")
