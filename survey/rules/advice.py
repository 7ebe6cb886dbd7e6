"""Advice about a case: the one place where a participant may be shown a score."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from survey.rules.columns import CaseValues, Column, Value, as_text
from survey.rules.schema import Line, Markdown, Name, Schema
from survey.rules.vignette import placeholders

MAX_SCORES = 20_000
Timing = Literal["between", "first", "never"]


class Advice(Schema):
    """Its words, when they are shown, and where the number in them comes from.

    That is a score `column`, or else `scores` by case, which a trained `model` fills in. `values`
    and `times` put the number on the scale of the answers.
    """

    shown: Timing = "between"
    text: Markdown = ""
    column: Line = ""
    model: Line = ""
    scores: dict[Name, float] = Field(default={}, max_length=MAX_SCORES)
    values: dict[Name, float] = Field(default={}, max_length=1_000)
    times: float = 1

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.column and (self.model or self.scores):
            raise ValueError("advice comes from a column or from a model, and not from both")
        return self

    @property
    def has_source(self) -> bool:
        return bool(self.column or self.model or self.scores)

    @property
    def gives_score(self) -> bool:
        return self.has_source and not {"advice", "score"}.isdisjoint(placeholders(self.text))

    def over(self, usual: "Advice") -> "Advice":
        """A condition's advice, with the study's words and source where it has none of its own."""
        source = self if self.has_source else usual
        return source.model_copy(update={"shown": self.shown, "text": self.text or usual.text})

    def score(self, case: str, values: CaseValues, columns: Sequence[Column]) -> Value:
        """As its source gives it. A column that is no score, such as the outcome, gives none."""
        if not self.column:
            return self.scores.get(case)
        is_score = any(one.name == self.column and one.role == "score" for one in columns)
        return values[self.column] if is_score else None

    def number(self, score: Value) -> float | None:
        """The score on the scale of the answers, if it has a place there.

        It is rounded as it will be read: to a whole number, or below ten to two figures.
        """
        if self.values:
            return self.values.get(as_text(score))
        if score is None or isinstance(score, str):
            return None
        exact = score * self.times
        return float(round(exact)) if abs(exact) >= 10 else float(f"{exact:.2g}")
