"""Questions on the instructions, with a second try for those who fail them."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from survey.blocks.texts import InstructionsPage
from survey.domain.taking_part.blocks import Assignment, Block, ModelAssignment, register
from survey.domain.taking_part.page import History
from survey.models import PageAnswer, Progress, Status
from survey.rules.checklist.item import Design, Item
from survey.rules.questions import Option, Question
from survey.rules.slots import Slot

if TYPE_CHECKING:
    from survey.rules.raters import Rater


class ComprehensionPage(InstructionsPage):
    """The instructions stay at hand."""

    template = "pages/comprehension"
    follow_up = "participant/pages/_corrections.html"

    @classmethod
    def is_counted(cls, slot: Slot) -> bool:
        return "retry" not in slot

    @property
    def is_second_try(self) -> bool:
        return "retry" in self.slot

    @property
    def questions(self) -> tuple[Question, ...]:
        return self.instrument.comprehension_questions

    def shown_html(self) -> str:
        """The instructions are folded away."""
        return ""

    def settle(self, history: History) -> Slot | None:
        is_needless = self.is_second_try and self.passes(history.unsaved[-1].answers)
        return None if is_needless else self.slot

    def passes(self, answers: Mapping[str, str]) -> bool:
        return not self._missed(answers)

    def advance(self, progress: Progress, answers: Mapping[str, str]) -> Progress:
        is_last_chance = self.is_second_try and self.instrument.comprehension_screens_out
        if is_last_chance and not self.passes(answers):
            return progress._replace(status=Status.SCREENED_OUT)
        return progress

    def simulate(self, rater: "Rater") -> dict[str, str]:
        return {one.key: (_right(one) or one.options)[0].key for one in self.questions}

    def corrections(self) -> list[tuple[Question, list[Option]]]:
        """Each question that a second try missed, with its right answers."""
        own = PageAnswer.objects.filter(participant=self.participant, position=self.position)
        tried = own.first() if self.is_second_try else None
        return [(one, _right(one)) for one in self._missed(tried.answers)] if tried else []

    def _missed(self, answers: Mapping[str, str]) -> list[Question]:
        return [q for q in self.questions if q.option(answers.get(q.key, "")) not in _right(q)]


def _right(question: Question) -> list[Option]:
    return [option for option in question.options if option.is_right]


@register
class Comprehension(Block):
    key, place, pages = "comprehension", 40, {"comprehension": ComprehensionPage}

    def plan(self, assignment: Assignment) -> list[Slot]:
        if not assignment.instrument.comprehension_questions:
            return []
        return [{"kind": "comprehension"}, {"kind": "comprehension", "retry": True}]

    def plan_for_model(self, assignment: ModelAssignment) -> list[list[Slot]]:
        return []

    def checklist(self, design: Design) -> Iterator[Item]:
        for question in design.instrument.comprehension_questions:
            if not 0 < len(_right(question)) < len(question.options):
                text = f"“{question.text}” needs a right answer and a wrong one."
                yield Item("fault", "questions", text)
