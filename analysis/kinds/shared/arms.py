"""Whom a comparison of conditions may use, and how far those who left could have moved it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd
from scipy import special

from analysis.snapshots.answers import Answers
from analysis.statistics.intervals import ConfidenceInterval
from analysis.statistics.multiplicity import FALSE_ALARMS
from survey.rules.prose import counted, listed

ENOUGH_IN_AN_ARM = 5


@dataclass(frozen=True)
class Arms:
    """
    Attributes
    ----------
    groups
        Each participant's condition by its label, as an ordered category. It is missing for anyone
        who could not have been in the others, because they came before those were added.
    started
        By label: those people, and the others who started beside them but are not included.
    is_assigned
        Whether Likewise drew the conditions.
    """

    groups: pd.Series
    started: pd.Series
    is_assigned: bool

    @classmethod
    def of(cls, answers: Answers) -> Self:
        people, lost = answers.participants, answers.lost
        labels = {arm.key: arm.label for arm in answers.instrument.conditions}
        order = pd.CategoricalDtype(list(dict.fromkeys(labels.values())))
        is_imported = people["origin"] == "imported"
        is_compared = pd.Series(True, people.index)
        if not is_imported.all():
            versions, is_compared = _concurrent(answers)
            is_compared |= is_imported
            lost = lost[lost["protocol_version"].isin(versions)]
        groups = people["condition"].where(is_compared).map(labels).astype(order)
        gone = lost.groupby(lost["condition"].map(labels).astype(order), observed=False)["count"]
        started = groups.value_counts(sort=False) + gone.sum().astype(int)
        return cls(groups, started, not is_imported.any())

    @cached_property
    def included(self) -> pd.Series:
        return self.groups.value_counts(sort=False)

    @cached_property
    def dropout_p(self) -> float:
        """Pearson's test that every condition kept the same share of those who started."""
        started, included = (counts[self.started > 0] for counts in (self.started, self.included))
        if len(started) < 2 or (share := included.sum() / started.sum()) in (0, 1):
            return 1.0
        squares = ((included - share * started) ** 2 / (started * share * (1 - share))).sum()
        return float(special.chdtrc(len(started) - 1, squares))

    @property
    def lost_unevenly(self) -> bool:
        return self.dropout_p < FALSE_ALARMS

    def slack(self, one: str, other: str, spreads: Mapping[str, float]) -> float:
        """How far uneven dropout alone could move a difference between two conditions' means.

        `spreads` has each one's standard deviation between people. As in Lee's bounds, the fuller
        condition holds a share q of people who would have left the other, and leaving out any such
        share moves a mean by at most `sqrt(q / (1 - q))` standard deviations.
        """
        kept = (self.included / self.started)[[one, other]]
        if not self.lost_unevenly or not kept.min() > 0:
            return 0.0
        return spreads[str(kept.idxmax())] * math.sqrt(kept.max() / kept.min() - 1)

    def widened(
        self, difference: ConfidenceInterval, one: str, other: str, spreads: Mapping[str, float]
    ) -> ConfidenceInterval:
        slack = self.slack(one, other, spreads)
        return difference._replace(low=difference.low - slack, high=difference.high + slack)

    def facts(self) -> dict[str, Any]:
        """For a result to hold, and `arm_cautions` to read."""
        return {
            "is_assigned": self.is_assigned,
            "lost_unevenly": self.lost_unevenly,
            "dropout_p": self.dropout_p,
            "not_compared": int(self.groups.isna().sum()),
            "counts": [
                {"group": label, "started": started, "included": self.included[label]}
                for label, started in self.started.items()
            ],
        }


def arm_cautions(facts: Mapping[str, Any]) -> Iterator[str]:
    if facts["not_compared"]:
        yield (
            "A condition was added while the study ran. The comparison of conditions leaves out "
            f"{counted(facts['not_compared'], 'participant')} who could not have been in each."
        )
    if facts["lost_unevenly"]:
        counts = (
            f"{row['included']:,} of {row['started']:,} in “{row['group']}”"
            for row in facts["counts"]
        )
        yield (
            f"Dropout differed by condition. Of those who started, {listed(counts)} are included. "
            "So the conditions may hold different kinds of people, and the intervals of their "
            "differences are widened by as much as that could explain."
        )


def _concurrent(answers: Answers) -> tuple[list[int], pd.Series]:
    """The versions that share the most useful set of conditions, and who was drawn among those."""
    people = answers.participants
    offered = {version: set(one.arms) for version, one in sorted(answers.versions.items())}
    cohorts = []
    for arms in {frozenset(arms): None for arms in offered.values()}:
        versions = [version for version in offered if offered[version] == arms]
        own = people[people["protocol_version"].isin(versions)].sort_values("arrival")
        older = set().union(*(offered[version] for version in offered if version < versions[0]))
        # Under 1.0 and 1.1, a new condition took every newcomer until it had caught up.
        caught_up = own["condition"].isin(older).cummax()
        if older & arms and (~caught_up).sum() > len(arms - older):
            own = own[caught_up]
        sizes = own["condition"].value_counts()
        worth = (sizes >= ENOUGH_IN_AN_ARM).sum(), len(sizes), len(own)
        cohorts.append((worth, versions, own.index))
    _, versions, members = max(cohorts, key=lambda cohort: cohort[0])
    return versions, pd.Series(people.index.isin(members), people.index)
