"""Marginal means, for everyone and in groups."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.effects.model import Judged
from analysis.kinds.shared.arms import Arms
from analysis.kinds.shared.comparing import beside_first
from analysis.kinds.shared.contrasts import Attribute
from analysis.statistics.intervals import ConfidenceInterval
from analysis.statistics.linearised import mean
from analysis.statistics.two_way import Mean


class Means:
    """Without `over_cases`, the cases are all that there could be, and only people are a sample."""

    def __init__(self, judged: Judged, *, is_scale: bool, over_cases: bool) -> None:
        self._judged, self._is_scale, self._over_cases = judged, is_scale, over_cases
        judgments = judged.judgments
        self._clusters = judgments.assign(case=judgments["stored"] if over_cases else 0)
        self._wordings = [name for name in judged.samples if name != "stored"]

    def overall(self, attribute: Attribute) -> Iterator[Row]:
        for names, own in self._by_level(attribute):
            (cells,) = self._over_wordings(own, lambda rows: [self._mean(rows)])
            yield {**names, **cells, "cases": own["stored"].nunique(), "judgments": len(own)}

    def of_groups(self, groups: pd.Categorical, arms: Arms | None) -> Iterator[Row]:
        """Each group of people's mean answer, and its difference from the first group's."""
        compare = partial(self._beside_first, groups=groups, of_raters=True, arms=arms)
        yield from self._over_wordings(self._clusters, compare)

    def in_groups(
        self, attribute: Attribute, groups: pd.Categorical, *, of_raters: bool, arms: Arms | None
    ) -> Iterator[Row]:
        """Each group's mean at each level, and its difference from the first group's."""
        compare = partial(self._beside_first, groups=groups, of_raters=of_raters, arms=arms)
        for names, at_level in self._by_level(attribute):
            for row in self._over_wordings(at_level, compare):
                yield names | row

    def _over_wordings(
        self, rows: pd.DataFrame, figures_of: Callable[[pd.DataFrame], Iterable[Row]]
    ) -> list[Row]:
        """The figures, with what each sample of wordings adds to the people's uncertainty."""
        found = list(figures_of(rows))
        for name in self._wordings:
            plain, over = (figures_of(rows.assign(case=labels)) for labels in (0, rows[name]))
            for row, before, after in zip(found, plain, over, strict=True):
                _widen(row, before, after, self._judged.ends)
        return found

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


def _widen(row: Row, before: Row, after: Row, ends: tuple[float, float]) -> None:
    """Add to the row's intervals the variance that `after` has beyond `before`."""
    for centre, prefix in [("mean", ""), ("difference", "difference_")]:
        if pd.isna(row.get(centre)):
            continue
        for end, side in [(f"{prefix}low", -1), (f"{prefix}high", 1)]:
            own, without, wider = (
                np.square(one[end] - row[centre]) for one in (row, before, after)
            )
            row[end] = row[centre] + side * np.sqrt(own + np.fmax(wider - without, 0))
    row["low"], row["high"] = np.clip([row["low"], row["high"]], *ends)
    if row.get("p") is not None:
        row["p"] = np.fmax(row["p"], after["p"])
