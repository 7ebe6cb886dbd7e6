"""Whether a rerun's tables match those in a package. No Django."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from survey.rules.prose import counted, listed

# Another processor or library release may round differently, and nobody reports so many digits.
RELATIVE_TOLERANCE = 1e-6
ABSOLUTE_TOLERANCE = 1e-9

Row = Mapping[str, Any]
Tables = Mapping[str, Sequence[Row]]


@dataclass(frozen=True)
class Match:
    values: int
    rounded: int  # unequal, but within the tolerance
    differences: list[str]
    superseded: list[str]  # tables that differ because their method has been corrected

    @property
    def matches(self) -> bool:
        return not self.differences

    def __str__(self) -> str:
        if self.differences:
            return f"{counted(len(self.differences), 'difference')}, such as {self.differences[0]}"
        values = f"all {self.values:,} values"
        if self.superseded:
            values = f"superseded by a corrected method: {listed(self.superseded)}"
            if not self.values:
                return values
            values += f". The other {self.values:,} values"
        if self.rounded:
            return f"{values} match, {self.rounded:,} of them to within rounding"
        return f"{values} are identical"


def compare_tables(
    recorded: Tables, rerun: Tables, is_corrected: Callable[[str], bool] = lambda name: False
) -> Match:
    """Tables and columns that only the rerun has come from a later release, and do not count.

    `is_corrected` is asked about "table" and "table.column". A change there is no mismatch.
    """
    values, rounded, differences, superseded = 0, 0, [], []
    scales = _scales(recorded)
    for table, column, place, before, after in _pairs(recorded, rerun):
        agree = before == after or _are_close(before, after, scales[table, column])
        if not agree and (is_corrected(table) or is_corrected(f"{table}.{column}")):
            superseded.append(table)
            continue
        values += 1
        rounded += agree and before != after
        if not agree:
            differences.append(f"{table}, {place}: {before!r} in the package, {after!r} now")
    return Match(values, rounded, differences, list(dict.fromkeys(superseded)))


def _pairs(recorded: Tables, rerun: Tables) -> Iterator[tuple[str, str, str, Any, Any]]:
    for name, rows in recorded.items():
        again = rerun.get(name, [])
        if len(rows) != len(again):
            yield name, "", "number of rows", len(rows), len(again)
            continue
        for number, (before, after) in enumerate(_matched(rows, again), start=1):
            for column, value in before.items():
                yield name, column, f"row {number}, {column}", value, after.get(column)


def _matched(rows: Sequence[Row], again: Sequence[Row]) -> Iterator[tuple[Row, Row]]:
    """By their places, except that pseudonyms may order people otherwise than their ids."""

    def places(table: Sequence[Row]) -> list[int]:
        return sorted(range(len(table)), key=lambda at: str(table[at].get("participant", "")))

    for before, after in sorted(zip(places(rows), places(again), strict=True)):
        yield rows[before], again[after]


def _scales(tables: Tables) -> dict[tuple[str, str], float]:
    """Each column's largest magnitude, since a value near zero carries its neighbours' rounding.

    It is at most 1, so that no large value excuses a change in a small one.
    """
    scales: dict[tuple[str, str], float] = defaultdict(float)
    for name, rows in tables.items():
        for column, value in chain.from_iterable(row.items() for row in rows):
            if isinstance(value, float):
                scales[name, column] = min(max(scales[name, column], abs(value)), 1)
    return scales


def _are_close(before: Any, after: Any, scale: float) -> bool:
    slack = max(RELATIVE_TOLERANCE * scale, ABSOLUTE_TOLERANCE)
    return (
        isinstance(before, float)
        and isinstance(after, float)
        and math.isclose(before, after, rel_tol=RELATIVE_TOLERANCE, abs_tol=slack)
    )
