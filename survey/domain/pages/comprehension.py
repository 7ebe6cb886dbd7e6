from survey.domain.pages.texts import InstructionsPage
from survey.domain.taking_part.respondents import Respondent
from survey.models import PageAnswer, Progress, Status
from survey.rules.questions import Question
from survey.rules.raters import Rater


class ComprehensionPage(InstructionsPage):
    """Questions on the instructions, which stay at hand. Those who pass skip the `retry` slot."""

    template = "pages/comprehension"

    @property
    def is_retry(self) -> bool:
        return self.slot.get("retry", False)

    @property
    def questions(self) -> tuple[Question, ...]:
        return self.instrument.comprehension_questions

    def passes(self, answers: dict[str, str]) -> bool:
        chosen = (question.option(answers.get(question.key, "")) for question in self.questions)
        return all(option and option.is_right for option in chosen)

    def advance(self, progress: Progress, answers: dict[str, str]) -> Progress:
        if self.passes(answers):
            return progress._replace(pages_done=progress.pages_done + (not self.is_retry))
        is_out = self.is_retry and self.instrument.comprehension_screens_out
        return progress._replace(status=Status.SCREENED_OUT) if is_out else progress

    def simulate(self, rater: Rater, respondent: Respondent, seconds: float) -> None:
        right = {q.key: one.key for q in self.questions for one in q.options if one.is_right}
        respondent.page_answers.append(
            PageAnswer(
                kind="comprehension",
                position=self.position,
                answers=right,
                passed=True,
                seconds=seconds,
            )
        )
