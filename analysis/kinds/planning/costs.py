"""How long a design would take, and what it would cost."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from analysis.jobs.results import Row
from analysis.jobs.work import Work
from analysis.kinds.shared.outcomes import marks_of, outcomes_of
from analysis.snapshots.answers import Answers
from survey.rules.money import to_minor
from survey.rules.pay import PayTerms, brier_accuracy
from survey.rules.refusal import Refusal


@dataclass(frozen=True)
class Prices:
    terms: PayTerms
    hourly_rate: float
    setup_minutes: float
    seconds_per_case: float
    time_source: str
    accuracies: np.ndarray  # of the pilot's participants
    brier_share: float  # of the most that chances could earn

    @classmethod
    def of(cls, work: Work) -> Self:
        answers, parameters = work.answers, work.parameters
        marks = marks_of(answers, outcomes_of(work))
        accuracies = marks.groupby(answers.judgments["participant"]).mean().dropna().to_numpy()
        # If a bonus is offered and the pilot says nothing of it, allow for the most.
        can_earn = answers.instrument.with_role("decision") and work.job.case_set.outcome
        return cls(
            answers.instrument.pay,
            parameters["hourly_rate"],
            parameters["setup_minutes"],
            *seconds_per_case(answers, parameters),
            accuracies if len(accuracies) else np.array([1.0 if can_earn else 0.0]),
            _brier_share(answers, outcomes_of(work)),
        )

    def of_design(self, participants: int, cases_each: int) -> Row:
        minutes = math.ceil(self.setup_minutes + cases_each * self.seconds_per_case / 60)
        pay = math.ceil(round(minutes * self.hourly_rate / 0.6, 6))  # in minor units
        for_chances = to_minor(self.terms.brier_bonus) * self.brier_share * cases_each
        bonus = math.ceil(round(self._expected_bonus(cases_each) + for_chances, 6))
        cost = participants * (pay + bonus)
        return {"minutes": minutes, "pay": pay / 100, "bonus": bonus / 100, "cost": cost / 100}

    def _expected_bonus(self, cases: int) -> float:
        """In minor units. It never goes below zero, so luck raises it most in a short study."""
        right = np.arange(cases + 1)
        reward, penalty = map(to_minor, (self.terms.bonus_per_right, self.terms.penalty_per_wrong))
        earned = np.maximum(right * reward - (cases - right) * penalty, 0)
        at_most = special.bdtr(right[:, None], cases, self.accuracies).mean(axis=1)
        return float(np.diff(at_most, prepend=0) @ earned)


def base_cost(design: Row) -> float:
    return round(design["participants"] * design["pay"], 2)


def without_bonus(design: Row) -> Row:
    """The cost goes too, since the bonus could be worked out from it."""
    return {key: design[key] for key in design if key != "bonus"} | {"cost": base_cost(design)}


def _brier_share(answers: Answers, outcomes: pd.Series) -> float:
    questions = [question for question in answers.instrument.case_parts if question.chance_of]
    if not (questions and answers.instrument.pay.brier_bonus):
        return 0.0
    given = answers.judgments[[question.key for question in questions]]
    counts = given.assign(case=answers.judgments["case"].map(outcomes)).fillna("").value_counts()
    earned = [
        brier_accuracy(
            questions, {key: one for key, one in zip(given, own, strict=True) if one}, end
        )
        for *own, end in counts.index
    ]
    return float(np.average(np.array(earned, dtype=float), weights=counts))


def seconds_per_case(answers: Answers, parameters: Mapping[str, Any]) -> tuple[float, str]:
    """The time that one more case adds, and where that figure comes from."""
    if given := parameters["seconds_per_case"]:
        return given, "as you gave it"
    shown, setup = answers.showings.groupby("participant"), 60 * parameters["setup_minutes"]
    expected = 60 * (answers.instrument.expected_minutes or 0)
    sources = {
        "from participants’ total times": (answers.participants["seconds"] - setup) / shown.size(),
        "from the page times": shown["seconds"].mean(),
        "from the time that the protocol expects": pd.Series(
            (expected - setup) / shown.size().max()
        ),
    }
    for source, seconds in sources.items():
        if (typical := seconds.dropna().median()) > 0:
            return float(typical), source
    raise Refusal("This study has no times to go by. Give the seconds per case.")
