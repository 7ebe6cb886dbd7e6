"""Questions that are answered by choosing one option."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

from survey.rules.questions.question import Option, Question, Row, register
from survey.rules.questions.text import Text
from survey.rules.refusal import Refusal
from survey.rules.schema import added, suggest_code
from survey.rules.wording import Wording

if TYPE_CHECKING:
    from numpy.random import Generator

TICKED, UNTICKED = "1", "0"
DECLINED = "-"  # in the form, which no option's key can be
DECLINED_CELL = "(declined)"  # in an import, where a dash means no answer
# "2" is absent on purpose: it is "no" in some survey tools, and "yes" in others.
YES_NO = {"true": "yes", "false": "no", "1": "yes", "0": "no", "y": "yes", "n": "no"}
SPECIFY = {"specify": "Asks what"}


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

    def check(self) -> None:
        super().check()
        if sum(option.specify for option in self.options) > 1:
            raise ValueError("only one option can ask for the participant’s own words")

    @property
    def own_words(self) -> tuple[Question, ...]:
        """The part that an option such as “other” asks for, if there is one."""
        asking = (option for option in self.options if option.specify)
        return tuple(
            self.part(Text, f"{self.key}_text", f"{self.text} {one.label} (in their own words)")
            for one in asking
        )

    def context(self, wording: Wording, posted: Mapping[str, str]) -> dict[str, Any]:
        return {"own_words": posted.get(f"{self.key}_text", "")}

    def phrases(self) -> dict[str, bool]:
        return dict.fromkeys(("specify", "specify_missing"), bool(self.own_words))

    def headers(self) -> dict[str, str]:
        asking = (option for option in self.options if option.specify)
        own_words = {f"{self.text} {option.label} Text": f"{self.key}_text" for option in asking}
        return super().headers() | own_words

    def read_own_words(
        self, chosen: Sequence[Option], posted: Mapping[str, str]
    ) -> dict[str, str] | None:
        """None if they are called for, and missing."""
        for part in self.own_words if any(option.specify for option in chosen) else ():
            words = part.read_answer(posted.get(part.key, ""))
            return None if words is None else {part.key: words}
        return {}

    def simulate_own_words(self, chosen: Sequence[Option], random: "Generator") -> dict[str, str]:
        asked = self.own_words if any(option.specify for option in chosen) else ()
        return {part.key: part.guess(random) for part in asked}


class OneOption(WithOptions):
    template = "participant/questions/options.html"
    is_choice = True


class Points(WithOptions):
    """Its options are the numbered points of a scale."""

    blank_rows = 5
    rows_hint = (
        "From lowest to highest, as many as you need. "
        "A blank between two labels is a point that shows its number."
    )
    usual_labels = USUAL_SCALES

    may_decline: bool = added(False, title="Offer “prefer not to say”, outside the scale")

    @property
    def ends(self) -> tuple[float, float]:
        return self.first_point, self.first_point + len(self.options) - 1

    def phrases(self) -> dict[str, bool]:
        return {"prefer_not_to_say": self.may_decline}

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


@register
class Scale(Points, OneOption):
    type_name, label = "scale", "Scale"
    roles = ("rating", "confidence")
    is_quantity = True

    @property
    def parts(self) -> tuple[Question, ...]:
        """Someone who declines has no answer, so that no analysis takes it for a point."""
        if not self.may_decline:
            return (self,)
        return self, self.part(Tick, f"{self.key}_declined", f"{self.text} (declined to say)")

    def context(self, wording: Wording, posted: Mapping[str, str]) -> dict[str, Any]:
        return {"declined": DECLINED}

    def read(self, posted: Mapping[str, str], language: str) -> dict[str, str] | None:
        typed = posted.get(self.key, "").strip()
        if self.could_store(typed) or (self.may_decline and typed == DECLINED):
            return self.with_answer(typed)
        return None if self.required or typed else {}

    def with_answer(self, answer: str) -> dict[str, str]:
        """What to store for an option's key, or for `DECLINED`."""
        if answer == DECLINED:
            return {f"{self.key}_declined": TICKED}
        return {part.key: answer if part is self else UNTICKED for part in self.parts}

    def cell_options(self, wording: Wording) -> tuple[Option, ...]:
        declined = Option.model_construct(key=DECLINED_CELL, label=wording.prefer_not_to_say)
        return (*self.options, declined) if self.may_decline else self.options

    def spellings(self) -> dict[str, str]:
        usual = ("Prefer not to say", "Prefer not to answer") if self.may_decline else ()
        return dict.fromkeys(usual, DECLINED_CELL)

    def from_columns(self, given: Mapping[str, str | None]) -> dict[str, str]:
        if not self.may_decline:
            return super().from_columns(given)
        answer, declined = given.get(self.key), given.get(f"{self.key}_declined")
        if answer and declined and (answer == DECLINED_CELL) != (declined == TICKED):
            raise ValueError(f"disagrees with the column for {self.key}_declined")
        if answer == DECLINED_CELL or declined == TICKED:
            return self.with_answer(DECLINED)
        return self.with_answer(answer) if answer else {}

    def value(self, answer: str) -> float:
        return self.numbers[answer]

    @property
    def reply_fields(self) -> tuple[Question, ...]:
        return (self,)

    def by_label(self, wording: Wording) -> dict[str, str]:
        declined = {wording.prefer_not_to_say: DECLINED} if self.may_decline else {}
        return super().by_label(wording) | declined

    def simulate(self, answer: Callable[[Question], str], random: "Generator") -> dict[str, str]:
        return self.with_answer(answer(self))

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

    def spellings(self) -> dict[str, str]:
        return YES_NO

    @classmethod
    def from_builder(cls, given: dict[str, Any], rows: list[Row], old: Self | None) -> Self:
        if sum(bool(row["label"]) for row in rows) < 2:
            raise Refusal("Both yes and no need a label.")
        return super().from_builder(given, rows, old)


