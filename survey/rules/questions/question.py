"""What every type of question has, and must be able to do."""

import builtins
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import Field, ModelWrapValidatorHandler, StringConstraints, model_validator

from survey.rules.columns import as_text
from survey.rules.schema import Key, Line, Name, Schema, added, require_distinct
from survey.rules.wording import Wording

if TYPE_CHECKING:
    from numpy.random import Generator

MAX_OPTIONS = 101
OPTION_KEY = r"^([A-Za-z0-9_]+|-[0-9]+)$"
Role = Literal["rating", "decision", "confidence"]
SomePart = TypeVar("SomePart", bound="Question")
Row = dict[str, Any]  # an option, as it was typed in the builder


class Option(Schema):
    key: Annotated[str, StringConstraints(pattern=OPTION_KEY, max_length=40)]
    label: Name
    # For the decision: the value of the outcome for which this option is the right one.
    correct_for: Line | None = None
    # For a screening question: choosing this option ends the study.
    screens_out: bool = False
    # For a comprehension question.
    is_right: bool = added(False)
    specify: bool = added(False)  # “other, please say”: choosing it asks for their own words
    exclusive: bool = added(False)  # “none of these”: it cannot be ticked with another


class ShowIf(Schema):
    """The key of an earlier question or row, and those of its options that call for this one."""

    question: Key
    answers: tuple[Name, ...] = Field(min_length=1, max_length=MAX_OPTIONS)


