"""Names and phrases that the dashboard and its charts share."""

from analysis.jobs.results import Result, Row
from analysis.learners import LEARNERS

LOSS_TITLES = {
    "triplet": "Triplet",
    "symmetric": "Symmetric triplet",
    "knn_l1": "kNN L1",
    "knn_l2": "kNN L2",
}
PANEL_METRICS = {"pooled": "Pooled", "personal": "Personal, shrunk to pooled"}


def learner_label(key: str) -> str:
    return LEARNERS[key].label if key in LEARNERS else PANEL_METRICS.get(key, key)


def column_titles(result: Result) -> dict[str, str]:
    return {column.name: column.title for column in result.job.case_set.columns}


def signed(value: float, digits: int = 3) -> str:
    return f"{value:+.{digits}f}".replace("-", "−")


def amount(value: float) -> str:
    """Two significant figures, which is all that a trade-off's interval supports."""
    return f"{float(f'{value:.2g}'):,.10g}"


def as_unit(unit: str) -> str:
    """To follow a number. A unit such as £1,000 is itself an amount, so it multiplies."""
    return f"× {unit}" if unit and not unit[0].isalpha() else unit


def bracket(row: Row, digits: int = 3) -> str:
    """The row's interval, to follow its estimate in a sentence."""
    if row["low"] is None:
        return ""
    return f" (95% interval {signed(row['low'], digits)} to {signed(row['high'], digits)})"


def direction(row: Row) -> int:
    """The sign that the row's whole interval has, or 0 if it includes zero or is unknown."""
    return 0 if row["low"] is None else (row["low"] > 0) - (row["high"] < 0)
