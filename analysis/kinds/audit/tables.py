"""The rows of an audit's tables that need no metric."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.fairness import error_rates
from analysis.fairness.called_alike import JudgedPairs
from analysis.fairness.ranks import percentile_ranks
from analysis.jobs.results import Row
from analysis.kinds.audit.scorers import Scorer, scores_of
from analysis.kinds.shared.protected import Grouping
from analysis.statistics.discrimination import auc_interval, brier_score
from analysis.statistics.intervals import mean_interval, proportion_interval
from analysis.trained import TrainedModel


def called_alike(scorer: Scorer, pairs: JudgedPairs) -> Iterator[Row]:
    """A pair is treated differently if the score flags one of its cases and not the other."""
    alike, unlike = pairs.called(alike=True), pairs.called(alike=False)
    if not len(alike.ends):
        return
    scores, ranks = scorer.scores[scorer.scored], np.zeros(len(scorer.scores))
    ranks[scorer.scored] = percentile_ranks(scores)
    flagged = scorer.scores > scorer.threshold
    yield (
        {"scorer": scorer.key, "pairs": len(np.unique(alike.pair)), "threshold": scorer.threshold}
        | alike.mean_gap(flagged).cells("share")
        | unlike.mean_gap(flagged).columns("unlike_share")
        | alike.mean_gap(ranks).columns("gap")
    )


def flip(model: TrainedModel, cases: pd.DataFrame, grouping: Grouping, group: str) -> Row:
    """Each case of the two groups is scored as if in one, and then as if in the other."""
    name = grouping.column.name
    sides = [grouping.members[group], grouping.members[grouping.reference]]
    both, as_if = sides[0] | sides[1], []
    for side in sides:
        values = cases[name][side]
        is_number = grouping.column.type == "number"
        typical = values.quantile(0.5, "lower") if is_number else values.mode().iloc[0]
        as_if.append(cases.assign(**{name: cases[name].where(side, typical)})[both])
    outputs = [scores_of(model, version) for version in as_if]
    change, interval = outputs[0] - outputs[1], mean_interval(outputs[0] - outputs[1])
    decided = model.predict(as_if[0]) != model.predict(as_if[1])
    return (interval.within(-1, 1) if model.classes else interval).cells("change") | {
        "mean_size": np.abs(change).mean(),
        "largest": np.abs(change).max(),
        "decisions_changed": decided.mean() if model.classes else None,
    }


@dataclass(frozen=True)
class ScoredOutcomes:
    """A scorer on the cases whose outcomes it may be judged against."""

    scorer: str
    scores: np.ndarray
    positive: np.ndarray
    threshold: float

    @classmethod
    def of(cls, scorer: Scorer, rows: np.ndarray, positive: np.ndarray) -> "ScoredOutcomes":
        return cls(scorer.key, scorer.scores[rows], positive[rows], scorer.threshold)

    @property
    def flagged(self) -> np.ndarray:
        return self.scores > self.threshold


def accuracy(tested: ScoredOutcomes) -> Row:
    return (
        {"scorer": tested.scorer, "cases": len(tested.scores), "threshold": tested.threshold}
        | proportion_interval(tested.flagged == tested.positive).columns("accuracy")
        | auc_interval(tested.scores, tested.positive).columns("auc")
        | {"flagged": tested.flagged.mean(), "brier": brier_score(tested.scores, tested.positive)}
    )


def group_rates(tested: ScoredOutcomes, grouping: Grouping) -> Iterator[Row]:
    for group, members in grouping.members.items():
        positive = tested.positive[members]
        row: Row = {"scorer": tested.scorer, "column": grouping.column.name, "group": group}
        row |= {"cases": len(positive), "outcome_rate": positive.mean()}
        for name, values in error_rates.decisions(tested.flagged[members], positive).items():
            row |= proportion_interval(values).columns(name)
        yield row


def calibration(tested: ScoredOutcomes, grouping: Grouping) -> Iterator[Row]:
    for group, members in grouping.members.items():
        for band in error_rates.calibration(tested.scores, tested.positive, members):
            yield {
                "scorer": tested.scorer,
                "column": grouping.column.name,
                "group": group,
                "from": band.least,
                "to": band.most,
                "cases": band.cases,
                "mean_score": band.mean_score,
                **band.outcome_rate.columns("outcome_rate"),
            }