class Question(Schema):
    """Parsing one gives the subclass that its `type` names.

    An answer is stored as one text under the question's key. A type whose answer has `parts` gives
    a simpler question for each, and exports, imports and analyses see only those.
    """

    type_name: ClassVar[str]  # in definitions
    label: ClassVar[str]  # in the builder
    template: ClassVar[str]
    roles: ClassVar[tuple[Role, ...]] = ()  # that the builder offers
    # Of the fields below, those that the builder offers. It offers all that a subclass adds.
    uses: ClassVar[tuple[str, ...]] = ()
    is_choice: ClassVar[bool] = False  # an answer is the key of one option
    is_typed_number: ClassVar[bool] = False
    is_quantity: ClassVar[bool] = False
    is_free_text: ClassVar[bool] = False  # someone's own words, which packages leave out
    has_score: ClassVar[bool] = False
    option_flags: ClassVar[dict[str, str]] = {}  # of `Option`'s, with their labels in the builder

    key: Key
    text: Name
    type: str
    # Stored protocols and snapshots hold these for every type.
    options: tuple[Option, ...] = Field(default=(), max_length=MAX_OPTIONS)
    first_point: int = added(1)  # of a scale
    role: Role | None = None
    required: bool = True
    minimum: float | None = Field(default=None, title="Lowest answer")
    maximum: float | None = Field(default=None, title="Highest answer")
    slider: bool | None = added(
        None,
        title="Show a slider beside the box",
        description="It starts with no value, so that it suggests none.",
    )
    chance_of: Line = added("")  # the value of the outcome whose chance it asks for
    after_advice: bool = added(False)
    show_if: ShowIf | None = added(None)
    new_page: bool = added(False)

    @model_validator(mode="wrap")
    @classmethod
    def _as_its_type(cls, data: Any, handler: ModelWrapValidatorHandler[Self]) -> Any:
        if not isinstance(data, dict):
            return handler(data)
        own = TYPES.get(str(data.get("type")), cls)
        if own is not cls:
            return own.model_validate(data)
        question = handler(data)
        if question.type not in TYPES:
            raise ValueError(f"choose a question’s type from {', '.join(TYPES)}")
        question.check()
        return question

    @classmethod
    def settings(cls) -> dict[str, Any]:
        own = (one.model_fields.items() for one in TYPES.values())
        return {name: field.annotation for fields in own for name, field in fields}

    def check(self) -> None:
        """Raise ValueError if its settings do not suit its type, or each other."""
        require_distinct("option key", (option.key for option in self.options))
        require_distinct("option label", (option.label.casefold() for option in self.options))
        if "options" not in self.uses and self.options:
            raise ValueError(f"a {self.type} question has no options")
        if "options" in self.uses and len(self.options) < 2:
            raise ValueError("this question needs two options or more")
        for flag in {"specify", "exclusive"}.difference(self.option_flags):
            if any(getattr(option, flag) for option in self.options):
                raise ValueError(f"no option of a {self.type} question can have “{flag}”")
        if self.role == "rating" and not self.is_quantity:
            raise ValueError("the rating must be a scale, a number or a probability")
        if self.role == "confidence" and self.role not in self.roles:
            raise ValueError("the confidence must be a scale")
        if self.role == "decision" and not (self.is_choice and len(self.options) == 2):
            raise ValueError("the decision must have exactly two options")
        if self.chance_of and "chance_of" not in self.uses:
            raise ValueError("only a probability can be the chance of an outcome")
        if self.slider and "slider" not in self.uses:
            raise ValueError("a slider needs a probability, or a number with both its ends")

    # Asking and reading

    @property
    def parts(self) -> tuple["Question", ...]:
        """Each is a field of the form, and a column in exports, by its own key."""
        return (self,)

    @property
    def has_slider(self) -> bool:
        return False

    def part(self, part_type: builtins.type[SomePart], key: str, text: str, **own: Any) -> SomePart:
        """For `parts`. It may be left empty, unless `own` says otherwise."""
        own = {"required": False, "after_advice": self.after_advice, **own}
        return part_type.model_construct(key=key, text=text, type=part_type.type_name, **own)

    def context(self, wording: Wording, posted: Mapping[str, str]) -> dict[str, Any]:
        """For its template, which has `question`, `typed`, `parts`, `error` and `has_focus` too."""
        return {}

    def texts(self) -> list[str]:
        """All of the researcher's words that participants read in it."""
        return [self.text, *(option.label for option in self.options)]

    def phrases(self) -> dict[str, bool]:
        """Any phrases of `Wording` that are this type's own, and whether this one shows each."""
        return {}

    def arranged(self, seed: str) -> Self:
        """With its parts in the order of the participant who has this seed."""
        return self

    def reworded(self, reword: Callable[[str], str]) -> Self:
        return self.model_copy(update={"text": reword(self.text)})

    def with_suffix(self, suffix: str) -> Self:
        """The same question under other keys, so that it can be asked twice."""
        return self.model_copy(update={"key": self.key + suffix})

    def read(self, posted: Mapping[str, str], language: str) -> dict[str, str] | None:
        """The answers to store for what was submitted, or None if it is not valid."""
        answers = {}
        for part in self.parts:
            typed = posted.get(part.key, "")
            if (answer := part.read_answer(typed, language)) is not None:
                answers[part.key] = answer
            elif part.required or typed.strip():
                return None
        return answers

    def read_answer(self, typed: str, language: str = "en") -> str | None:
        """The same, for one part."""
        return typed.strip() if self.could_store(typed.strip()) else None

    def could_store(self, answer: str) -> bool:
        return answer in self.numbers

    def prompt(self, wording: Wording, posted: Mapping[str, str]) -> str:
        """What to say beside it when it lacks a valid answer."""
        return wording.choose_answer

    # What an answer means

    @property
    def is_binary(self) -> bool:
        return self.is_choice and not self.is_quantity and len(self.options) == 2

    @property
    def numbers(self) -> dict[str, int]:
        """Each option's place. Analyses use it as the option's number on a scale."""
        return {option.key: place for place, option in enumerate(self.options, self.first_point)}

    @property
    def ends(self) -> tuple[float, float]:
        """The least and greatest that `value` can give. A number's may be infinite."""
        return 0, 1

    def value(self, answer: str) -> float:
        """A stored answer as analyses count it. Of two options, the affirmative is 1."""
        return float(answer == self.affirmative.key)

    def scores(self, answers: Mapping[str, str]) -> dict[str, str]:
        """With `has_score`, the parts that are never stored, but worked out from the others."""
        return {}

    def mark_of(self, answer: str) -> tuple[str, str] | None:
        """The part and the value that show that this option was chosen, for `show_if`."""
        return (self.key, answer) if self.is_choice and self.option(answer) else None

    def label_of(self, answer: str) -> str:
        """A stored answer as the participant saw it."""
        return option.label if (option := self.option(answer)) else answer

    @property
    def affirmative(self) -> Option:
        """The option whose share is reported for a decision: yes, or else the first."""
        return self.option("yes") or self.options[0]

    @property
    def predicts(self) -> str:
        """The outcome that a high or affirmative answer stands for, if the design says."""
        return (self.affirmative.correct_for or "") if self.is_binary else self.chance_of

    def option(self, key: str) -> Option | None:
        return next((option for option in self.options if option.key == key), None)

    def as_option(self, answer: str) -> Option | None:
        """What an attention check can ask for."""
        return self.option(answer)

    @property
    def marking(self) -> tuple[object, ...]:
        """How its answers are scored. Participants see none of it, so it can be mended later."""
        right = {one.key: one.correct_for for one in self.options if one.correct_for}
        return self.role, self.chance_of, right

    def unmarked(self) -> Self:
        """Without whatever a subclass adds to the `marking`."""
        return self

    def fault_in(self, revised: "Question") -> str:
        """What a new version of the same type must keep, if it would misread earlier answers."""
        if list(revised.numbers)[: len(self.options)] != list(self.numbers):
            return "must keep its options, in their order. New ones can follow them"
        return ""

    # For researchers

    @property
    def title(self) -> str:
        """The same words are often asked before advice and after it."""
        return f"{self.text} (after advice)" if self.after_advice else self.text

    @property
    def takes(self) -> str:
        """What kind of answer, where no options tell."""
        return self.label.lower()

    @property
    def codebook_text(self) -> str:
        return self.text

    def warnings(self) -> Iterator[str]:
        """For the checklist."""
        yield from ()

    def for_builder(self) -> dict[str, Any]:
        """The values with which its form starts."""
        return dict(self)

    @classmethod
    def from_builder(cls, given: dict[str, Any], rows: list[Row], old: Self | None) -> Self:
        return cls.parse(given)

    # For imports

    @property
    def columns(self) -> tuple["Question", ...]:
        """What a file's column can answer. Each of these reads the cells of one."""
        return self.parts

    @property
    def derived_columns(self) -> tuple[str, ...]:
        """Those of its columns in exports that are worked out, and so never imported."""
        return (f"{self.key}_shown",) if self.show_if else ()

    def headers(self) -> dict[str, str]:
        """Words that head its columns in other tools' files, each with the column's key."""
        return {column.text: column.key for column in self.columns}

    def cell_options(self, wording: Wording) -> tuple[Option, ...]:
        """What a cell can name, by key or by label."""
        return self.options

    def spellings(self) -> dict[str, str]:
        """Other words that files have for those, each with the option's key."""
        return {}

    def split_cell(self, cell: str, is_option: Callable[[str], bool]) -> list[str]:
        """The words for each option that a cell names."""
        return [cell]

    def from_columns(self, given: Mapping[str, str | None]) -> dict[str, str]:
        """The answers to store, from the `columns` that a file has. Raises ValueError.

        An empty cell gives None. A list gives its options' keys, with commas between.
        """
        return {key: answer for key, answer in given.items() if answer}

    # For language models

    @property
    def reply_fields(self) -> tuple["Question", ...]:
        """Each is a property of the model's reply, by its own key."""
        return self.parts

    def by_label(self, wording: Wording) -> dict[str, str]:
        """The options' labels in the order shown, each with what a form would post for it."""
        return {option.label: option.key for option in self.options}

    def reply_schema(self, wording: Wording) -> dict[str, Any]:
        labels = list(self.by_label(wording))
        return {"type": "string", "enum": labels} if labels else {"type": "string"}

    def reply_hint(self, wording: Wording) -> str:
        labels = self.by_label(wording)
        return f"One of: {as_json_list(labels)}" if labels else self.prompt(wording, {})

    def as_posted(self, given: Any, wording: Wording) -> dict[str, str]:
        """What a form would post for this value of a reply, for `read`. Raises ValueError."""
        if isinstance(given, bool) or not isinstance(given, str | int | float):
            raise ValueError("is neither text nor a number")
        text = as_text(given).encode(errors="replace").decode()  # JSON can hold half a character
        labels = self.by_label(wording)
        return {self.key: labels[label_named(text, labels)] if labels else text}

    # For simulated participants

    def simulate(self, answer: Callable[["Question"], str], random: "Generator") -> dict[str, str]:
        """`answer` gives the rater's answer to one part, whatever the others are."""
        return {part.key: answer(part) for part in self.parts}

    def guess(self, random: "Generator") -> str:
        """Any answer that lets the rater go on."""
        allowed = [option for option in self.options if not option.screens_out]
        return str(random.choice([option.key for option in allowed or self.options]))

    def answer_at(self, share: float) -> str:
        """For a quantity, the answer that lies this share of the way up."""
        raise NotImplementedError


