"""Comparing groups of participants."""

import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.shared.groups import groups_by_trait
from analysis.snapshots.answers import Answers
from analysis.statistics.intervals import UNKNOWN
from analysis.statistics.two_way import Mean

MEASURES = {"rating": "rating", "yes": "decision", "right": "accuracy"}


def compare_participants(judgments: pd.DataFrame, answers: Answers, trait: str) -> list[Row]:
    """Each group's means, and their difference from the first group that was asked."""
    if not trait:
        return []
    membership = groups_by_trait(answers, trait).reindex(judgments["participant"]).array
    groups = judgments.groupby(membership, observed=True)
    rating = answers.instrument.with_role("rating")
    rows = []
    for column, measure in MEASURES.items():
        low, high = rating.ends if rating and measure == "rating" else (0, 1)
        means = {group: Mean.of(own, own[column]) for group, own in groups if own[column].count()}
        for place, (group, mean) in enumerate(means.items()):
            is_share = measure != "rating"
            own = mean.share_interval() if is_share else mean.interval().within(low, high)
            gap = mean.minus(next(iter(means.values()))).interval() if place else UNKNOWN
            rows.append(
                {"measure": measure, "group": group, "participants": len(mean.by_rater[0])}
                | own.columns("mean")
                | gap.within(low - high, high - low).columns("difference")
            )
    return rows
