"""The instrument: all that a participant sees, is asked and is paid."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from survey.rules.money import format_money
from survey.rules.pay import PayTerms
from survey.rules.questions import Option, Question
from survey.rules.schema import Key, Line, Markdown, Name, Schema, require_distinct
from survey.rules.vignette import Phrasing
from survey.rules.wording import Wording

MAX_CASES_EACH = 5_000
# Exports put these columns beside one column per question.
RESERVED_KEYS = frozenset(
    {"participant", "case", "position", "showing", "seconds", "submitted_at", "condition"}
    | {"origin", "status", "included", "exclusion_reasons", "minutes", "checks_failed"}
    | {"started_at", "finished_at", "protocol_version"}
)

Code = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]*$", max_length=40)]
Questions = Annotated[tuple[Question, ...], Field(max_length=50)]


class Sample(Schema):
    """Which cases of the case set the study uses."""

    method: Literal["all", "random", "listed"] = "all"
    size: int | None = Field(default=None, ge=1)
    seed: int = Field(default=0, ge=0)
    cases: tuple[Name, ...] = ()

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.method == "random" and self.size is None:
            raise ValueError("a random sample needs a size")
        if self.method == "listed" and not self.cases:
            raise ValueError("a listed sample needs its cases")
        require_distinct("case", self.cases)
        return self


class Condition(Schema):
    """An arm of the study. Empty text means the study's own."""

    key: Key
    label: Name
    vignette: Markdown = ""
    instructions: Markdown = ""


class AttentionCheck(Schema):
    """A page with one question's options, which says which to choose."""

    question: Key
    answer: Name


class CompletionCodes(Schema):
    completed: Code = ""
    no_consent: Code = ""
    screened_out: Code = ""
    failed_attention: Code = ""


class Instrument(Schema):
    heading: Name = "Research study"
    consent: Markdown = ""
    instructions: Markdown = ""
    vignette: Markdown = ""
    debrief: Markdown = ""
    questions: Questions = ()
    screening_questions: Questions = ()
    questions_before: Questions = ()
    questions_after: Questions = ()
    attention_checks: tuple[AttentionCheck, ...] = Field(default=(), max_length=100)
    conditions: tuple[Condition, ...] = Field(default=(), max_length=50)
    sample: Sample = Sample()
    cases_each: int | None = Field(default=None, ge=1, le=MAX_CASES_EACH)
    repeated_cases: int = Field(default=0, ge=0, le=MAX_CASES_EACH)
    recruiter: Literal["prolific", "anonymous"] = "anonymous"
    expected_minutes: int | None = Field(default=None, ge=1, le=10_000)
    pay: PayTerms = PayTerms()
    codes: CompletionCodes = CompletionCodes()
    wording: Wording = Wording()
    phrasing: dict[Line, Phrasing] = {}

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        keys = [question.key for question in (*self.questions, *self.background_questions)]
        require_distinct("question key", keys)
        require_distinct("role", (question.role for question in self.questions if question.role))
        require_distinct("condition key", (condition.key for condition in self.conditions))
        if reserved := sorted(RESERVED_KEYS.intersection(keys)):
            raise ValueError(f"“{reserved[0]}” names a column of the exports; use another key")
        for question in self.screening_questions:
            if not (question.options and question.required):
                raise ValueError(f"the question “{question.key}” must be a required choice")
        if optional := [question.key for question in self.questions if not question.required]:
            raise ValueError(f"the question “{optional[0]}” must be required")
        for check in self.attention_checks:
            asked = self.question(check.question)
            if not (asked and asked.option(check.answer)):
                raise ValueError(
                    f"an attention check asks for “{check.answer}” in “{check.question}”, "
                    "which is not an option of a question about the cases"
                )
        return self

    @property
    def background_questions(self) -> tuple[Question, ...]:
        return (*self.screening_questions, *self.questions_before, *self.questions_after)

    def money(self, minor: int) -> str:
        """An amount as participants read it."""
        return format_money(minor, self.pay.currency, self.wording.language)

    def without_pay(self) -> Self:
        """As everyone but an owner may see it."""
        return self.changed(pay={"currency": self.pay.currency})

    def question(self, key: str) -> Question | None:
        return next((question for question in self.questions if question.key == key), None)

    def attention_check(self, index: int) -> tuple[Question, Option]:
        """The question whose options a check shows, and the option that it asks for."""
        check = self.attention_checks[index]
        asked = next(question for question in self.questions if question.key == check.question)
        return asked, next(option for option in asked.options if option.key == check.answer)

    def with_role(self, role: str) -> Question | None:
        return next((question for question in self.questions if question.role == role), None)

    @property
    def measure(self) -> Question | None:
        """What metrics are learned from: the rating or, in a study without one, the decision."""
        return self.with_role("rating") or self.with_role("decision")

    def condition(self, key: str) -> Condition | None:
        return next((condition for condition in self.conditions if condition.key == key), None)

    def vignette_for(self, condition_key: str) -> str:
        condition = self.condition(condition_key)
        return (condition and condition.vignette) or self.vignette

    def instructions_for(self, condition_key: str) -> str:
        condition = self.condition(condition_key)
        return (condition and condition.instructions) or self.instructions
