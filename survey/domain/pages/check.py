from survey.domain.pages.page import Page
from survey.models import Progress
from survey.rules.questions import Option, Question
from survey.rules.vignette import fill

CHECK_KEY = "check"


class CheckPage(Page):
    """An attention check. Its slot's `check` is an index into the instrument's."""

    template = "pages/check"

    @property
    def wanted(self) -> Option:
        return self.instrument.attention_check(self.slot["check"])[1]

    @property
    def questions(self) -> tuple[Question, ...]:
        asked, wanted = self.instrument.attention_check(self.slot["check"])
        text = fill(self.instrument.wording.attention_check, {"answer": wanted.label})
        return (asked.model_copy(update={"key": CHECK_KEY, "text": text, "required": True}),)

    def passes(self, answers: dict[str, str]) -> bool:
        return answers.get(CHECK_KEY) == self.wanted.key

    def advance(self, progress: Progress, answers: dict[str, str]) -> Progress:
        return progress._replace(checks_failed=progress.checks_failed + (not self.passes(answers)))
