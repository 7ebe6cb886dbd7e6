"""Saying what is wrong with the server: to a monitor, and to whoever's request failed."""

import sys

from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views import defaults
from django.views.decorators.cache import never_cache

from survey import disk
from survey.models import Study
from survey.participant import responses


@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    """Answer 200 when a participant could be served: the database is up, migrated and has room."""
    if disk.is_full():
        return HttpResponse("disk full\n", status=503, content_type="text/plain")
    try:
        Study.objects.exists()
    except Error:
        return HttpResponse("database unavailable\n", status=503, content_type="text/plain")
    return HttpResponse("ok\n", content_type="text/plain")


def page_not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if responses.slug_in(request):
        return responses.not_found(request)
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    cause = disk.FULL if disk.note_failure(sys.exception()) else ""
    if responses.slug_in(request):
        return responses.retry(request, status=500)
    return HttpResponse(render_to_string("500.html", {"cause": cause}), status=500)


def disk_warning(request: HttpRequest) -> dict[str, str]:
    """For every researcher's page, since those that only read go on working."""
    return {"disk_warning": disk.FULL if disk.is_full() else ""}
