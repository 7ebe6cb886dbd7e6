"""The instrument: all that a participant sees, is asked and is paid."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    ConfigDict,
    Field,
    SerializeAsAny,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from survey.rules.advice import Advice
from survey.rules.choice import ChoiceDesign, check_choice, neither_part, with_neither
from survey.rules.columns import Column, Value
from survey.rules.comparisons import Comparisons
from survey.rules.factorial import Factorial
from survey.rules.institution import Institution
from survey.rules.money import format_money
from survey.rules.pay import PayTerms
from survey.rules.phrasing import UNPHRASED, Phrasing
from survey.rules.questions import Option, Question, parts_of
from survey.rules.recruiters import RECRUITERS, RecruiterName
from survey.rules.schema import Key, Line, Markdown, Name, Schema, added, require_distinct
from survey.rules.sections import SECTIONS, Section, SectionKey, read_sections
from survey.rules.showing import Triggers, check_conditions, triggers_of
from survey.rules.vignette import placeholders, show
from survey.rules.wording import Wording

MAX_CASES_EACH = 5_000
MAX_PAGES_OF_PROFILES = 200
MAX_PRACTICE_CASES = 50
# Exports put these columns beside one column per question.
RESERVED_KEYS = frozenset(
    {"participant", "case", "position", "showing", "seconds", "submitted_at", "condition"}
    | {"origin", "status", "included", "exclusion_reasons", "minutes", "checks_failed"}
    | {"started_at", "finished_at", "protocol_version"}
)

Code = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]*$", max_length=40)]
Questions = Annotated[tuple[SerializeAsAny[Question], ...], Field(max_length=50)]
SomeSection = TypeVar("SomeSection", bound=Section)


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


class Practice(Schema):
    """Cases that come first and count for nothing: those listed, or else `count` drawn ones."""

    count: int = Field(default=0, ge=0, le=MAX_PRACTICE_CASES)
    cases: tuple[Name, ...] = Field(default=(), max_length=MAX_PRACTICE_CASES)
    feedback: Markdown = ""  # in place of the study's own

    @model_validator(mode="after")
    def _is_one_or_the_other(self) -> Self:
        if self.count and self.cases:
            raise ValueError("give either a count of practice cases or their ids")
        require_distinct("practice case", self.cases)
        return self

    @property
    def size(self) -> int:
        return self.count or len(self.cases)


class Condition(Schema):
    """An arm of the study. Empty text means the study's own."""

    key: Key
    label: Name
    vignette: Markdown = ""
    instructions: Markdown = ""
    advice: Advice | None = added(None)
    gives_feedback: bool = added(True)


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
    """Beside these fields, it holds the `sections` of any blocks and recruiters that have one."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[SectionKey, Any] = Field(init=False)

    heading: Name = "Research study"
    institution: Institution | None = added(None)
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
    recruiter: RecruiterName = "anonymous"
    expected_minutes: int | None = Field(default=None, ge=1, le=10_000)
    pay: PayTerms = PayTerms()
    codes: CompletionCodes = CompletionCodes()
    wording: Wording = Field(default=Wording(), validate_default=True)
    phrasing: dict[Line, Phrasing] = {}
    layout: Literal["vignette", "table"] = added("vignette")
    shuffle_rows: bool = added(True)  # of a table, once for each participant
    factorial: Factorial | None = added(None)
    choice: ChoiceDesign | None = added(None)
    comparisons: Comparisons | None = added(None)
    advice: Advice | None = added(None)
    feedback: Markdown = added("")
    practice: Practice = added(Practice())
    comprehension_questions: Questions = added(())
    comprehension_screens_out: bool = added(False)  # those who fail it twice

    @classmethod
    def settings(cls) -> dict[str, Any]:
        return super().settings() | SECTIONS

    @field_validator("wording")
    @classmethod
    def _suits_the_recruiter(cls, wording: Wording, info: ValidationInfo) -> Wording:
        phrases = RECRUITERS[info.data.get("recruiter", "anonymous")].phrases
        standard = (
            name for name in phrases if getattr(wording, name) == Wording.model_fields[name].default
        )
        return wording.model_copy(update={name: phrases[name] for name in standard})

    @model_validator(mode="after")
    def _read_sections(self) -> Self:
        sections = read_sections(self.sections)
        self.sections.clear()
        self.sections.update(sections)
        return self

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        keys = self.question_keys
        require_distinct("question key", keys)
        require_distinct("role", (part.role for part in self.case_parts if part.role))
        require_distinct("condition key", (condition.key for condition in self.conditions))
        if reserved := sorted(RESERVED_KEYS.intersection(keys)):
            raise ValueError(f"“{reserved[0]}” names a column of the exports; use another key")
        for question in (*self.screening_questions, *self.comprehension_questions):
            if not (question.is_choice and question.required):
                raise ValueError(f"the question “{question.key}” must be a required choice")
        for question in self.case_parts:
            if question.role == "decision" and not question.required:
                raise ValueError(f"the decision “{question.key}” must be required")
        check_conditions(self.questions, self.background_questions, self.comprehension_questions)
        for index in range(len(self.attention_checks)):
            self.attention_check(index)
        return self

    @model_validator(mode="after")
    def _profiles_suit_the_rest(self) -> Self:
        if self.factorial and self.comparisons:
            raise ValueError(
                "pairs and triplets compare real cases, so nothing can be drawn for them"
            )
        if not self.draws_profiles:
            return self
        if not 0 < (self.cases_each or 0) <= MAX_PAGES_OF_PROFILES:
            raise ValueError(
                f"drawn profiles need cases_each, their pages, up to {MAX_PAGES_OF_PROFILES}"
            )
        if self.practice.cases or self.sample != Sample():
            raise ValueError("drawn profiles have no ids to list or sample")
        return self

    @model_validator(mode="after")
    def _a_choice_suits_the_rest(self) -> Self:
        if not self.has_tasks:
            return self
        if self.factorial and self.factorial.draws == "pair" and self.cases_per_page != 2:
            raise ValueError("to choose among more than two, draw a “profile”, not a “pair”")
        if self.has_advice or self.has_feedback or self.repeated_cases:
            raise ValueError("several cases on a page cannot have advice, feedback or repeats")
        if choice := self.choice_question:
            check_choice(
                choice, self.questions, of_drawn=self.draws_profiles, neither=self.offers_neither
            )
        return self

    @property
    def sections(self) -> dict[str, Section]:
        return self.__pydantic_extra__

    def section(self, model: type[SomeSection]) -> SomeSection | None:
        return next((one for one in self.sections.values() if isinstance(one, model)), None)

    @property
    def only_compares(self) -> bool:
        return self.comparisons is not None and not self.questions

    @property
    def draws_profiles(self) -> bool:
        """Whether its cases are drawn afresh, and come from no file."""
        return self.factorial is not None and self.factorial.draws != "attributes"

    @property
    def cases_per_page(self) -> int:
        if self.choice:
            return self.choice.among
        return 2 if self.factorial and self.factorial.draws == "pair" else 1

    @property
    def has_tasks(self) -> bool:
        return self.cases_per_page > 1

    @property
    def offers_neither(self) -> bool:
        return self.choice is not None and self.choice.neither

    @property
    def choice_question(self) -> Question | None:
        """The decision, where it is a choice among the cases of a page."""
        decisions = (question for question in self.questions if question.role == "decision")
        return next(decisions, None) if self.has_tasks else None

    @property
    def neither(self) -> Question | None:
        """The part of the choice that says whether no case was chosen."""
        choice = self.choice_question if self.offers_neither else None
        return neither_part(choice) if choice else None

    @property
    def headings(self) -> tuple[str, ...]:
        """Of the cases that share a page."""
        return self.wording.profiles[: self.cases_per_page] if self.has_tasks else ()

    @property
    def arms(self) -> list[str]:
        """The conditions' keys. A study without conditions has one arm, whose key is empty."""
        return [condition.key for condition in self.conditions] or [""]

    @property
    def has_advice(self) -> bool:
        return any(self.advice_for(arm) for arm in self.arms)

    @property
    def has_feedback(self) -> bool:
        return bool(self.practice.feedback) or any(self.feedback_for(arm) for arm in self.arms)

    @property
    def can_screen_out(self) -> bool:
        is_tested = bool(self.comprehension_questions) and self.comprehension_screens_out
        return bool(self.screening_questions) or is_tested

    @property
    def all_questions(self) -> tuple[Question, ...]:
        return (*self.questions, *self.background_questions, *self.comprehension_questions)

    @property
    def question_keys(self) -> list[str]:
        """With those of their parts."""
        questions = (*self.all_questions, *filter(None, [self.neither]))
        own = ({one.key: None for one in (asked, *asked.parts)} for asked in questions)
        return [key for keys in own for key in keys]

    @property
    def stored_questions(self) -> tuple[Question, ...]:
        """Those about each case, and whether none was chosen, which a judgment holds too."""
        return (*self.questions, neither) if (neither := self.neither) else self.questions

    @property
    def case_parts(self) -> tuple[Question, ...]:
        """The questions about each case as they are stored: one for each part of an answer."""
        return parts_of(self.stored_questions)

    @property
    def background_parts(self) -> tuple[Question, ...]:
        return parts_of(self.background_questions)

    @property
    def background_questions(self) -> tuple[Question, ...]:
        others = (question for one in self.sections.values() for question in one.questions)
        return (*self.screening_questions, *self.questions_before, *self.questions_after, *others)

    def money(self, minor: int) -> str:
        """An amount as participants read it."""
        return format_money(minor, self.pay.currency, self.wording.language)

    def show(self, column: str, value: Value) -> str:
        """A case's value as participants read it."""
        return show(value, self.phrasing.get(column), self.wording.language)

    def heading_of(self, column: Column) -> str:
        """What participants read beside a column's values in a table."""
        return self.phrasing.get(column.name, UNPHRASED).heading or column.title

    def cases_each_of(self, sample_size: int) -> int:
        """How many cases, or pages of profiles, one participant gets, without repeats."""
        if self.only_compares:
            return 0
        if self.draws_profiles:
            return self.cases_each or 0
        most = min(self.cases_each or sample_size, sample_size)
        return most - most % self.cases_per_page

    def answers_for(self, cases_each: int) -> int:
        """How many judgments and comparisons a finisher gives, without repeated cases."""
        compared = self.comparisons.pages if self.comparisons else 0
        return cases_each * (self.cases_per_page if self.draws_profiles else 1) + compared

    def without_pay(self) -> Self:
        """As everyone but an owner may see it."""
        return self.changed(pay={"currency": self.pay.currency})

    def for_analysis(self) -> Self:
        """Without completion codes and the like, which should not travel with the data."""
        unneeded = (key for key, one in self.sections.items() if not one.bears_on_answers)
        return self.changed(codes={}, institution=None, **dict.fromkeys(unneeded))

    def question(self, key: str) -> Question | None:
        return next((part for part in self.case_parts if part.key == key), None)

    def triggers(self, question: Question) -> Triggers:
        triggers, choice = triggers_of(question, self.all_questions), self.choice_question
        return with_neither(triggers, choice) if choice and self.offers_neither else triggers

    def attention_check(self, index: int) -> tuple[Question, Option]:
        """The question whose options a check shows, and the option that it asks for."""
        check = self.attention_checks[index]
        asked = self.question(check.question)
        if asked and (wanted := asked.as_option(check.answer)):
            return asked, wanted
        raise ValueError(
            f"an attention check asks for “{check.answer}” in “{check.question}”, "
            "which is no option or whole number of a question about the cases"
        )

    def with_role(self, role: str) -> Question | None:
        return next((part for part in self.case_parts if part.role == role), None)

    @property
    def measure(self) -> Question | None:
        """What metrics are learned from: the rating or, in a study without one, the decision."""
        return self.with_role("rating") or self.with_role("decision")

    def condition(self, key: str) -> Condition | None:
        return next((condition for condition in self.conditions if condition.key == key), None)

    def vignette_for(self, condition_key: str) -> str:
        condition = self.condition(condition_key)
        return (condition and condition.vignette) or self.vignette

    def columns_shown(self, condition_key: str) -> list[str]:
        """Those that the vignette names. A table of drawn profiles needs none, and shows all."""
        if self.factorial and self.draws_profiles and self.layout == "table":
            return self.factorial.rows
        return placeholders(self.vignette_for(condition_key))

    def columns_conveyed(self, condition_key: str) -> set[str]:
        """Those shown or named in a question, and the attributes for which a wording is."""
        shown = {name for part in self.case_parts for name in placeholders(part.text)}
        shown.update(self.columns_shown(condition_key))
        wordings = self.factorial.wordings if self.factorial else ()
        return shown.union(*(one.attributes for one in wordings if one.name in shown))

    @property
    def columns_ever_shown(self) -> set[str]:
        return set().union(*map(self.columns_conveyed, self.arms))

    def advice_for(self, condition_key: str) -> Advice | None:
        """None where there is none, or it is withheld."""
        condition, advice = self.condition(condition_key), self.advice
        if condition and condition.advice:
            advice = condition.advice.over(advice or Advice())
        return advice if advice and advice.shown != "never" else None

    def feedback_for(self, condition_key: str, *, is_practice: bool = False) -> str:
        if is_practice and self.practice.feedback:
            return self.practice.feedback
        condition = self.condition(condition_key)
        return self.feedback if not condition or condition.gives_feedback else ""

    def stages_for(self, condition_key: str) -> list[tuple[Question, ...]]:
        """The questions on each page about one case. Advice that comes first leaves one page."""
        alone = tuple(question for question in self.questions if not question.after_advice)
        advised = tuple(question for question in self.questions if question.after_advice)
        if (advice := self.advice_for(condition_key)) is None:
            return [alone]
        return [advised or alone] if advice.shown == "first" else [alone, advised]

    def instructions_for(self, condition_key: str) -> str:
        condition = self.condition(condition_key)
        return (condition and condition.instructions) or self.instructions
