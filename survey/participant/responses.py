"""What every participant's page shares."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db import Error
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from survey import disk
from survey.rules.instrument import Instrument

logger = logging.getLogger(__name__)

View = Callable[..., HttpResponse]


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
            response = show(
                request, "retry", Instrument(), status=503, posted=[*request.POST.items()]
            )
        # Going back must fetch the current page, and the link must not reach another site.
        response["Cache-Control"] = "no-store"
        response["Referrer-Policy"] = "no-referrer"
        return response

    return serve


def report_failure(error: Error) -> None:
    # Not the error's own text, which can quote a token or an id.
    cause = disk.FULL if disk.note_failure(error) else type(error).__name__
    logger.error("A participant's request failed in the database: %s", cause)


def show(
    request: HttpRequest, template: str, instrument: Instrument, status: int = 200, **context: Any
) -> HttpResponse:
    context |= {"heading": instrument.heading, "wording": instrument.wording}
    # Without the request, whose context processors serve only researchers' pages.
    return HttpResponse(render_to_string(f"participant/{template}.html", context), status=status)


def not_found(request: HttpRequest) -> HttpResponse:
    return show(request, "not_found", Instrument(), status=404)


def see_other(path: str) -> HttpResponse:
    return HttpResponseRedirect(path, status=303)
