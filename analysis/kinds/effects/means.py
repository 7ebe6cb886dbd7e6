"""Marginal means, for everyone and in groups."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.effects.contrasts import Attribute
from analysis.kinds.effects.model import Judged
from analysis.kinds.shared.arms import Arms
from analysis.kinds.shared.comparing import beside_first
from analysis.statistics.intervals import ConfidenceInterval
from analysis.statistics.linearised import mean
from analysis.statistics.two_way import Mean


class Means:
    """Without `over_cases`, the cases are all that there could be, and only people are a sample."""

    def __init__(self, judged: Judged, *, is_scale: bool, over_cases: bool) -> None:
        self._judged, self._is_scale, self._over_cases = judged, is_scale, over_cases
        judgments = judged.judgments
        self._clusters = judgments.assign(case=judgments["stored"] if over_cases else 0)

    def overall(self, attribute: Attribute) -> Iterator[Row]:
        for names, own in self._by_level(attribute):
            yield {
                **names,
                **self._mean(own),
                "cases": own["stored"].nunique(),
                "judgments": len(own),
            }

    def of_groups(self, groups: pd.Categorical, arms: Arms | None) -> Iterator[Row]:
        """Each group of people's mean answer, and its difference from the first group's."""
        yield from self._beside_first(self._clusters, groups, of_raters=True, arms=arms)

    def in_groups(
        self, attribute: Attribute, groups: pd.Categorical, *, of_raters: bool, arms: Arms | None
    ) -> Iterator[Row]:
        """Each group's mean at each level, and its difference from the first group's."""
        for names, at_level in self._by_level(attribute):
            for row in self._beside_first(at_level, groups, of_raters=of_raters, arms=arms):
                yield names | row

    def _beside_first(
        self, rows: pd.DataFrame, groups: pd.Categorical, *, of_raters: bool, arms: Arms | None
    ) -> Iterator[Row]:
        membership = pd.Series(groups, self._clusters.index)
        members = dict(iter(rows.groupby(membership, observed=True)))
        estimates = {group: mean(own["value"]) for group, own in members.items()}
        for row in beside_first(estimates, rows, membership if of_raters else None, arms=arms):
            own = members[row["group"]]
            del row["estimate"]
            yield {**row, **self._mean(own), "judgments": len(own)}

    def _by_level(self, attribute: Attribute) -> Iterator[tuple[Row, pd.DataFrame]]:
        levels = attribute.levels().array.take(self._judged.judgments["case"].to_numpy())
        for level, own in self._clusters.groupby(levels, observed=True):
            label = attribute.wording(str(level))
            yield {"column": attribute.column.name, "level": level, "label": label}, own

    def _mean(self, own: pd.DataFrame) -> Row:
        found = Mean.of(own, own["value"], by_person=False)
        if self._over_cases and len(found.by_case) == 1:
            interval = ConfidenceInterval(found.estimate, np.nan, np.nan)
        elif self._is_scale:
            interval = found.interval().within(*self._judged.ends)
        else:
            interval = found.share_interval()
        return interval.cells("mean")
