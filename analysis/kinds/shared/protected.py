"""The groups that a protected column makes, and which of them the others are compared with."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.groups import FEWEST_TO_COMPARE, OTHER, Groups
from survey.rules.columns import Column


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
    groups = Groups.of_column(cases, column)
    placed, names = groups.place(cases[column.name]), list(groups.names)
    named = [name for name in names if name != OTHER]
    if groups.cut is None and len(named) > 1:
        reference = named[-1] if named[-1] in column.levels else named[0]
        names.sort(key=lambda name: name == reference)
    members = {name: (placed == name).to_numpy() for name in names}
    return {name: mask for name, mask in members.items() if mask.sum() >= FEWEST_TO_COMPARE}
