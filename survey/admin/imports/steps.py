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
from django.urls import reverse
from django.utils.module_loading import import_string

from survey.admin.imports.uploads import GONE
from survey.domain.access import is_owner
from survey.domain.errands import send_errand
from survey.domain.imports.pending import Pending, find_upload
from survey.domain.imports.storing import UNWATCHED, Watch, abandon
from survey.domain.imports.unfinished import is_unfinished
from survey.models import Import, Study
from survey.rules.refusal import Refusal
from work import errands
from work.models import Errand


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
        return redirect(_send(pending, study, key=key, posted=posted, **asked))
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


def _send(pending: Pending, study: Study | None, *, key: str, **arguments: Any) -> Errand:
    """Queue a step of an import, unless one is under way for this upload or its twin."""
    user, key = pending.user, key or pending.token
    for errand in Errand.objects.unfinished().filter(asked_by=user, arguments__key=key):
        if errand.arguments["token"] != pending.token:
            pending.discard()
        return errand
    arguments |= {"key": key, "token": pending.token, "purpose": pending.purpose}
    return send_errand(take_step, study=study, user=user, **arguments)


def _abandon_later(errand: Errand) -> None:
    if "record" in errand.result:
        errands.enqueue(
            abandon_import, errand.subject, asked_by=errand.user, arguments=errand.result
        )


@errands.register("abandoning", "Taking back an import")
def abandon_import(errand: Errand, study: Study | None = None, *, record: int) -> None:
    if (begun := Import.objects.filter(pk=record).first()) and is_unfinished(begun):
        abandon(record=begun, with_study=study is None, user=errand.user)


@errands.register("importing", "Your upload", on_failure=_abandon_later)
def take_step(
    errand: Errand,
    study: Study | None = None,
    *,
    token: str,
    purpose: str,
    key: str,
    step: str,
    address: str,
    posted: str,
) -> None:
    """If a worker died on it, what that one stored is first kept or taken back."""
    user, earlier = errand.user, Import.objects.filter(pk=errand.result.get("record")).first()
    if study and not is_owner(study=study, user=user):
        raise Refusal("Only a study’s owners can import into it.")
    if earlier and is_unfinished(earlier):
        abandon(record=earlier, with_study=study is None, user=user)
    pending = find_upload(user=user, token=token, purpose=purpose)
    if earlier and Import.objects.filter(pk=earlier.pk, is_undone=False).exists():
        done = reverse("admin:import-done", args=[earlier.study.slug])
        onward = Onward(done, [(messages.SUCCESS, f"Imported {earlier.gain}.")])
        if pending:
            pending.discard()
    elif pending is None:
        raise Refusal(GONE)
    else:
        # Reading and checking take about as long as storing.
        watch = Watch(
            lambda share: errand.report((1 + share) / 2),
            lambda record: errands.store_result(errand, record=record.pk),
        )
        visit = Visit(pending, study, address, QueryDict(posted), watch)
        onward = take_on_worker(import_string(step), visit)
    errands.store_result(errand, onward=onward)
