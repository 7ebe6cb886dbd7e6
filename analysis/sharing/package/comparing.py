"""Whether a rerun's tables match those in a package. No Django."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from survey.rules.prose import counted

# Another processor or library release may round differently, and nobody reports so many digits.
RELATIVE_TOLERANCE = 1e-6
ABSOLUTE_TOLERANCE = 1e-9

Tables = Mapping[str, Sequence[Mapping[str, Any]]]


@dataclass(frozen=True)
class Comparison:
    values: int
    rounded: int  # unequal, but within the tolerance
    differences: list[str]

    @property
    def matches(self) -> bool:
        return not self.differences

    def __str__(self) -> str:
        if self.differences:
            return f"{counted(len(self.differences), 'difference')}, such as {self.differences[0]}"
        if self.rounded:
            return f"all {self.values:,} values match, {self.rounded:,} of them to within rounding"
        return f"all {self.values:,} values are identical"


def compare_tables(recorded: Tables, rerun: Tables) -> Comparison:
    """Tables and columns that only the rerun has come from a later release, and do not count."""
    values, rounded, differences = 0, 0, []
    for place, before, after in _pairs(recorded, rerun):
        values += 1
        if before == after:
            continue
        if _are_close(before, after):
            rounded += 1
        else:
            differences.append(f"{place}: {before!r} in the package, {after!r} now")
    return Comparison(values, rounded, differences)


def _pairs(recorded: Tables, rerun: Tables) -> Iterator[tuple[str, Any, Any]]:
    for name, rows in recorded.items():
        again = rerun.get(name, [])
        if len(rows) != len(again):
            yield f"{name}, number of rows", len(rows), len(again)
            continue
        for number, (before, after) in enumerate(zip(rows, again, strict=True), start=1):
            for column, value in before.items():
                yield f"{name}, row {number}, {column}", value, after.get(column)


def _are_close(before: Any, after: Any) -> bool:
    return (
        isinstance(before, float)
        and isinstance(after, float)
        and math.isclose(before, after, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
    )
