from dataclasses import dataclass
from typing import ClassVar

from survey.domain.taking_part.respondents import Respondent
from survey.models import Answer, PageAnswer, Progress, Protocol
from survey.rules.instrument import Instrument
from survey.rules.questions import Question
from survey.rules.raters import Rater
from survey.rules.slots import Slot


@dataclass(frozen=True)
class Page:
    """One slot of someone's order: what it asks, shows and stores, and how it is simulated."""

    template: ClassVar[str]  # under templates/participant/, without .html

    protocol: Protocol
    condition: str
    slot: Slot
    position: int  # in the order, from 1
    participant: int | None = None  # their row's number, unless they are simulated
    filling: str = ""  # what `fill` gave

    @property
    def instrument(self) -> Instrument:
        return self.protocol.instrument

    @property
    def questions(self) -> tuple[Question, ...]:
        return ()

    @property
    def first_position(self) -> int:
        """Of the page that began this one's case. A later page's judgment joins that page's."""
        return self.position

    @property
    def is_filled_late(self) -> bool:
        """Whether what it asks is settled only in the transaction that stores the page before."""
        return False

    def fill(self) -> str:
        raise NotImplementedError

    def rows(self, answers: dict[str, str]) -> list[Answer]:
        """The unsaved rows, of one model, that hold valid answers and what they were answers to."""
        return [PageAnswer(kind=self.slot["kind"], answers=answers, passed=self.passes(answers))]

    def passes(self, answers: dict[str, str]) -> bool | None:
        """None on a page that cannot be failed."""
        return None

    def advance(self, progress: Progress, answers: dict[str, str]) -> Progress:
        """What these answers change, once the page is turned."""
        return progress

    def simulate(self, rater: Rater, respondent: Respondent, seconds: float) -> None:
        """Add the rater's answers to the respondent's. Simulated participants fail nothing."""
