"""What can be analysed among the questions that are asked once, and how each becomes numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from analysis.kinds.shared.background import answers_to, values_for
from analysis.snapshots.answers import Answers
from survey.rules.instrument import Instrument
from survey.rules.questions import Grid, Question, Ranking, Several

Measure = Literal["score", "answer", "place", "chosen", "ticked"]
SHARES = ("chosen", "ticked")


@dataclass(frozen=True)
class Outcome:
    """
    Attributes
    ----------
    question
        As it was asked. The outcome may be only one of its parts, such as a grid's row.
    parts
        Those that it reads, each under its option's label, or under "" if it has none.
    """

    text: str
    measure: Measure
    question: Question
    parts: dict[str, Question]

    def values(self, answers: Answers) -> pd.DataFrame:
        """A row for each who answered, and a column for each option, or else one called ""."""
        if self.measure != "chosen":
            columns = {label: values_for(answers, part) for label, part in self.parts.items()}
            return pd.DataFrame(columns).dropna(how="all")
        (part,) = self.parts.values()
        options = part.options if len(part.options) > 2 else [part.affirmative]
        given = answers_to(answers, part)
        return pd.DataFrame({option.label: given == option.key for option in options}, dtype=float)

    @property
    def ends(self) -> tuple[float, float]:
        return next(iter(self.parts.values())).ends


def outcomes_in(instrument: Instrument) -> dict[str, Outcome]:
    """By key, in the order of asking."""
    return dict(pair for one in instrument.background_questions for pair in _outcomes_of(one))


def _outcomes_of(question: Question) -> Iterator[tuple[str, Outcome]]:
    if isinstance(question, Several | Ranking):
        measure: Measure = "ticked" if isinstance(question, Several) else "place"
        # Someone's own words follow the options' parts.
        parts = dict(zip((one.label for one in question.options), question.parts, strict=False))
        yield question.key, Outcome(question.text, measure, question, parts)
        for label, part in parts.items():
            yield part.key, Outcome(question.text, measure, question, {label: part})
        return
    rows = {row.key: row.text for row in question.rows} if isinstance(question, Grid) else {}
    for part in sorted(question.parts, key=lambda part: part.key != question.key):
        if rows and part.key == question.key:
            yield part.key, Outcome(question.text, "score", question, {"": part})
        elif part.is_quantity or part.is_choice:
            measure = "answer" if part.is_quantity else "chosen"
            yield part.key, Outcome(rows.get(part.key, part.text), measure, question, {"": part})