TYPES: dict[str, type[Question]] = {}
SomeType = TypeVar("SomeType", bound=type[Question])


def register(question_type: SomeType) -> SomeType:
    TYPES[question_type.type_name] = question_type
    return question_type


def as_json_list(texts: Iterable[str]) -> str:
    return json.dumps(list(texts), ensure_ascii=False)


def label_named(text: str, labels: Collection[str]) -> str:
    """The one label that the text is, but for capitals, quotes and a full stop."""

    def bare(words: str) -> str:
        return words.strip(" \n\r\t\"'“”*.!").casefold()

    named = [text] if text in labels else [one for one in labels if bare(one) == bare(text) != ""]
    if len(named) != 1:
        raise ValueError("is none of its options")
    return named[0]


def parts_of(questions: Iterable[Question]) -> tuple[Question, ...]:
    return tuple(part for question in questions for part in question.parts)


def columns_of(questions: Iterable[Question]) -> tuple[Question, ...]:
    return tuple(column for question in questions for column in question.columns)


def with_scores(questions: Iterable[Question]) -> Callable[[Mapping[str, str]], Mapping[str, str]]:
    """A function that adds these questions' scores to stored answers."""
    scored = [question for question in questions if question.has_score]

    def add(answers: Mapping[str, str]) -> Mapping[str, str]:
        for question in scored:
            answers = {**answers, **question.scores(answers)}
        return answers

    return add
