"""A step of an import reads the upload, then shows a form or moves on.

The request takes it if the upload is small. Otherwise a worker takes the very same step, and keeps
the form's HTML with the upload.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from survey import hooks
from survey.domain.imports.pending import Pending
from survey.domain.imports.storing import UNWATCHED, Watch
from survey.models import Study
from survey.rules.refusal import Refusal


@dataclass(frozen=True)
class Visit:
    pending: Pending
    study: Study | None
    address: str  # of the page that shows the form
    posted: QueryDict
    watch: Watch = UNWATCHED


class Onward(NamedTuple):
    address: str
    said: Sequence[tuple[int, str]] = ()  # messages, each with its level

    def follow(self, request: HttpRequest) -> HttpResponse:
        for level, text in self.said:
            messages.add_message(request, level, text)
        return HttpResponseRedirect(self.address)


Step = Callable[[Visit], str | Onward]


def answer(
    request: HttpRequest,
    step: Step,
    pending: Pending,
    study: Study | None = None,
    *,
    key: str = "",
    **context: Any,
) -> HttpResponse:
    """Uploads with the same `key` are one, sent twice by a double click."""
    shown: str | Onward | None
    if not pending.is_large:
        shown = step(Visit(pending, study, request.path, request.POST))
    elif request.method == "POST" or (shown := pending.form()) is None:
        pending.keep_form(None)
        asked = {"step": f"{step.__module__}.{step.__name__}", "address": request.path}
        posted = request.POST.urlencode()
        return redirect(hooks.send_upload(pending, study, key=key, posted=posted, **asked))
    if isinstance(shown, Onward):
        return shown.follow(request)
    return TemplateResponse(request, "survey/imports/review.html", {"body": shown, **context})


def take_on_worker(step: Step, visit: Visit) -> Onward:
    shown = step(visit)
    onward = shown if isinstance(shown, Onward) else Onward(visit.address)
    if shown == onward and onward.address == visit.address:  # to show what has just changed
        shown = step(replace(visit, posted=QueryDict()))
    if isinstance(shown, Onward):
        return shown
    visit.pending.keep_form(shown)
    return onward


def discarded(pending: Pending, study: Study | None) -> HttpResponse:
    pending.discard()
    return redirect(study or "admin:index")


def succeeded(pending: Pending, address: str, text: str) -> Onward:
    pending.discard()
    return Onward(address, [(messages.SUCCESS, text)])


def turned_away(pending: Pending, address: str, refusal: Refusal) -> Onward:
    """Back to the upload page, which would have refused a small file itself."""
    pending.discard()
    return Onward(address, [(messages.ERROR, reason) for reason in refusal.reasons])
