"""Several cases to choose among, stored as a judgment of each with the number of their task."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from survey.blocks.cases.pages import ShowsCases
from survey.domain.taking_part.page import History
from survey.domain.taking_part.queries import stored_case
from survey.models import Progress
from survey.rules.choice import asked_once
from survey.rules.columns import CaseValues
from survey.rules.display import choice_html
from survey.rules.factorial import Levels, profile_key
from survey.rules.questions import Option, Question
from survey.rules.questions.choices import TICKED, UNTICKED
from survey.rules.records import CaseAnswers, PageAnswers, Record
from survey.rules.showing import Triggers, triggers_of
from survey.rules.slots import PREFIXES, Slot, cases_in, task_slot

if TYPE_CHECKING:
    from survey.rules.raters import Rater

NEITHER = "neither"
# A question about each case has that case's place after this. No question's own key can have one.
HYPHEN = "-"


class Alternative(NamedTuple):
    case: str | None  # unless it is a profile
    levels: Levels
    showing: int


class ChoicePage(ShowsCases):
    """Its slot is a `task_slot`. In the form, the choice's answer is a place, or "neither"."""

    @cached_property
    def alternatives(self) -> dict[str, Alternative]:
        """By their places, from 1."""
        slot, prefixes = self.slot, PREFIXES[: self.instrument.cases_per_page]
        return {
            str(place): Alternative(
                slot.get(f"{nth}case"), self.unpack(slot.get(f"{nth}levels")), slot[f"{nth}showing"]
            )
            for place, nth in enumerate(prefixes, 1)
        }

    @cached_property
    def questions(self) -> tuple[Question, ...]:
        instrument = self.instrument
        neither = instrument.wording.neither if instrument.offers_neither else None
        return _as_asked(instrument.questions, instrument.headings, neither)

    def worded(self, question: Question) -> Question:
        place = question.key.partition(HYPHEN)[2]
        return super().worded(self.filled(question, self._values(place)) if place else question)

    def triggers(self, question: Question) -> Triggers:
        questions, choice = self.instrument.questions, self.instrument.choice_question
        if (rule := question.show_if) is None:
            return ()
        place = question.key.partition(HYPHEN)[2]
        if choice and rule.question == choice.key:
            meant = {"yes": [place] if place else [*self.alternatives], "no": [NEITHER]}
            return tuple((choice.key, one) for answer in rule.answers for one in meant[answer])
        fields = _fields(questions, place or "1")
        return tuple((fields[key], answer) for key, answer in triggers_of(question, questions))

    def earlier_answers(self, history: History) -> Mapping[str, str]:
        return {}

    def vignette(self) -> str:
        cases, columns = list(map(self._values, self.alternatives)), self.protocol.case_set.columns
        return choice_html(self.instrument, self.condition, columns, cases, self.row_order)

    def records(self, answers: Mapping[str, str]) -> list[Record]:
        if self.is_practice:
            return [PageAnswers("practice", answers)]
        return [
            CaseAnswers(
                one.case or profile_key(one.levels),
                self._about(place, answers),
                one.showing,
                task=self.slot["task"],
                profile=int(place),
                shown=self.shown_with(one.levels),
            )
            for place, one in self.alternatives.items()
        ]

    def advance(self, progress: Progress, answers: Mapping[str, str]) -> Progress:
        if self.is_practice:
            return progress
        return progress._replace(cases_judged=progress.cases_judged + len(self.alternatives))

    def simulate(self, rater: "Rater") -> dict[str, str]:
        questions, answers, felt = self.instrument.questions, dict[str, str](), {}
        for place, one in self.alternatives.items():
            felt[place], fields = rater.look_at(one.case, one.levels), _fields(questions, place)
            answers |= {fields[key]: given for key, given in rater.judge(questions).items()}
        if self.instrument.offers_neither:
            felt[NEITHER] = rater.threshold
        if choice := self.instrument.choice_question:
            answers[choice.key] = max(felt, key=felt.__getitem__)
        return answers

    def with_sides_swapped(self) -> Slot:
        return self.slot | task_slot(self.slot["task"], cases_in(self.slot)[::-1])

    def names_sides(self, question: Question) -> bool:
        return question.role == "decision"

    def _values(self, place: str) -> CaseValues:
        case, levels, _ = self.alternatives[place]
        return {**stored_case(self.protocol.case_set, case).values, **levels} if case else levels

    def _about(self, place: str, answers: Mapping[str, str]) -> dict[str, str]:
        fields = _fields(self.instrument.questions, place)
        own = {key: answers[field] for key, field in fields.items() if field in answers}
        if (choice := self.instrument.choice_question) and (chosen := own.get(choice.key)):
            own[choice.key] = "yes" if chosen == place else "no"
            if neither := self.instrument.neither:
                own[neither.key] = TICKED if chosen == NEITHER else UNTICKED
        return own


@lru_cache(maxsize=128)
def _fields(questions: tuple[Question, ...], place: str) -> dict[str, str]:
    """Each stored answer's key, and its name in the form."""
    once = asked_once(questions)
    asked = (one if one.key in once else one.with_suffix(HYPHEN + place) for one in questions)
    pairs = (
        zip(one.parts, own.parts, strict=True) for one, own in zip(questions, asked, strict=True)
    )
    return {part.key: field.key for own in pairs for part, field in own}


@lru_cache(maxsize=32)
def _as_asked(
    questions: tuple[Question, ...], headings: tuple[str, ...], neither: str | None
) -> tuple[Question, ...]:
    places = {str(place): name for place, name in enumerate(headings, 1)}
    asked, once = [], asked_once(questions)
    for question in questions:
        if question.role == "decision":
            labels = places | {NEITHER: neither} if neither else places
            options = tuple(Option(key=key, label=label) for key, label in labels.items())
            asked.append(question.model_copy(update={"options": options}))
        elif question.key in once:
            asked.append(question)
        else:
            for place, name in places.items():
                own = question.with_suffix(HYPHEN + place)
                asked.append(own.model_copy(update={"text": f"{name}: {question.text}"}))
    return tuple(asked)
