"""Questions that are answered by choosing one option."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self

from survey.rules.questions.question import Question, Row, register
from survey.rules.refusal import Refusal
from survey.rules.schema import suggest_code


def _from_zero(low: str, high: str) -> tuple[str, ...]:
    return (f"0 {low}", *map(str, range(1, 10)), f"10 {high}")


USUAL_SCALES = {
    "Agreement": ("Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree"),
    "Agreement, seven points": (
        *("Strongly disagree", "Disagree", "Slightly disagree", "Neither"),
        *("Slightly agree", "Agree", "Strongly agree"),
    ),
    "Likelihood": ("Extremely unlikely", "Unlikely", "Neither", "Likely", "Extremely likely"),
    "Fairness": ("Very unfair", "Unfair", "Neither", "Fair", "Very fair"),
    "Confidence": ("Not at all", "Slightly", "Moderately", "Very", "Completely"),
    "0 to 10": _from_zero("Not at all", "Extremely"),
}

# Not the start of “18–24”, “2.5” or “20%”.
_POINT = re.compile(r"\s*([-+−–]?\d{1,6})(?![\d%]|[.,]\d|\s*[-–]\s*\d)")


class WithOptions(Question):
    """A question for which the builder has a row for each option."""

    uses = ("options",)
    blank_rows: ClassVar[int] = 3  # of a new question
    fixed_rows: ClassVar[tuple[Row, ...]] = ()  # where only their labels can change
    rows_hint: ClassVar[str] = ""
    usual_labels: ClassVar[dict[str, tuple[str, ...]]] = {}  # to start from, by name

    @classmethod
    def from_builder(cls, given: dict[str, Any], rows: list[Row], old: Self | None) -> Self:
        rows = [row for row in rows if row["label"]]
        taken = {row["key"] for row in rows}
        for place, row in enumerate(rows, start=1):
            row["key"] = row["key"] or suggest_code(row["label"], taken=taken, otherwise=str(place))
            taken.add(row["key"])
        return cls.parse({**given, "options": rows})


class OneOption(WithOptions):
    template = "participant/questions/options.html"
    is_choice = True


@register
class Scale(OneOption):
    type_name, label = "scale", "Scale"
    roles = ("rating", "confidence")
    is_quantity = True
    blank_rows = 5
    rows_hint = (
        "From lowest to highest, as many as you need. "
        "A blank between two labels is a point that shows its number."
    )
    usual_labels = USUAL_SCALES

    @property
    def ends(self) -> tuple[float, float]:
        return self.first_point, self.first_point + len(self.options) - 1

    def value(self, answer: str) -> float:
        return self.numbers[answer]

    def fault_in(self, revised: Question) -> str:
        # Analyses number options by their place, so a longer scale gives each a new meaning.
        if revised.numbers != self.numbers:
            return "must keep the points of its scale, in their order"
        return ""

    def warnings(self) -> Iterator[str]:
        first = first_point_of([option.label for option in self.options])
        if first not in (None, self.first_point):
            yield (
                f"The labels of “{self.text}” count from {first}, "
                f"but analyses count from {self.first_point}."
            )

    @classmethod
    def from_builder(cls, given: dict[str, Any], rows: list[Row], old: Self | None) -> Self:
        """A gap between two labels is a point too, unless it is a saved one that was emptied."""
        saved = len(old.options) if old else 0
        rows = [row for place, row in enumerate(rows) if row["label"] or place >= saved]
        labelled = [place for place, row in enumerate(rows) if row["label"]]
        rows = rows[labelled[0] : labelled[-1] + 1] if labelled else []
        keys, first = [row["key"] for row in rows], old.first_point if old else 1
        if not (old and keys == list(old.numbers)):
            counted = (first_point_of(keys), first_point_of([row["label"] for row in rows]), first)
            first = next(number for number in counted if number is not None)
        for number, row in enumerate(rows, first):
            row["label"] = row["label"] or str(number)
            if not row["key"]:
                is_free = str(number) not in keys
                row["key"] = (
                    str(number) if is_free else suggest_code("", taken=keys, otherwise="point")
                )
                keys.append(row["key"])
        return cls.parse({**given, "options": rows, "first_point": first})

    def answer_at(self, share: float) -> str:
        points = len(self.options)
        return self.options[int(min(max(share * points, 0), points - 1))].key


@register
class YesNo(OneOption):
    type_name, label = "yes_no", "Yes or no"
    roles = ("decision",)
    fixed_rows = ({"key": "yes", "label": "Yes"}, {"key": "no", "label": "No"})

    def check(self) -> None:
        super().check()
        if sorted(self.numbers) != ["no", "yes"]:
            raise ValueError("the options of a yes-or-no question have the keys yes and no")

    @classmethod
    def from_builder(cls, given: dict[str, Any], rows: list[Row], old: Self | None) -> Self:
        if sum(bool(row["label"]) for row in rows) < 2:
            raise Refusal("Both yes and no need a label.")
        return super().from_builder(given, rows, old)


@register
class Choice(OneOption):
    type_name, label = "choice", "Choice"
    roles = ("decision",)


def first_point_of(labels: Sequence[str]) -> int | None:
    """Where the labels start counting, if two or more have numbers and all of those agree."""
    numbers = [(place, _POINT.match(label)) for place, label in enumerate(labels)]
    starts = [int(re.sub("[−–]", "-", found[1])) - place for place, found in numbers if found]
    return starts[0] if len(starts) > 1 and len(set(starts)) == 1 else None
