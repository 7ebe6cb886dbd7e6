"""A form that arrives twice from one showing of a page is acted on once."""

import time
from contextlib import suppress
from datetime import timedelta

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from likewise.accounts.models import FormPost
from likewise.middleware import Handler

LONGEST_REQUEST = timedelta(seconds=60)
DOUBLE_CLICK = timedelta(seconds=5)


def count_once(get_response: Handler) -> Handler:
    """The second waits for the first, and goes where that led. If it led nowhere, both run."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not (digest := _digest(request)):
            return get_response(request)
        try:
            if location := _claim(digest):
                return HttpResponseRedirect(location)
        except DatabaseError:  # a full disk must not keep anyone from making room
            return get_response(request)
        response, own = get_response(request), FormPost.objects.filter(digest=digest)
        with suppress(DatabaseError):
            if location := response.get("Location", ""):
                own.update(location=location, expires_at=timezone.now() + DOUBLE_CLICK)
            else:
                own.delete()
        return response

    return middleware


def _digest(request: HttpRequest) -> str:
    is_form = request.method == "POST" and not request.headers.get("HX-Request")
    if not (is_form and request.path_info.startswith("/admin/") and request.user.is_staff):
        return ""
    # Django masks its token afresh for each showing of a page.
    if "csrfmiddlewaretoken" not in request.POST:
        return ""
    files = [(name, file.name, file.size) for name, own in request.FILES.lists() for file in own]
    whole = repr([request.user.pk, request.get_full_path(), list(request.POST.lists()), files])
    return salted_hmac("form post", whole, algorithm="sha256").hexdigest()


def _claim(digest: str) -> str:
    """Where an earlier one led, or nothing if this one is to run."""
    while True:
        FormPost.objects.filter(expires_at__lt=(now := timezone.now())).delete()
        post, is_first = FormPost.objects.get_or_create(
            digest=digest, defaults={"expires_at": now + LONGEST_REQUEST}
        )
        if is_first or post.location:
            return post.location
        time.sleep(0.2)
