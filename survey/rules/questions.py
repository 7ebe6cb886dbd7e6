"""Questions, their options, and what counts as an answer."""

import math
import re
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from survey.rules import formats
from survey.rules.columns import as_text
from survey.rules.schema import Key, Line, Name, Schema, added, require_distinct

MAX_TEXT_ANSWER = 1_000
MAX_OPTIONS = 101
OPTION_KEY = r"^([A-Za-z0-9_]+|-[0-9]+)$"
QuestionType = Literal["scale", "yes_no", "choice", "number", "probability", "text"]


class Option(Schema):
    key: Annotated[str, StringConstraints(pattern=OPTION_KEY, max_length=40)]
    label: Name
    # For the decision: the value of the outcome for which this option is the right one.
    correct_for: Line | None = None
    # For a screening question: choosing this option ends the study.
    screens_out: bool = False
    # For a comprehension question.
    is_right: bool = added(False)


class Question(Schema):
    key: Key
    text: Name
    type: QuestionType
    options: tuple[Option, ...] = Field(default=(), max_length=MAX_OPTIONS)
    first_point: int = added(1)  # of a scale
    role: Literal["rating", "decision", "confidence"] | None = None
    required: bool = True
    minimum: float | None = None
    maximum: float | None = None
    # Unless this says otherwise, a probability has one and a number has not.
    slider: bool | None = added(None)
    long: bool = added(False)  # for text: a box of several lines
    # For a probability: the value of the outcome whose chance it asks for.
    chance_of: Line = added("")
    after_advice: bool = added(False)

    @model_validator(mode="after")
    def _options_suit_type(self) -> Self:
        keys = [option.key for option in self.options]
        require_distinct("option key", keys)
        require_distinct("option label", (option.label.casefold() for option in self.options))
        if self.is_typed_number or self.type == "text":
            if keys:
                raise ValueError(f"a {self.type} question has no options")
        elif len(keys) < 2:
            raise ValueError("this question needs two options or more")
        if self.type == "yes_no" and sorted(keys) != ["no", "yes"]:
            raise ValueError("the options of a yes-or-no question have the keys yes and no")
        if self.role == "rating" and not self.is_quantity:
            raise ValueError("the rating must be a scale, a number or a probability")
        if self.role == "confidence" and self.type != "scale":
            raise ValueError("the confidence must be a scale")
        if self.role == "decision" and len(keys) != 2:
            raise ValueError("the decision must have exactly two options")
        if self.chance_of and self.type != "probability":
            raise ValueError("only a probability can be the chance of an outcome")
        if self.long and self.type != "text":
            raise ValueError("only a text question can be long")
        low, high = self.ends
        if self.slider and not (self.is_typed_number and 0 < high - low < math.inf):
            raise ValueError("a slider needs a probability, or a number with both its ends")
        return self

    @property
    def title(self) -> str:
        """For researchers. The same words are often asked before advice and after it."""
        return f"{self.text} (after advice)" if self.after_advice else self.text

    @property
    def has_slider(self) -> bool:
        return self.type == "probability" if self.slider is None else self.slider

    @property
    def slider_step(self) -> float:
        """Whole numbers, unless that would leave under twenty stops or miss an end."""
        low, high = self.ends
        step = 10.0 ** min(math.floor(math.log10((high - low) / 20)), 0)
        while step > 1e-6 and any(round(end / step, 6) % 1 for end in (low, high)):
            step /= 10
        return round(step, 12)

    @property
    def is_typed_number(self) -> bool:
        return self.type in ("number", "probability")

    @property
    def is_quantity(self) -> bool:
        return self.type == "scale" or self.is_typed_number

    @property
    def is_binary(self) -> bool:
        return not self.is_quantity and len(self.options) == 2

    @property
    def predicts(self) -> str:
        """The outcome that a high or affirmative answer stands for, if the design says."""
        return (self.affirmative.correct_for or "") if self.is_binary else self.chance_of

    @property
    def numbers(self) -> dict[str, int]:
        """Each option's place. Analyses use it as the option's number on a scale."""
        return {option.key: place for place, option in enumerate(self.options, self.first_point)}

    @property
    def ends(self) -> tuple[float, float]:
        """The least and greatest that `value` can give. A number's may be infinite."""
        if self.type == "scale":
            return self.first_point, self.first_point + len(self.options) - 1
        if self.type == "number":
            low, high = self.minimum, self.maximum
            return -math.inf if low is None else low, math.inf if high is None else high
        return 0, 100 if self.type == "probability" else 1

    def value(self, answer: str) -> float:
        """A stored answer as analyses count it. Of two options, the affirmative is 1."""
        if self.is_typed_number:
            return float(answer)
        if self.type == "scale":
            return self.numbers[answer]
        return float(answer == self.affirmative.key)

    def could_store(self, answer: str) -> bool:
        if not self.is_typed_number:
            return self.type == "text" or answer in self.numbers
        try:
            return math.isfinite(number := float(answer)) and self.ends[0] <= number <= self.ends[1]
        except ValueError:
            return False

    @property
    def affirmative(self) -> Option:
        """The option whose share is reported for a decision: yes, or else the first."""
        return self.option("yes") or self.options[0]

    def option(self, key: str) -> Option | None:
        return next((option for option in self.options if option.key == key), None)

    def as_option(self, answer: str) -> Option | None:
        """What an attention check can ask for: an option, or a whole number within the ends."""
        if self.is_typed_number and re.fullmatch(r"0|-?[1-9][0-9]{0,8}", answer):
            return Option(key=answer, label=answer) if self.could_store(answer) else None
        return self.option(answer)

    def read_answer(self, typed: str, language: str = "en") -> str | None:
        """The answer to store for what was submitted, or None if it is not a valid one."""
        typed = typed.strip().replace("\r\n", "\n")
        if self.type == "probability":
            typed = typed.removesuffix("%").rstrip()
        if self.type == "text":
            return typed if 0 < len(typed) <= MAX_TEXT_ANSWER and "\x00" not in typed else None
        if self.is_typed_number:
            typed = as_text(formats.read(typed, language))
        return typed if self.could_store(typed) else None
