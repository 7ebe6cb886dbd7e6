"""Taking a language model through a run of pages, as a person goes through theirs."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from django.utils import timezone

from survey.domain.taking_part.order import Order
from survey.domain.taking_part.page import Page
from survey.models import Origin, Progress, Protocol, Status
from survey.rules import prompts, shown
from survey.rules.asking import Asking
from survey.rules.columns import Value
from survey.rules.questions import Question, parts_of
from survey.rules.records import Record
from survey.rules.slots import Slot, digest_of


class Prompt(NamedTuple):
    messages: list[dict[str, Any]]
    questions: Sequence[Question]


class Answered(NamedTuple):
    reply: str
    answers: dict[str, str]


# It gives prompts, and is sent what each got: None if that was no answer. It returns the records
# of each page that was answered.
Dialogue = Generator[Prompt, Answered | None, list[list[Record]]]


@dataclass(frozen=True)
class Conversation:
    """What a model is asked with no memory of anything else: mostly one page, in one order."""

    protocol: Protocol
    condition: str
    briefing: tuple[str, ...]  # the pages that were only read, as text
    slots: Sequence[Slot]
    draw: int = 1
    is_reversed: bool = False
    change: tuple[str, str] | None = None  # a column, and its new value

    @cached_property
    def digest(self) -> str:
        return digest_of([self.condition, self.slots, self.draw, self.is_reversed])

    @property
    def shown(self) -> dict[str, Value]:
        order = shown.REVERSED if self.is_reversed else shown.AS_DESIGNED
        own: dict[str, Value] = {shown.DRAW: self.draw, shown.ORDER: order}
        if self.change:
            own[shown.CHANGED_COLUMN], own[shown.CHANGED_TO] = self.change
        return own

    @property
    def order(self) -> Order:
        return Order(self.protocol, self.condition, self.slots, Origin.MODEL, None, "")

    @property
    def pages(self) -> list[Page]:
        return list(map(self.order.page_at, range(1, len(self.slots) + 1)))

    @property
    def most_requests(self) -> int:
        """A page takes one, and another if an answer on it calls for a further question."""
        asking = (page for page in self.pages if parts_of(page.questions))
        return sum(1 + sum(map(page.follows_here, page.questions)) for page in asking)

    def reversed(self) -> Self | None:
        """With sides swapped and options turned round. None if that would change nothing."""
        pages = self.pages
        slots = [page.with_sides_swapped() for page in pages]
        has_options = any(question.options for page in pages for question in page.questions)
        if slots == self.slots and not has_options:
            return None
        return replace(self, slots=slots, is_reversed=True)

    def hold(self, asking: Asking) -> Dialogue:
        """It ends at a reply that is no answer, and keeps what came before."""
        order, progress = self.order, Progress(Status.STARTED, last_seen_at=timezone.now())
        wording = self.protocol.instrument.wording
        briefing = prompts.briefing_text(asking.persona, self.briefing)
        messages = _opening(prompts.as_content(briefing))
        records, unread = list[list[Record]](), list[str]()
        while order.has_more(progress):
            page, answers = order.page_after(progress), dict[str, str]()
            unread.append(text_to_read(page, asking))
            unasked = list(page.questions)
            while parts_of(due := [one for one in unasked if page.is_shown(one, answers)]):
                unasked = [one for one in unasked if one not in due]
                questions = [self._arranged(page, one) for one in due]
                text = prompts.page_text("\n\n".join(filter(None, unread)), questions, wording)
                content = prompts.as_content(text)
                messages, unread = _with_user(messages, content), []
                if (got := (yield Prompt(messages, questions))) is None:
                    return [*records, page.records(answers)] if answers else records
                messages = [*messages, {"role": "assistant", "content": got.reply}]
                answers |= got.answers
            records.append(page.records(answers))
            unsaved = [record for own in records for record in own]
            progress = order.turn(page, answers, progress, unsaved)
        return records

    def _arranged(self, page: Page, question: Question) -> Question:
        worded = page.worded(question)
        if not self.is_reversed or page.names_sides(question):
            return worded
        return worded.model_copy(update={"options": worded.options[::-1]})


def text_to_read(page: Page, asking: Asking) -> str:
    texts = [prompts.plain_text(page.whole_html(), with_pictures=not asking.without_pictures)]
    if not parts_of(page.questions):  # notes that stand among questions go with those
        texts += (text for note in page.questions for text in page.worded(note).texts())
    return "\n\n".join(filter(None, texts))


def request_body(prompt: Prompt, asking: Asking, protocol: Protocol) -> dict[str, Any]:
    """Servers' defaults differ, so the sampling is spelled out."""
    return {
        "model": asking.model,
        "messages": prompt.messages,
        "response_format": prompts.response_format(prompt.questions, protocol.instrument.wording),
        "max_tokens": asking.max_tokens,
        "temperature": asking.temperature,
        "top_p": 1,
    }


def _opening(briefing: prompts.Content) -> list[dict[str, Any]]:
    """Servers take pictures only from the user."""
    return [{"role": "system" if isinstance(briefing, str) else "user", "content": briefing}]


def _with_user(messages: list[dict[str, Any]], content: prompts.Content) -> list[dict[str, Any]]:
    """Some models' templates refuse two messages in a row from the user."""
    if messages[-1]["role"] == "user":
        parts = (
            [{"type": "text", "text": f"\n\n{content}"}] if isinstance(content, str) else content
        )
        return [{"role": "user", "content": [*messages[-1]["content"], *parts]}]
    return [*messages, {"role": "user", "content": content}]
