"""A page's questions as HTML, with what was typed and any errors."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from django.template.loader import render_to_string

from survey.domain.taking_part.answering import is_unseen
from survey.domain.taking_part.page import Page
from survey.rules.questions import Question
from survey.rules.wording import Wording


def fields_of(
    page: Page, posted: Mapping[str, Any] | None, unanswered: Sequence[Question]
) -> list[str]:
    wording, fields = page.instrument.wording, []
    for question in page.questions:
        is_shown, follows = page.is_shown(question, posted or {}), page.follows_here(question)
        if not (is_shown or follows):
            continue
        worded = page.worded(question)
        if posted is None:
            field = _blank_field(worded, wording)
        else:
            error = _error(page, question, posted) if question in unanswered else ""
            field = _field(worded, wording, posted, error, has_focus=question in unanswered[:1])
        if follows:
            context = {"question": question, "field": field, "is_shown": is_shown}
            context["triggers"] = page.triggers(question)
            field = render_to_string("participant/questions/_conditional.html", context)
        fields.append(field)
    return fields


def _error(page: Page, question: Question, posted: Mapping[str, Any]) -> str:
    wording = page.instrument.wording
    return (
        wording.follows if is_unseen(page, question, posted) else question.prompt(wording, posted)
    )


def _field(
    question: Question,
    wording: Wording,
    posted: Mapping[str, Any],
    error: str = "",
    has_focus: bool = False,
) -> str:
    context = {
        "question": question,
        "wording": wording,
        "typed": posted.get(question.key, ""),
        "parts": [(part, posted.get(part.key, "")) for part in question.parts],
        "error": error,
        "has_focus": has_focus,
    }
    return render_to_string(question.template, context | question.context(wording, posted))


# Every case asks the same questions, and rendering them is most of a page's cost.
@lru_cache(maxsize=256)
def _blank_field(question: Question, wording: Wording) -> str:
    return _field(question, wording, {})
