"""Comparing groups of participants."""

import math
from dataclasses import dataclass
from typing import Self

import pandas as pd

from analysis.jobs.results import Row
from analysis.jobs.work import Work
from analysis.kinds.shared.arms import Arms
from analysis.kinds.shared.comparing import beside_first, compared_arms
from analysis.kinds.shared.groups import CONDITION, groups_by_trait
from analysis.statistics.linearised import mean_by_person
from survey.rules.questions import Question

MEASURES = {"rating": "rating", "yes": "decision", "right": "accuracy"}


@dataclass(frozen=True)
class ParticipantGroups:
    """`members` has the group of each participant who is compared. Conditions also have `arms`."""

    members: pd.Series
    arms: Arms | None

    @classmethod
    def of(cls, work: Work) -> Self | None:
        if not (trait := work.parameters["compare_by"]):
            return None
        arms = compared_arms(work) if trait == CONDITION else None
        return cls(arms.groups if arms else groups_by_trait(work.answers, trait), arms)

    def of_each(self, judgments: pd.DataFrame) -> pd.Series:
        return pd.Series(self.members.reindex(judgments["participant"]).array, judgments.index)


def compare_participants(
    judgments: pd.DataFrame, groups: ParticipantGroups, rating: Question | None
) -> list[Row]:
    """Each group's means, and their difference from the first group that was asked.

    A mean on a bounded scale is treated as a share of it, which keeps intervals wide at its ends.
    """
    apart, people, rows = groups.of_each(judgments), judgments["participant"], []
    for column, measure in MEASURES.items():
        low, high = rating.ends if rating and measure == "rating" else (0, 1)
        is_bounded = 0 < high - low < math.inf
        start, span = (low, high - low) if is_bounded else (0, 1)
        values = dict(iter(((judgments[column] - start) / span).groupby(apart, observed=True)))
        means = {group: mean_by_person(own, people) for group, own in values.items()}
        for row in beside_first(means, judgments, apart, arms=groups.arms, are_shares=is_bounded):
            ends = {"mean": "estimate", "mean_low": "low", "mean_high": "high"}
            rows.append(
                {"measure": measure, "group": row["group"]}
                | {"participants": people[means[row["group"]].pulls.index].nunique()}
                | {name: start + span * row[key] for name, key in ends.items()}
                | {key: span * row[key] for key in row if key.startswith("difference")}
                | {"p": row["p"]}
            )
    return rows
