"""Words: the participant's own as an answer, or the researcher's among the questions."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from survey.rules.questions.question import Question, register
from survey.rules.schema import Markdown, added
from survey.rules.vignette import render
from survey.rules.wording import Wording

if TYPE_CHECKING:
    from numpy.random import Generator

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

    def prompt(self, wording: Wording, posted: Mapping[str, str]) -> str:
        return wording.enter_text

    def guess(self, random: "Generator") -> str:
        return "simulated"


@register
class Note(Question):
    """Its `text` is a heading. Alone on a page, it makes a page of text."""

    type_name, label = "note", "Words to read"
    template = "participant/questions/note.html"

    body: Markdown = added("", title="Words under it", description="Markdown.")

    @property
    def parts(self) -> tuple[Question, ...]:
        return ()

    def texts(self) -> list[str]:
        return [self.text, self.body]

    def context(self, wording: Wording, posted: Mapping[str, str]) -> dict[str, Any]:
        return {"body": render(self.body, {})}
