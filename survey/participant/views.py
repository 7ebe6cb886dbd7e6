"""The resume link, which always shows the first page not yet submitted."""

import logging
from collections.abc import Sequence
from functools import lru_cache

from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from survey.domain.taking_part.answering import Unanswered, record_page
from survey.domain.taking_part.pages import current_page, page_text
from survey.domain.taking_part.resuming import find_participant
from survey.models import Origin, Participant, Status
from survey.participant.endings import ending_for
from survey.participant.responses import not_found, participant_view, see_other, show
from survey.rules.questions import Question
from survey.rules.vignette import fill
from survey.rules.wording import Wording

logger = logging.getLogger(__name__)


@participant_view
def page(request: HttpRequest, slug: str, token: str) -> HttpResponse:
    participant = find_participant(slug=slug, token=token)
    if participant is None:
        return not_found(request)
    if request.method == "POST":
        return _submit(request, participant)
    if participant.status != Status.STARTED:
        return ending_for(request, participant)
    return _ask(request, participant)


def _submit(request: HttpRequest, participant: Participant) -> HttpResponse:
    posted = request.POST.get("_page", "")[:9]
    answers = {name: request.POST.get(name, "") for name in request.POST}
    try:
        position = int(posted) if posted.isdecimal() else 0
        record_page(participant=participant, position=position, answers=answers)
    except Unanswered as error:
        return _ask(request, participant, unanswered=error.questions)
    except Error as error:
        logger.error("A page could not be saved: %s", type(error).__name__)
        return _ask(request, participant, not_saved=True)
    return see_other(request.path)


def _ask(
    request: HttpRequest,
    participant: Participant,
    unanswered: Sequence[Question] = (),
    not_saved: bool = False,
) -> HttpResponse:
    instrument, current = participant.protocol.instrument, current_page(participant)
    wording = instrument.wording
    fields = [
        _field(
            question,
            wording,
            typed=request.POST.get(question.key, ""),
            error=wording.prompt_for(question) if question in unanswered else "",
            has_focus=question in unanswered[:1],
        )
        if request.method == "POST"
        else _blank_field(question, wording)
        for question in current.questions
    ]
    return show(
        request,
        "page",
        instrument,
        status=503 if not_saved else 200,
        page=current,
        kind=current.plan["kind"],
        progress=fill(wording.progress, {"number": current.number, "total": current.total}),
        text=page_text(participant, current),
        fields=fields,
        not_saved=not_saved,
        has_error=bool(unanswered or not_saved),
        token=participant.token,
        is_preview=participant.origin == Origin.PREVIEW,
    )


def _field(question: Question, wording: Wording, **state: object) -> str:
    context = {"question": question, "wording": wording, "field": state}
    return render_to_string("participant/_question.html", context)


# Every case asks the same questions, and rendering them is most of a page's cost.
_blank_field = lru_cache(maxsize=256)(_field)
