"""A statistic in several groups of judgments: as rows of a table, and in words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from analysis.dashboards.layout import Heading
from analysis.jobs.results import Row
from analysis.jobs.work import Work
from analysis.kinds.shared.arms import Arms
from analysis.statistics.intervals import UNKNOWN, ConfidenceInterval
from analysis.statistics.linearised import Estimate
from analysis.statistics.multiplicity import FALSE_ALARMS, holm
from analysis.statistics.two_way import Mean
from survey.rules.prose import listed

NO_DIFFERENCE = UNKNOWN.columns("difference") | {"p": None}
MOST_LISTED = 3


def compared_arms(work: Work) -> Arms | None:
    """None unless the job covers several conditions."""
    is_divided = len(work.answers.instrument.conditions) > 1 and not work.parameters["condition"]
    return Arms.of(work.answers) if is_divided else None


def beside_first(
    estimates: Mapping[Any, Estimate],
    judgments: pd.DataFrame,
    apart: pd.Series | None = None,
    *,
    arms: Arms | None = None,
    are_shares: bool = False,
) -> Iterator[Row]:
    """Each group's estimate, and its difference from that of the first group that has one.

    `apart` has each judgment's group, if the groups are of different people. If they are
    conditions, `arms` says how far dropout could have moved a difference.
    """
    known = {group: estimate for group, estimate in estimates.items() if estimate.is_known}
    means = {group: estimate.clustered(judgments) for group, estimate in known.items()}
    spreads, against = {group: means[group].rater_sd for group in means}, next(iter(known), "")
    for group, own in means.items():
        row = {"group": group, **(own.share_interval() if are_shares else own.interval())._asdict()}
        if group == against:
            yield row | {"against": None} | NO_DIFFERENCE
            continue
        gap = (known[group] - known[against]).clustered(judgments, apart)
        found = gap.between_shares(own, means[against]) if are_shares else gap.interval()
        if arms:
            found = arms.widened(found, group, against, spreads)
        yield row | {"against": against} | difference_cells(gap, found)


def difference_cells(gap: Mean, interval: ConfidenceInterval | None = None) -> Row:
    found = interval or gap.interval()
    return found.columns("difference") | {"p": gap.p_value(found)}


def mark_clear(rows: Iterable[Row]) -> None:
    """Give `clear` to all the rows that one page may name, whatever their tables, by their `p`."""
    tested = [row for row in rows if pd.notna(row["p"])]
    for row, p in zip(tested, holm([row["p"] for row in tested]), strict=True):
        row["clear"] = bool(p < FALSE_ALARMS)


def each_group(rows: Sequence[Row], figure: Heading, word: str = "in") -> str:
    """One measure's figure in each group, and whether the others differ from the first.

    Of many groups, it gives the first and the one that differs most.
    """
    first, *others = rows
    clear = [row for row in others if row.get("clear")]
    if len(rows) > MOST_LISTED:
        rows = [first, max(clear or others, key=lambda row: abs(row["difference"]))]
    figures = listed(f"{figure.show(row[figure.key])} {word} “{row['group']}”" for row in rows)
    if all(row["p"] is None for row in others):
        return f"{figures}, which these answers are too few or too alike to compare"
    if not clear:
        return f"{figures}, with no clear difference"
    if len(rows) == 2:
        return f"{figures}, a clear difference"
    unlike = "the last two" if len(clear) == 2 else f"“{clear[0]['group']}”"
    return f"{figures}, with {unlike} clearly unlike the first"
