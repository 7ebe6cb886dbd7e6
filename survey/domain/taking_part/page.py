"""One page of someone's order, and what they did before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from survey.models import PageAnswer, Progress, Protocol
from survey.rules.case_answers import PageAnswers, Record
from survey.rules.instrument import Instrument
from survey.rules.questions import Question
from survey.rules.raters import Rater
from survey.rules.slots import Slot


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
    """What a slot asks, shows and stores, and how a simulated participant answers it."""

    template: ClassVar[str] = "pages/background"  # under templates/participant/, without .html
    follow_up: ClassVar[str] = ""  # a template for the top of the page after it
    is_background: ClassVar[bool] = False  # whether its answers are about the participant

    protocol: Protocol
    condition: str
    slot: Slot
    position: int  # in the order, from 1
    participant: int | None = None  # their row's number, unless they are simulated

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

    def settle(self, history: History) -> Slot | None:
        """The slot to show now that its turn has come, or None to pass it over.

        It is asked once, as the page before it is submitted, so that a reload shows the same.
        """
        return self.slot

    def records(self, answers: Mapping[str, str]) -> list[Record]:
        """Valid answers, and what they were answers to. The records are all of one type."""
        return [PageAnswers(self.slot["kind"], answers, self.passes(answers))]

    def passes(self, answers: Mapping[str, str]) -> bool | None:
        """None on a page that cannot be failed."""
        return None

    def advance(self, progress: Progress, answers: Mapping[str, str]) -> Progress:
        """What these answers change, once the page is turned."""
        return progress

    def simulate(self, rater: Rater) -> dict[str, str]:
        """The rater's answers. Simulated participants fail nothing."""
        return rater.guess(self.questions)
