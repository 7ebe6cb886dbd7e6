"""The page on which a researcher waits for a file, a removal or an import."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRefresh

from survey.admin.access import researcher, researcher_view
from survey.domain.errands import file_of, find_errand
from work.errands import KEPT_FOR, find_kind
from work.models import Errand
from work.workers import any_worker_alive


@researcher_view
def errand_page(request: HttpRequest, errand_id: str) -> HttpResponse:
    errand = find_errand(researcher(request), errand_id)
    if request.headers.get("HX-Request") and (errand is None or errand.is_finished):
        return HttpResponseClientRefresh()
    if errand is None:
        return TemplateResponse(request, "admin/errand.html", {"title": "Gone"}, status=404)
    # Where to go on to: `then` however it ends, and `back` only if it succeeds.
    then, back = (_own_address(request.GET.get(name, "")) for name in ("then", "back"))
    back = back or errand.result.get("back", "")  # as release 1.1 stored it for an import
    if errand.state == Errand.State.DONE and (rest := errand.result.get("next")):
        show_note(request, errand.note, messages.WARNING)
        return redirect(reverse("admin:errand", args=[rest], query={"then": then}))
    if errand.state == Errand.State.DONE and (then or back):
        show_note(request, errand.note)
        return HttpResponseRedirect(then or back)
    if errand.state == Errand.State.FAILED and then:
        show_note(request, errand.note, messages.ERROR, messages.ERROR)
        return HttpResponseRedirect(then)
    context = {
        "title": find_kind(errand.kind).title,
        "errand": errand,
        "back": back,
        "worker_alive": any_worker_alive(),
        "kept_until": (errand.finished_at or timezone.now()) + KEPT_FOR,
    }
    return TemplateResponse(request, "admin/errand.html", context)


@researcher_view
def errand_file(request: HttpRequest, errand_id: str) -> HttpResponseBase:
    if (errand := find_errand(researcher(request), errand_id)) is None:
        raise Http404
    return file_of(errand)


def show_note(
    request: HttpRequest, note: str, first: int = messages.SUCCESS, further: int = messages.WARNING
) -> None:
    """A note opens with what was done. Any further lines are about what was not."""
    for place, line in enumerate(note.splitlines()):
        messages.add_message(request, further if place else first, line)


def _own_address(address: str) -> str:
    return address if url_has_allowed_host_and_scheme(address, None) else ""


urlpatterns = [
    path("", errand_page, name="errand"),
    path("file/", errand_file, name="errand-file"),
]
