"""One page of someone's order, and what they did before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from django.utils.html import strip_tags

from survey.models import PageAnswer, Progress, Protocol
from survey.rules.columns import CaseValues
from survey.rules.instrument import Instrument
from survey.rules.questions import Question, parts_of
from survey.rules.records import PageAnswers, Record
from survey.rules.showing import Triggers, is_met
from survey.rules.slots import Slot

if TYPE_CHECKING:
    from survey.rules.raters import Rater


@dataclass(frozen=True)
class History:
    """What someone has submitted. The database is read only for a page that asks."""

    participant: int | None  # their row's number, unless they are simulated
    is_live: bool
    unsaved: Sequence[Record]  # which end with the page just submitted

    @cached_property
    def pages(self) -> list[PageAnswers]:
        """In order, those that hold no judgment or comparison."""
        stored = PageAnswer.objects.filter(participant=self.participant).order_by("position")
        rows = stored.values_list(*PageAnswers._fields) if self.participant else ()
        unsaved = (record for record in self.unsaved if isinstance(record, PageAnswers))
        return [*map(PageAnswers._make, rows), *unsaved]


@dataclass(frozen=True)
class Page:
    """What a slot asks, shows and stores, and how a simulation or a model answers it."""

    template: ClassVar[str] = "pages/background"  # under templates/participant/, without .html
    follow_up: ClassVar[str] = ""  # a template for the top of the page after it
    is_background: ClassVar[bool] = False  # whether its answers are about the participant

    protocol: Protocol
    condition: str
    slot: Slot
    position: int  # in the order, from 1
    participant: int | None = None  # their row's number, unless they are simulated
    seed: str = ""  # their own, for whatever is shuffled

    @classmethod
    def is_counted(cls, slot: Slot) -> bool:
        """Whether it adds to the number of pages that the participant is shown."""
        return True

    @property
    def instrument(self) -> Instrument:
        return self.protocol.instrument

    @property
    def questions(self) -> tuple[Question, ...]:
        return ()

    def worded(self, question: Question) -> Question:
        """As this participant reads it."""
        return question.arranged(self.seed)

    def shown_html(self) -> str:
        """What there is to read above the questions."""
        return ""

    def foreseen_html(self) -> str:
        """What it is sure to show, and may reach the browser early, so that pictures load ahead."""
        return self.shown_html()

    def words(self) -> list[str]:
        """Those that everyone who gets this page is shown."""
        texts = [strip_tags(self.shown_html().replace("</", " </"))]
        for question in map(self.worded, self.questions):
            if not question.show_if:
                texts += question.texts()
        return " ".join(texts).split()

    def triggers(self, question: Question) -> Triggers:
        return self.instrument.triggers(question)

    def is_shown(self, question: Question, answers: Mapping[str, object]) -> bool:
        """After these answers on this page, and those that `settle` found on earlier ones."""
        if not question.show_if or question.key in self.slot.get("called_for", "").split():
            return True
        return is_met(self.triggers(question), answers)

    def follows_here(self, question: Question) -> bool:
        """Whether it waits for an answer on this very page."""
        waits_for = {key for key, _ in self.triggers(question)} if question.show_if else set()
        return bool(waits_for) and any(part.key in waits_for for part in parts_of(self.questions))

    def earlier_answers(self, history: History) -> Mapping[str, str]:
        """Those on which its questions may depend."""
        return {key: answer for page in history.pages for key, answer in page.answers.items()}

    def settle(self, history: History) -> Slot | None:
        """The slot to show now that its turn has come, or None to pass it over.

        It is asked once, as the page before it is submitted, so that a reload shows the same.
        """
        if not (conditional := [question for question in self.questions if question.show_if]):
            return self.slot
        earlier = self.earlier_answers(history)
        if called := [one.key for one in conditional if is_met(self.triggers(one), earlier)]:
            return {**self.slot, "called_for": " ".join(called)}
        return self.slot if len(conditional) < len(self.questions) else None

    def records(self, answers: Mapping[str, str]) -> list[Record]:
        """Valid answers, and what they were answers to. The records are all of one type."""
        return [PageAnswers(self.slot["kind"], answers, self.passes(answers))]

    def passes(self, answers: Mapping[str, str]) -> bool | None:
        """None on a page that cannot be failed."""
        return None

    def advance(self, progress: Progress, answers: Mapping[str, str]) -> Progress:
        """What these answers change, once the page is turned."""
        return progress

    def simulate(self, rater: "Rater") -> dict[str, str]:
        """The rater's answers. Simulated participants fail nothing."""
        return rater.guess(self.questions)

    # For language models

    def whole_html(self) -> str:
        """All that stands above the questions, with whatever an earlier page has shown too."""
        return self.shown_html()

    def with_sides_swapped(self) -> Slot:
        return self.slot

    def names_sides(self, question: Question) -> bool:
        """Whether its options are the page's sides. Reversing them too would undo the swap."""
        return False

    def changeable(self) -> CaseValues:
        """The values of its one case, if any in its slot's `changed` would take their place."""
        return {}
