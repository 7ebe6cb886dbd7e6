"""The groups that a protected column makes, and which of them the others are compared with."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.kinds.shared.groups import MOST_GROUPS, OTHER
from analysis.metric_learning.features import read_levels
from survey.rules.columns import Column

FEWEST_IN_A_GROUP = 10


@dataclass(frozen=True)
class Grouping:
    """`members` has a mask of the cases for each group that is large enough, the reference last."""

    column: Column
    members: dict[str, np.ndarray]

    @property
    def reference(self) -> str:
        return list(self.members)[-1]

    @property
    def compared(self) -> list[str]:
        return list(self.members)[:-1]

    def cells(self, group: str) -> dict[str, str]:
        """What says, in a row of a table, which groups it compares."""
        return {"column": self.column.name, "group": group, "reference": self.reference}


def protected_columns(columns: Iterable[Column]) -> list[Column]:
    return [column for column in columns if column.protected and not column.is_hidden]


def groupings(cases: pd.DataFrame, columns: Iterable[Column]) -> list[Grouping]:
    """For those of the columns that make two groups or more."""
    found = (Grouping(column, _members(cases, column)) for column in columns)
    return [grouping for grouping in found if len(grouping.members) > 1]


def _members(cases: pd.DataFrame, column: Column) -> dict[str, np.ndarray]:
    """The reference is the last of the column's chosen levels, or else its commonest value."""
    labels = read_levels(cases, column.name)
    sizes = pd.Series(labels[labels != ""]).value_counts().sort_index()
    if column.type == "number" and len(sizes) > MOST_GROUPS:
        members = _halves(cases[column.name])
    else:
        large = sizes[sizes >= FEWEST_IN_A_GROUP].sort_values(ascending=False, kind="stable")
        commonest = list(large.index[:MOST_GROUPS])
        levels = [level for level in column.levels if level in large]
        levels = levels or commonest[1:] + commonest[:1]
        members = {level: labels == level for level in levels}
        rest = ~np.isin(labels, [*levels, ""]) | members.pop(OTHER, False)
        members[OTHER] = rest
        if len(members) > 2:
            reference = list(members)[-2]
            members[reference] = members.pop(reference)
    return {name: mask for name, mask in members.items() if mask.sum() >= FEWEST_IN_A_GROUP}


def _halves(values: pd.Series) -> dict[str, np.ndarray]:
    middle = min(values.quantile(0.5, interpolation="lower"), values[values < values.max()].max())
    return {
        f"Up to {middle:g}": (values <= middle).to_numpy(),
        f"Over {middle:g}": (values > middle).to_numpy(),
    }
