"""Numbers and names as they read in a dashboard's sentences."""

from collections.abc import Iterable

from analysis.jobs.results import Result, Row
from survey.rules.prose import listed


def column_titles(result: Result) -> dict[str, str]:
    return {column.name: column.title for column in result.job.case_set.columns}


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


def direction(row: Row) -> int:
    """The sign that the row's whole interval has, or 0 if it includes zero or is unknown."""
    return 0 if row["low"] is None else (row["low"] > 0) - (row["high"] < 0)
