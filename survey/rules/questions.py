"""Questions, their options, and what counts as an answer."""

import math
import re
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from survey.rules.columns import as_text
from survey.rules.schema import Key, Line, Name, Schema, require_distinct

MAX_TEXT_ANSWER = 1_000

# "1,500" is left out: it means 1500 to some participants and 1.5 to others.
_NUMBER = re.compile(r"[-+]?\d+(\.\d+|,(?!\d{3}$)\d+)?")


class Option(Schema):
    key: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_]+$", max_length=40)]
    label: Name
    # For the decision: the value of the outcome for which this option is the right one.
    correct_for: Line | None = None
    # For a screening question: choosing this option ends the study.
    screens_out: bool = False


class Question(Schema):
    key: Key
    text: Name
    type: Literal["scale", "yes_no", "choice", "number", "text"]
    options: tuple[Option, ...] = Field(default=(), max_length=101)
    role: Literal["rating", "decision", "confidence"] | None = None
    required: bool = True
    minimum: float | None = None
    maximum: float | None = None

    @model_validator(mode="after")
    def _options_suit_type(self) -> Self:
        keys = [option.key for option in self.options]
        require_distinct("option key", keys)
        require_distinct("option label", (option.label.casefold() for option in self.options))
        if self.type in ("number", "text"):
            if keys:
                raise ValueError(f"a {self.type} question has no options")
        elif len(keys) < 2:
            raise ValueError("this question needs two options or more")
        if self.type == "yes_no" and sorted(keys) != ["no", "yes"]:
            raise ValueError("the options of a yes-or-no question have the keys yes and no")
        if self.role in ("rating", "confidence") and self.type != "scale":
            raise ValueError(f"the {self.role} must be a scale")
        if self.role == "decision" and len(keys) != 2:
            raise ValueError("the decision must have exactly two options")
        return self

    @property
    def numbers(self) -> dict[str, int]:
        """Each option's place, from 1. Analyses use it as the option's number on a scale."""
        return {option.key: place for place, option in enumerate(self.options, start=1)}

    @property
    def affirmative(self) -> Option:
        """The option whose share is reported for a decision: yes, or else the first."""
        return self.option("yes") or self.options[0]

    def option(self, key: str) -> Option | None:
        return next((option for option in self.options if option.key == key), None)

    def read_answer(self, typed: str) -> str | None:
        """The answer to store for what was submitted, or None if it is not a valid one."""
        typed = typed.strip()
        if self.type == "text":
            return typed if 0 < len(typed) <= MAX_TEXT_ANSWER and "\x00" not in typed else None
        if self.type == "number":
            return self._read_number(typed)
        return typed if self.option(typed) else None

    def _read_number(self, typed: str) -> str | None:
        if not _NUMBER.fullmatch(typed):
            return None
        number = float(typed.replace(",", "."))
        too_low = self.minimum is not None and number < self.minimum
        too_high = self.maximum is not None and number > self.maximum
        return None if too_low or too_high or math.isinf(number) else as_text(number)
