"""Dividing cases into groups by one of their columns."""

from collections.abc import Iterable

import pandas as pd

from survey.rules.columns import Column

MOST_GROUPS = 6
OTHER = "All others"


def group_choices(columns: Iterable[Column]) -> list[tuple[str, str]]:
    """The columns to group by, the likeliest first, and then none."""
    usable = [column for column in columns if column.type == "category" and not column.is_hidden]
    usable.sort(key=lambda column: (not column.protected, not column.levels))
    return [*((column.name, column.title) for column in usable), ("", "None")]


def groups_of(cases: pd.DataFrame, column: Column) -> pd.Series:
    """Each case's group: the column's chosen levels or else its commonest, and then the rest."""
    return commonest(cases[column.name], column.levels)


def commonest(values: pd.Series, levels: Iterable[str] = ()) -> pd.Series:
    kept = list(levels) or list(values.value_counts().index[:MOST_GROUPS])
    grouped = values.where(values.isin(kept) | values.isna(), OTHER)
    order = pd.CategoricalDtype(list(dict.fromkeys([*kept, OTHER])))
    return grouped.astype(order).cat.remove_unused_categories()
