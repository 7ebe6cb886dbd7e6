"""Numbers and names as they read in a dashboard's sentences."""

from collections.abc import Iterable

from analysis.dashboards.marks import shortened
from analysis.jobs.results import Result
from survey.rules.prose import listed


def column_titles(result: Result) -> dict[str, str]:
    stored = {column.name: column.title for column in result.job.case_set.columns}
    return stored | result.facts.get("drawn", {}) | result.facts.get("other_answers", {})


def quoted(names: Iterable[str]) -> str:
    return listed(f"“{name}”" for name in names)


def cited(question: str) -> str:
    """In quotation marks, and short enough for a finding."""
    return f"“{shortened(question, 90)}”"


def signed(value: float, digits: int = 3) -> str:
    return f"{value:+z.{digits}f}".replace("-", "−")


def amount(value: float) -> str:
    """Two significant figures, which is all that a wide interval supports."""
    return f"{float(f'{value:.2g}'):,.10g}"


def cannot_read(columns: Iterable[str]) -> str:
    return f"This analysis cannot use texts or pictures, so it leaves out {quoted(columns)}."
