"""Numbers and names as they read in a dashboard's sentences."""

from collections.abc import Iterable

from analysis.jobs.results import Result, Row
from survey.rules.prose import listed


def column_titles(result: Result) -> dict[str, str]:
    stored = {column.name: column.title for column in result.job.case_set.columns}
    return stored | result.facts.get("drawn", {})


def quoted(names: Iterable[str]) -> str:
    return listed(f"“{name}”" for name in names)


def signed(value: float, digits: int = 3) -> str:
    return f"{value:+z.{digits}f}".replace("-", "−")


def amount(value: float) -> str:
    """Two significant figures, which is all that a wide interval supports."""
    return f"{float(f'{value:.2g}'):,.10g}"


def bracket(row: Row, digits: int = 3) -> str:
    """The row's interval, to follow its estimate in a sentence."""
    if row["low"] is None:
        return ""
    return f" (95% interval {signed(row['low'], digits)} to {signed(row['high'], digits)})"


def direction(row: Row, column: str = "") -> int:
    """The sign that a whole interval has, or 0 if it includes zero or is unknown.

    It is the row's own interval, or that of one of its columns.
    """
    low, high = (row[f"{column}_{end}" if column else end] for end in ("low", "high"))
    return 0 if low is None else (low > 0) - (high < 0)
