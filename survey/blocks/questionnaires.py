"""Pages of questions about the participant."""

from collections.abc import Iterator, Mapping

from survey.domain.taking_part.blocks import Assignment, Block, ModelAssignment, register
from survey.domain.taking_part.page import Page
from survey.models import Progress, Status
from survey.rules.checklist.item import Design, Item
from survey.rules.questions import Question, parts_of
from survey.rules.showing import pages_of
from survey.rules.slots import Slot

# Each kind of page, and the instrument's field that holds its questions.
GROUPS = {
    "screening": "screening_questions",
    "before": "questions_before",
    "after": "questions_after",
}


class QuestionnairePage(Page):
    is_background = True

    @property
    def questions(self) -> tuple[Question, ...]:
        questions = getattr(self.instrument, GROUPS[self.slot["kind"]])
        return pages_of(questions)[self.slot.get("page", 0)]

    @property
    def only_tells(self) -> bool:
        return not parts_of(self.questions)


class ScreeningPage(QuestionnairePage):
    def passes(self, answers: Mapping[str, str]) -> bool:
        chosen = (question.option(answers.get(question.key, "")) for question in self.questions)
        return not any(option and option.screens_out for option in chosen)

    def advance(self, progress: Progress, answers: Mapping[str, str]) -> Progress:
        return progress if self.passes(answers) else progress._replace(status=Status.SCREENED_OUT)


class Questionnaire(Block):
    def plan(self, assignment: Assignment) -> list[Slot]:
        pages = pages_of(getattr(assignment.instrument, GROUPS[self.key]))
        return [{"kind": self.key, "page": number} for number in range(len(pages))]

    def plan_for_model(self, assignment: ModelAssignment) -> list[list[Slot]]:
        """It reads any pages of text, but has no background to be asked about."""
        pages = pages_of(getattr(assignment.protocol.instrument, GROUPS[self.key]))
        slots = zip(self.plan(assignment.newcomer()), pages, strict=True)
        return [[slot for slot, questions in slots if not parts_of(questions)]]


@register
class Screening(Questionnaire):
    key, place, pages = "screening", 10, {"screening": ScreeningPage}

    def checklist(self, design: Design) -> Iterator[Item]:
        for question in design.instrument.screening_questions:
            ending = [option.screens_out for option in question.options]
            if all(ending):
                text = f"Every answer to “{question.text}” ends the study."
                yield Item("fault", "questions", text)
            elif not any(ending):
                yield Item("warning", "questions", f"“{question.text}” screens nobody out.")


@register
class Before(Questionnaire):
    key, place, pages = "before", 20, {"before": QuestionnairePage}


@register
class After(Questionnaire):
    key, place, pages = "after", 90, {"after": QuestionnairePage}
