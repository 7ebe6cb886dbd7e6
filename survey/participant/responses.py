"""What every participant's page shares."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from django.db import Error
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from survey import disk
from survey.domain.taking_part.enrolment import PREVIEW_MARK
from survey.models import Protocol
from survey.rules.instrument import Instrument

logger = logging.getLogger(__name__)

View = Callable[..., HttpResponse]

_STUDY_PATH = re.compile(r"/s/([A-Za-z0-9_-]*)")
# By short name, so that a study can still speak its own language when the database is away.
_last_shown: dict[str, Instrument] = {}


def participant_view(view: View) -> View:
    """No cookie is used, so there is no session to forge a request in: the link is the secret."""

    @csrf_exempt
    @require_http_methods(["GET", "HEAD", "POST"])
    @wraps(view)
    def serve(request: HttpRequest, **arguments: str) -> HttpResponse:
        try:
            response = view(request, **arguments)
        except Error as error:
            report_failure(error)
            response = retry(request, status=503)
        return _private(response)

    return serve


def _private(response: HttpResponse) -> HttpResponse:
    # Going back must fetch the current page, and the link must not reach another site.
    response.setdefault("Cache-Control", "no-store")
    response["Referrer-Policy"] = "no-referrer"
    return response


def keep_for_back(response: HttpResponse) -> HttpResponse:
    """Let the browser show it again on Back, though on no other visit."""
    response["Cache-Control"] = "private, no-cache"
    return response


def report_failure(error: Error) -> None:
    # Not the error's own text, which can quote a token or an id.
    cause = disk.FULL if disk.note_failure(error) else type(error).__name__
    logger.error("A participant's request failed in the database: %s", cause)


def show(
    request: HttpRequest, template: str, instrument: Instrument, status: int = 200, **context: Any
) -> HttpResponse:
    if status == 200:
        _last_shown[slug_in(request)] = instrument
    is_posted = request.method == "POST"
    context |= {
        "heading": instrument.heading,
        "institution": instrument.institution,
        "wording": instrument.wording,
        "is_posted": is_posted,
    }
    # Without the request, whose context processors serve only researchers' pages.
    page = HttpResponse(render_to_string(f"participant/{template}.html", context), status=status)
    # Or Back would offer only to send the form again.
    return keep_for_back(page) if is_posted else page


def slug_in(request: HttpRequest) -> str:
    """The study that an address is meant for, however it goes on. Empty if it is a researcher's."""
    return found[1] if (found := _STUDY_PATH.match(request.path_info)) else ""


def not_found(request: HttpRequest) -> HttpResponse:
    instrument = _stored_instrument(slug_in(request))
    was_preview = f"/{PREVIEW_MARK}" in request.path_info.removeprefix(f"/s/{slug_in(request)}")
    return _private(show(request, "not_found", instrument, status=404, was_preview=was_preview))


def retry(request: HttpRequest, status: int) -> HttpResponse:
    slug = slug_in(request)
    instrument = _last_shown.get(slug) or _stored_instrument(slug)
    return _private(show(request, "retry", instrument, status, posted=[*request.POST.items()]))


def _stored_instrument(slug: str) -> Instrument:
    with suppress(Error):
        protocol = Protocol.objects.filter(study__slug=slug).order_by("version").last()
        return protocol.instrument if protocol else Instrument()
    return _last_shown.get(slug, Instrument())


def see_other(path: str) -> HttpResponse:
    return HttpResponseRedirect(path, status=303)
