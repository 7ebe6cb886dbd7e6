"""Advice about a case: the one place where a participant may be shown a score."""

from typing import Literal, Self

from pydantic import Field, model_validator

from survey.rules.columns import CaseValues, Value, as_text
from survey.rules.schema import Line, Markdown, Name, Schema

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

    def over(self, usual: "Advice") -> "Advice":
        """A condition's advice, with the study's words and source where it has none of its own."""
        source = self if self.has_source else usual
        return source.model_copy(update={"shown": self.shown, "text": self.text or usual.text})

    def score(self, case: str, values: CaseValues) -> Value:
        """As its source gives it."""
        return values.get(self.column) if self.column else self.scores.get(case)

    def number(self, score: Value) -> float | None:
        """The score on the scale of the answers, if it has a place there."""
        if self.values:
            return self.values.get(as_text(score))
        return None if score is None or isinstance(score, str) else round(score * self.times, 6)
