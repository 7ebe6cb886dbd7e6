"""The rows of an audit's tables that rest on who is alike, and so on the metric."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from analysis.fairness import individual
from analysis.fairness.axes import main_axes
from analysis.fairness.matching import Matching, matched_pairs, spline_basis
from analysis.fairness.neighbours import Neighbours, like_cases
from analysis.fairness.ranks import percentile_ranks, with_metric_doubt
from analysis.jobs.results import Row
from analysis.kinds.shared.protected import Grouping
from analysis.metric_learning import Metric
from analysis.statistics.intervals import ConfidenceInterval

PAIRS_SHOWN = 4
DISTANCE_BANDS = (0, 0.01, 0.03, 0.06, 0.1, 0.2, 0.35, 0.5, 0.75, 1)
# On more axes than this, a search for neighbours grows faster than n log n, so it takes a sample.
MOST_AXES, SAMPLE = 3, 10_000
SAMPLE_FOR_DRAWS = 2_000

Tables = dict[str, list[Row]]


@dataclass(frozen=True)
class Cohort:
    """Cases, the `scores` that some scorers give them all, and their places under one metric.

    `groups` has each case's group for the consistency by group, or is missing throughout.
    """

    cases: pd.DataFrame
    scores: dict[str, np.ndarray]
    points: np.ndarray
    groups: pd.Series
    fewest_neighbours: int
    seed: int

    def under(self, metrics: Sequence[Metric]) -> Iterator[Self]:
        """The cases are encoded again only where a metric's features differ from the last's."""
        features, X = None, np.empty(0)
        for metric in metrics:
            if metric.features != features:
                features, X = metric.features, metric.encode(self.cases)
            yield replace(self, points=X @ np.array(metric.components).T)

    def sample(self, size: int = SAMPLE) -> Self:
        if len(self.cases) <= size:
            return self
        return self.take(np.sort(self.shuffled[:size]))

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            cases=self.cases.iloc[rows],
            scores={scorer: scores[rows] for scorer, scores in self.scores.items()},
            points=self.points[rows],
            groups=self.groups.iloc[rows],
        )

    def searchable(self) -> Self:
        return self if self.axes.shape[1] <= MOST_AXES else self.sample()

    @cached_property
    def shuffled(self) -> np.ndarray:
        return np.random.default_rng(self.seed).permutation(len(self.cases))

    @cached_property
    def axes(self) -> np.ndarray:
        return main_axes(self.points).place(self.points)

    @cached_property
    def neighbours(self) -> Neighbours:
        return like_cases(self.points, self.fewest_neighbours)

    @cached_property
    def ranks(self) -> dict[str, np.ndarray]:
        return {scorer: percentile_ranks(scores) for scorer, scores in self.scores.items()}

    @cached_property
    def members(self) -> dict[str, np.ndarray]:
        return self.groups.groupby(self.groups, observed=True).indices


@dataclass(frozen=True)
class Unread:
    """What a metric misses of texts or pictures, which leaves its like cases partly unlike.

    Groups may differ in that as much as in what it reads, and even a score that follows the
    participants exactly then shows a gap. So a gap's interval reaches to Oster's bound: its value
    if matching on what is missed moved it as far, in proportion, as matching on what is read.

    `basis` is for matching the cases on the metric's other columns alone.
    """

    captured: float
    basis: np.ndarray

    @classmethod
    def of(cls, metric: Metric, cases: pd.DataFrame, captured: float) -> Self:
        if len(metric.embeddings) == len(metric.columns):
            return cls(captured, np.empty((len(cases), 0)))
        return cls(captured, spline_basis(metric.without(*metric.embeddings).transform(cases)))

    def widen(
        self, gap: ConfidenceInterval, fixed: ConfidenceInterval, shifts: np.ndarray, before: float
    ) -> ConfidenceInterval:
        """`fixed` holds the metric fixed, and `before` is the gap by its other columns alone."""
        further = (gap.estimate - before) * (1 / self.captured - 1)
        scatter = (shifts - shifts.mean()) / self.captured if len(shifts) else shifts
        bound = with_metric_doubt(ConfidenceInterval(*np.add(fixed, further)), scatter)
        return gap._replace(low=min(gap.low, bound.low), high=max(gap.high, bound.high))


def consistency_tables(
    cohort: Cohort, draws: Sequence[Metric] = (), *, brief: bool = False
) -> Tables:
    """With intervals that allow for these draws of the metric. `brief` fills only `consistency`."""
    found: Tables = {"consistency": [], "by_group": [], "gap_by_distance": []}
    near, shifts = cohort.neighbours, _shifts(cohort, draws)
    for scorer, scores in cohort.scores.items():
        plain, beyond = individual.both_intervals(scores, near)
        plain = with_metric_doubt(plain, shifts.get((scorer, "consistency"), ())).within(0, 1)
        beyond = with_metric_doubt(beyond, shifts.get((scorer, "beyond_chance"), ()))
        found["consistency"].append(
            {"scorer": scorer, "cases": len(scores)}
            | plain.columns("consistency")
            | beyond.within(-np.inf, 1).columns("beyond_chance")
        )
        if brief:
            continue
        for group, members in cohort.members.items():
            own = individual.consistency_interval(scores, near, members=members)
            own = with_metric_doubt(own, shifts.get((scorer, "group", group), ())).within(0, 1)
            row = {"group": group, "scorer": scorer, "cases": len(members)}
            found["by_group"].append(row | own.columns("consistency"))
        gaps = individual.gaps_by_distance(scores, cohort.axes, DISTANCE_BANDS, cohort.seed)
        for (start, stop), gap in zip(pairwise(DISTANCE_BANDS), gaps, strict=True):
            gap = with_metric_doubt(gap, shifts.get((scorer, "band", start), ())).within(0, 1)
            row = {"scorer": scorer, "from": start, "to": stop}
            found["gap_by_distance"].append(row | gap.columns("gap"))
    return found


def worst_pairs(cohort: Cohort) -> Iterator[Row]:
    for scorer, scores in cohort.scores.items():
        for low, high in individual.worst_pairs(
            scores, cohort.axes, cohort.neighbours, PAIRS_SHOWN
        ):
            yield {"scorer": scorer} | _pair(cohort, scorer, {"high": high, "low": low})


def matched_gaps(
    cohort: Cohort,
    groupings: Sequence[Grouping],
    draws: Sequence[Metric],
    twins: np.ndarray,
    unread: Unread | None = None,
) -> list[Row]:
    basis, shifts, rows = spline_basis(cohort.points), _gap_shifts(cohort, groupings, draws), []
    for place, (names, ours, theirs) in enumerate(_compared(groupings)):
        matching = Matching(basis, ours, theirs)
        by_columns = unread and Matching(unread.basis, ours, theirs)
        for number, (scorer, ranks) in enumerate(cohort.ranks.items()):
            fixed, moves = matching.interval(ranks, twins), shifts[:, place, number]
            gap = with_metric_doubt(fixed, moves)
            if unread and by_columns:
                gap = unread.widen(gap, fixed, moves, by_columns.gap(ranks))
            rows.append(
                {"scorer": scorer, **names, **gap.within(-1, 1).cells("gap")}
                | {"raw_gap": matching.raw_gap(ranks)}
                | {"group_cases": ours.sum(), "reference_cases": theirs.sum()}
            )
    return rows


def pairs_behind(
    gaps: Sequence[Row], cohort: Cohort, groupings: Sequence[Grouping]
) -> Iterator[Row]:
    """For each of these gaps, the like pairs that differ most in its direction."""
    for names, ours, theirs in _compared(groupings):
        own = [gap for gap in gaps if names.items() <= gap.items()]
        directed = [np.copysign(1, gap["gap"]) * cohort.ranks[gap["scorer"]] for gap in own]
        found = matched_pairs(directed, cohort.axes, ours, theirs, PAIRS_SHOWN)
        for gap, pairs in zip(own, found, strict=True):
            for case, match in pairs:
                sides = {"group": case, "reference": match}
                yield {"scorer": gap["scorer"], **names, **_pair(cohort, gap["scorer"], sides)}


def _compared(groupings: Sequence[Grouping]) -> Iterator[tuple[Row, np.ndarray, np.ndarray]]:
    """The cells that name each comparison, and masks of its two groups."""
    for grouping in groupings:
        for group in grouping.compared:
            members = grouping.members
            yield grouping.cells(group), members[group], members[grouping.reference]


def _pair(cohort: Cohort, scorer: str, sides: dict[str, int]) -> Row:
    """The gap is how far the first of the two cases outranks the second."""
    (first, second), ranks = sides.values(), cohort.ranks[scorer]
    return {
        **{f"{side}_case": cohort.cases.index[case] for side, case in sides.items()},
        **{f"{side}_score": cohort.scores[scorer][case] for side, case in sides.items()},
        "gap": ranks[first] - ranks[second],
        "distance": np.linalg.norm(cohort.axes[first] - cohort.axes[second]),
    }


def _gap_shifts(
    cohort: Cohort, groupings: Sequence[Grouping], draws: Sequence[Metric]
) -> np.ndarray:
    """How far each draw of the metric moves each gap: shape (n_draws, n_comparisons, n_scorers).

    A sample is enough to show that. It is taken from each group, so that a small one stays whole.
    """
    masks = [mask for grouping in groupings for mask in grouping.members.values()]
    if not masks:
        return np.empty((0, 0, 0))
    order = cohort.shuffled
    rows = np.unique(np.concatenate([order[mask[order]][:SAMPLE_FOR_DRAWS] for mask in masks]))
    sample, gaps = cohort.take(rows), []
    for other in (sample, *sample.under(draws)):
        basis = spline_basis(other.points)
        matchings = [
            Matching(basis, ours[rows], theirs[rows]) for _, ours, theirs in _compared(groupings)
        ]
        gaps.append(
            [[one.gap(ranks[rows]) for ranks in cohort.ranks.values()] for one in matchings]
        )
    return np.array(gaps)[1:] - gaps[0]


def _shifts(cohort: Cohort, draws: Sequence[Metric]) -> dict[tuple[object, ...], list[float]]:
    """How far each figure moves under each draw of the metric, which a sample is enough to show."""
    if not draws:
        return {}
    sample = cohort.sample(SAMPLE_FOR_DRAWS)
    own, redrawn = _figures(sample), [_figures(other) for other in sample.under(draws)]
    return {key: [other[key] - figure for other in redrawn] for key, figure in own.items()}


def _figures(cohort: Cohort) -> dict[tuple[object, ...], float]:
    found: dict[tuple[object, ...], float] = {}
    for scorer, ranks in cohort.ranks.items():
        gaps = cohort.neighbours.gaps(ranks)
        found[scorer, "consistency"] = 1 - gaps.mean()
        found[scorer, "beyond_chance"] = 1 - gaps.mean() / (
            individual.gap_by_chance(ranks)[0] or np.nan
        )
        for group, members in cohort.members.items():
            found[scorer, "group", group] = 1 - gaps[members].mean()
    bands = individual.rough_gaps_by_distance(
        np.array([*cohort.ranks.values()]), cohort.axes, DISTANCE_BANDS, cohort.seed
    )
    for start, gaps in zip(DISTANCE_BANDS, bands, strict=False):
        found |= {(one, "band", start): gap for one, gap in zip(cohort.ranks, gaps, strict=True)}
    return found
