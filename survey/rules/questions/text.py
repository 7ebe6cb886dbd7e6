"""A question that is answered in the participant's own words."""

from numpy.random import Generator

from survey.rules.questions.question import Question, register
from survey.rules.schema import added
from survey.rules.wording import Wording

MAX_TEXT_ANSWER = 1_000


@register
class Text(Question):
    type_name, label = "text", "Text"
    template = "participant/questions/text.html"
    is_free_text = True

    long: bool = added(False, title="Give a box of several lines")

    def read_answer(self, typed: str, language: str = "en") -> str | None:
        typed = typed.strip().replace("\r\n", "\n")
        return typed if 0 < len(typed) <= MAX_TEXT_ANSWER and "\x00" not in typed else None

    def could_store(self, answer: str) -> bool:
        return True

    def prompt(self, wording: Wording) -> str:
        return wording.enter_text

    def guess(self, random: Generator) -> str:
        return "simulated"
