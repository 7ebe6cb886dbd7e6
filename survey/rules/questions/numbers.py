"""Questions that are answered by typing a number, or by moving a slider."""

import math
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

from survey.rules import formats
from survey.rules.columns import as_text
from survey.rules.phrasing import Phrasing
from survey.rules.questions.question import Option, Question, Row, register
from survey.rules.refusal import Refusal
from survey.rules.vignette import fill
from survey.rules.wording import Wording

if TYPE_CHECKING:
    from numpy.random import Generator

OPEN_RANGE = 60  # that simulated participants use, where a number has no highest answer


class TypedNumber(Question):
    template = "participant/questions/number.html"
    roles = ("rating",)
    is_typed_number = is_quantity = True
    usual_slider: ClassVar[bool] = False
    unit: ClassVar[str] = ""
    ends_phrasing: ClassVar[Phrasing] = Phrasing()  # under a slider

    def check(self) -> None:
        super().check()
        low, high = self.ends
        if self.slider and not 0 < high - low < math.inf:
            raise ValueError("a slider needs a probability, or a number with both its ends")

    @property
    def has_slider(self) -> bool:
        return self.usual_slider if self.slider is None else self.slider

    @property
    def slider_step(self) -> float:
        """Whole numbers, unless that would leave under twenty stops or miss an end."""
        low, high = self.ends
        step = 10.0 ** min(math.floor(math.log10((high - low) / 20)), 0)
        while step > 1e-6 and any(round(end / step, 6) % 1 for end in (low, high)):
            step /= 10
        return round(step, 12)

    def context(self, wording: Wording, posted: Mapping[str, str]) -> dict[str, Any]:
        ends = self.ends if self.has_slider else ()
        return {"ends": [self.ends_phrasing.phrase(end, wording.language) for end in ends]}

    def phrases(self) -> dict[str, bool]:
        return dict.fromkeys(("slider", "slider_unset"), self.has_slider)

    def read_answer(self, typed: str, language: str = "en") -> str | None:
        typed = typed.strip().removesuffix(self.unit).rstrip()
        return super().read_answer(as_text(formats.read(typed, language)))

    def could_store(self, answer: str) -> bool:
        try:
            return math.isfinite(number := float(answer)) and self.ends[0] <= number <= self.ends[1]
        except ValueError:
            return False

    def prompt(self, wording: Wording, posted: Mapping[str, str]) -> str:
        low, high = self.ends
        prompt = {
            (False, False): wording.enter_number,
            (True, False): wording.enter_number_from,
            (False, True): wording.enter_number_up_to,
            (True, True): wording.enter_number_between,
        }[math.isfinite(low), math.isfinite(high)]
        ends = {"minimum": low, "maximum": high}
        known = {name: end for name, end in ends.items() if math.isfinite(end)}
        return fill(prompt, known, wording.language)

    def value(self, answer: str) -> float:
        return float(answer)

    def as_option(self, answer: str) -> Option | None:
        """A whole number within the ends."""
        is_whole = re.fullmatch(r"0|-?[1-9][0-9]{0,8}", answer)
        return Option(key=answer, label=answer) if is_whole and self.could_store(answer) else None

    def fault_in(self, revised: Question) -> str:
        if self.has_slider and revised.ends != self.ends:
            return "must keep the ends of its slider"
        if revised.ends[0] > self.ends[0] or revised.ends[1] < self.ends[1]:
            return "must go on taking every number that it took. Its range can only widen"
        return ""

    @property
    def takes(self) -> str:
        (low, high), words = self.ends, f"a {self.label.lower()}"
        if math.isfinite(low):
            words += f" from {as_text(low)}"
        if math.isfinite(high):
            words += f" up to {as_text(high)}"
        if self.chance_of:
            words += f", that the outcome is {self.chance_of}"
        return f"{words}, with a slider" if self.has_slider else words

    def for_builder(self) -> dict[str, Any]:
        return super().for_builder() | {"slider": self.has_slider}

    @classmethod
    def from_builder(cls, given: dict[str, Any], rows: list[Row], old: Self | None) -> Self:
        slider = None if given["slider"] == cls.usual_slider else given["slider"]
        low, high = given.get("minimum"), given.get("maximum")
        if low is not None and high is not None and low > high:
            raise Refusal("This is below the lowest answer.", code="empty_range", field="maximum")
        return cls.parse(given | {"slider": slider})

    def reply_schema(self, wording: Wording) -> dict[str, Any]:
        ends = zip(("minimum", "maximum"), self.ends, strict=True)
        return {"type": "number"} | {name: end for name, end in ends if math.isfinite(end)}

    def guess(self, random: "Generator") -> str:
        return self.answer_at(random.uniform())

    def answer_at(self, share: float) -> str:
        low, high = finite_ends(self)
        decimals = 0 if high - low >= 5 else 2
        return as_text(float(min(max(round(low + share * (high - low), decimals), low), high)))


@register
class Number(TypedNumber):
    type_name, label = "number", "Number"
    uses = ("minimum", "maximum", "slider")

    @property
    def ends(self) -> tuple[float, float]:
        low, high = self.minimum, self.maximum
        return -math.inf if low is None else low, math.inf if high is None else high


@register
class Probability(TypedNumber):
    type_name, label = "probability", "Probability"
    uses = ("chance_of", "slider")
    usual_slider, unit = True, "%"
    ends_phrasing = Phrasing(format="out_of_100")

    @property
    def ends(self) -> tuple[float, float]:
        return 0, 100

    @property
    def codebook_text(self) -> str:
        return self.text if "100" in self.text else f"{self.text} (From 0 to 100.)"


def finite_ends(question: Question) -> tuple[float, float]:
    low, high = question.ends
    low = low if math.isfinite(low) else min(high, 0)
    return low, high if math.isfinite(high) else low + OPEN_RANGE
