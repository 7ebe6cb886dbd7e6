"""Pages of questions about the participant."""

from survey.domain.pages.page import Page
from survey.domain.taking_part.respondents import Respondent
from survey.models import PageAnswer, Progress, Status
from survey.rules.questions import Question
from survey.rules.raters import Rater


class BackgroundPage(Page):
    template = "pages/background"

    def simulate(self, rater: Rater, respondent: Respondent, seconds: float) -> None:
        answers = {question.key: rater.guess(question) for question in self.questions}
        respondent.page_answers.append(
            PageAnswer(
                kind=self.slot["kind"], position=self.position, answers=answers, seconds=seconds
            )
        )


class BeforePage(BackgroundPage):
    @property
    def questions(self) -> tuple[Question, ...]:
        return self.instrument.questions_before


class AfterPage(BackgroundPage):
    @property
    def questions(self) -> tuple[Question, ...]:
        return self.instrument.questions_after


class ScreeningPage(BackgroundPage):
    @property
    def questions(self) -> tuple[Question, ...]:
        return self.instrument.screening_questions

    def passes(self, answers: dict[str, str]) -> bool:
        chosen = (question.option(answers.get(question.key, "")) for question in self.questions)
        return not any(option and option.screens_out for option in chosen)

    def advance(self, progress: Progress, answers: dict[str, str]) -> Progress:
        return progress if self.passes(answers) else progress._replace(status=Status.SCREENED_OUT)
