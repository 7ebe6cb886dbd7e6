"""Whether a metric was learned at all, and what it attends to, from ratings or comparisons."""

from collections.abc import Iterable

from analysis.dashboards.estimates import Estimates
from analysis.dashboards.phrases import column_titles
from analysis.jobs.results import Result, Row
from analysis.statistics.intervals import ConfidenceInterval
from analysis.statistics.multiplicity import FALSE_ALARMS
from survey.rules.prose import listed

NO_BETTER_THAN_CHANCE = (
    "These columns predict the answers no better than chance. Collect more answers, or choose "
    "columns that participants went by."
)
# Evidence this strong needs no held-out test, for which each person may have too few answers.
STRONG = 0.01
# A held-out error that is surely within this share of chance's is as good as chance.
NEGLIGIBLE = 0.01
DRAWS_STORED = 30


def beats_chance(p: float, error: ConfidenceInterval, *, chance: float) -> bool:
    """`p` tests that no column matters, and `error` is the share of held-out mistakes."""
    if p < STRONG:
        return not error.low > chance * (1 - NEGLIGIBLE)
    return p < FALSE_ALARMS and error.high < chance


def no_importance(columns: Iterable[str]) -> list[Row]:
    return [
        {"column": name, "share": 0.0, "low": 0.0, "high": 1.0, "clear": False} for name in columns
    ]


def shares_of(result: Result) -> Estimates:
    titles = column_titles(result)
    return Estimates(
        result.tables["importance"],
        "share",
        lambda row: f"“{titles[row['column']]}”",
        lambda share: "under 1%" if share < 0.005 else f"{share:.0%}",
    )


def leading_columns(result: Result) -> str:
    """The two clear columns with most weight, and the others down to the last protected one."""
    shares = shares_of(result)
    protected = {column.name for column in result.job.case_set.columns if column.protected}
    names = {
        row["column"]: f"{shares.name(row)} ({shares.show(row['share'])})" for row in shares.clear
    }
    leaders = ", and then to ".join(list(names.values())[:2])
    last = max((place for place, column in enumerate(names, 1) if column in protected), default=0)
    if lesser := list(names.values())[2:last]:
        return f"{leaders}, with some to {listed(lesser)}"
    return leaders
