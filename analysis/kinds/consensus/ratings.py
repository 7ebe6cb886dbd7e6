"""The answers to one question, as arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from analysis.snapshots.answers import Answers, values_of
from analysis.statistics.consensus.design import Design
from survey.rules.instrument import Instrument
from survey.rules.questions import Question


def usable_questions(instrument: Instrument) -> dict[str, Question]:
    return {part.key: part for part in instrument.case_parts if part.is_quantity or part.is_choice}


@dataclass(frozen=True)
class Ratings:
    """`design` has positions in `cases` and `participants`.

    `values` are a quantity's numbers, or else positions among the question's options.
    """

    question: Question
    cases: pd.Index
    participants: pd.Index
    design: Design
    values: np.ndarray

    @classmethod
    def of(cls, answers: Answers, key: str) -> Self:
        """From each person's first sight of each case."""
        question, shown = usable_questions(answers.instrument)[key], answers.showings
        given = shown[shown["showing"] == 1].dropna(subset=key)
        places = {option.key: place for place, option in enumerate(question.options)}
        values = values_of(given, question) if question.is_quantity else given[key].map(places)
        case, cases = pd.factorize(given["case"], sort=True)
        rater, participants = pd.factorize(given["participant"], sort=True)
        return cls(question, cases, participants, Design(case, rater), values.to_numpy())

    def given_by(self, is_kept: np.ndarray) -> Self:
        """`is_kept` has an entry for each participant."""
        rows = is_kept[self.design.rater]
        cases = self.cases[np.unique(self.design.case[rows])]
        participants = self.participants[is_kept]
        design = self.design.only(rows)
        return type(self)(self.question, cases, participants, design, self.values[rows])
