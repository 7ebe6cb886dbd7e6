"""Answers and advice against the outcome."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.jobs.work import Work
from analysis.kinds.advice.influence import confirmed, plain_weights_by
from analysis.kinds.advice.weights import Weights
from analysis.kinds.shared.chances import event_of
from analysis.kinds.shared.comparing import difference_cells
from analysis.statistics.intervals import UNKNOWN
from analysis.statistics.linearised import NOT_ESTIMATED, Estimate, auc, brier, mean, slope
from survey.rules.questions import Question

RANGES = {"brier": (0, 1), "auc": (0, 1), "error": (0, np.inf), "accuracy": (0, 1)}
QUALITIES = pd.CategoricalDtype(["bad", "good"])
COMPARED = (("final", "first"), ("final", "advice"), ("final", "halfway"), ("final", "constant"))


@dataclass(frozen=True)
class Truth:
    """For each judgment, whether the event happened, or else the number that was to be estimated.

    `measures` are those that suit the question, the main one first.
    """

    values: pd.Series
    measures: tuple[str, ...]
    facts: dict[str, Any]

    @classmethod
    def of(cls, work: Work, question: Question, judgments: pd.DataFrame) -> Self | None:
        outcome = work.job.case_set.outcome
        if event := event_of(work, question):
            ranked = ("brier", "auc") if question.type == "probability" else ("auc",)
            measures = ("accuracy",) if question.is_binary else ranked
            found = cls(judgments["case"].map(event.happened), measures, {"event": event.facts})
        elif outcome and outcome.type == "number" and question.is_quantity:
            values = judgments["case"].map(work.cases[outcome.name])
            if not values.dropna().between(*question.ends).all():
                return None
            found = cls(values, ("error",), {"estimated": outcome.title})
        else:
            return None
        return found if found.values.notna().any() else None

    def score(self, answers: pd.Series, measure: str) -> Estimate:
        if measure not in self.measures:
            return NOT_ESTIMATED
        truth = self.values[answers.index]
        if measure == "error":
            return mean((answers - truth).abs())
        if measure == "accuracy":
            return mean(1 - (answers - truth).abs())
        return brier(answers / 100, truth) if measure == "brier" else auc(answers, truth)

    def is_good(self, paired: pd.DataFrame) -> pd.Series:
        """1 where the advice was nearer the outcome than the first answer, and 0 if further."""
        truth = self.values[paired.index]
        if "error" in self.measures:
            gain = (paired["first"] - truth).abs() - (paired["advice"] - truth).abs()
        else:
            gain = paired["gap"] * (truth - 0.5)
        return (gain > 0).astype(float).where(gain.abs() > 0)

    def judges(self, judgments: pd.DataFrame) -> dict[str, pd.Series]:
        """Each judge's answers, on the same judgments wherever people answered twice."""
        known = judgments[self.values.notna()]
        if len(paired := known.dropna(subset="gap")):
            known = paired
        truth = self.values[known.index]
        answers = {name: known[name] for name in ("first", "final", "advice")}
        if "accuracy" in self.measures:  # nothing lies halfway between two decisions
            best = float(truth.mean() >= 0.5)
        else:
            best = truth.median() if "error" in self.measures else 100 * truth.mean()
            answers["halfway"] = (known["first"] + known["advice"]) / 2
        answers["constant"] = pd.Series(best, known.index)
        return {judge: own.dropna() for judge, own in answers.items() if own.notna().any()}


def scores(truth: Truth, judgments: pd.DataFrame) -> dict[str, list[Row]]:
    judges = truth.judges(judgments)
    found = {
        judge: {name: truth.score(own, name) for name in RANGES} for judge, own in judges.items()
    }
    rows: list[Row] = [{"judge": judge, "judgments": len(judges[judge])} for judge in judges]
    for row in rows:
        for name, estimate in found[row["judge"]].items():
            row |= estimate.interval(judgments).within(*RANGES[name]).columns(name)
    return {"scores": rows, "differences": list(_differences(found, truth, judgments))}


def by_quality(truth: Truth, paired: pd.DataFrame, weights: Weights) -> list[Row]:
    """The plain weights on bad advice and on good, and the lean toward the outcome."""
    quality = truth.is_good(paired).map(dict(enumerate(QUALITIES.categories)))
    toward = weights.lean(paired, partial(slope, x=truth.values)).clustered(paired)
    return [
        confirmed(row, difference_cells(toward))
        | (toward.interval() if row["against"] else UNKNOWN).columns("lean")
        for row in plain_weights_by(paired, quality.astype(QUALITIES))
    ]


def _differences(
    found: dict[str, dict[str, Estimate]], truth: Truth, judgments: pd.DataFrame
) -> Iterator[Row]:
    for measure in truth.measures:
        for judge, against in COMPARED:
            if judge in found and against in found:
                gap = (found[judge][measure] - found[against][measure]).clustered(judgments)
                names = {"measure": measure, "judge": judge, "against": against}
                yield {**names, **gap.interval().cells("difference"), "p": gap.p_value()}