@register
class Choice(OneOption):
    type_name, label = "choice", "Choice"
    roles = ("decision",)
    option_flags = SPECIFY

    @property
    def parts(self) -> tuple[Question, ...]:
        return (self, *self.own_words)

    def read(self, posted: Mapping[str, str], language: str) -> dict[str, str] | None:
        typed = posted.get(self.key, "").strip()
        if (chosen := self.option(typed)) is None:
            return None if self.required or typed else {}
        words = self.read_own_words([chosen], posted)
        return None if words is None else {self.key: typed, **words}

    def prompt(self, wording: Wording, posted: Mapping[str, str]) -> str:
        is_chosen = self.option(posted.get(self.key, ""))
        return wording.specify_missing if is_chosen else wording.choose_answer

    def simulate(self, answer: Callable[[Question], str], random: "Generator") -> dict[str, str]:
        given = answer(self)
        chosen = [option for option in self.options if option.key == given]
        return {self.key: given, **self.simulate_own_words(chosen, random)}


class Tick(Choice):
    """A part that says whether a box was ticked. It is never taken for a decision."""

    options: tuple[Option, ...] = (
        Option(key=TICKED, label="Yes"),
        Option(key=UNTICKED, label="No"),
    )
    box_label: str = ""

    def spellings(self) -> dict[str, str]:
        ticked = filter(None, ("true", "y", "x", "checked", "selected", self.box_label))
        unticked = ("false", "n", "unchecked", "not selected")
        return dict.fromkeys(unticked, UNTICKED) | dict.fromkeys(ticked, TICKED)

    @property
    def is_binary(self) -> bool:
        return False


def first_point_of(labels: Sequence[str]) -> int | None:
    """Where the labels start counting, if two or more have numbers and all of those agree."""
    numbers = [(place, _POINT.match(label)) for place, label in enumerate(labels)]
    starts = [int(re.sub("[−–]", "-", found[1])) - place for place, found in numbers if found]
    return starts[0] if len(starts) > 1 and len(set(starts)) == 1 else None


def without_number(label: str, number: int) -> str:
    """A point's words alone, from such as “0 Not at all”, “7 = Fully” or “Never (1)”."""
    if (found := _POINT.match(label)) and int(re.sub("[−–]", "-", found[1])) == number:
        # Only after a sign or before a capital, since “1 day” needs its number.
        rest = label[found.end() :].lstrip()
        if not rest[:1].islower():
            return rest.lstrip(" .:)=-–—")
    return label.removesuffix(f" ({number})")
