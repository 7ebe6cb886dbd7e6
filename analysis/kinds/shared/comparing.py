"""A statistic in several groups of judgments, as rows of a table."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from analysis.jobs.results import Row
from analysis.statistics.intervals import UNKNOWN
from analysis.statistics.linearised import Estimate


def beside_first(
    estimates: Mapping[Any, Estimate], judgments: pd.DataFrame, apart: pd.Series | None = None
) -> Iterator[Row]:
    """Each group's estimate, and its difference from that of the first group that has one.

    `apart` has each judgment's group, if the groups are of different people.
    """
    known = {group: estimate for group, estimate in estimates.items() if estimate.is_known}
    for place, (group, estimate) in enumerate(known.items()):
        against = next(iter(known))
        gap = (estimate - known[against]).interval(judgments, apart=apart) if place else UNKNOWN
        yield {
            "group": group,
            **estimate.interval(judgments)._asdict(),
            "against": against if place else None,
            **gap.columns("difference"),
        }
