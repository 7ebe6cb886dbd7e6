"""The page on which a researcher waits for a file, a removal or an import."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRefresh

from survey.admin.access import researcher, researcher_view
from survey.admin.imports.steps import Onward
from survey.domain.access import require_role, studies_of
from survey.domain.errands import file_of
from survey.models import Role
from work.errands import KEPT_FOR, find_kind
from work.models import Errand
from work.workers import any_worker_alive


@researcher_view
def errand_page(request: HttpRequest, errand_id: str) -> HttpResponse:
    errand = _find(request, errand_id)
    if request.headers.get("HX-Request") and (errand is None or errand.is_finished):
        return HttpResponseClientRefresh()
    if errand is None:
        return TemplateResponse(request, "admin/errand.html", {"title": "Gone"}, status=404)
    if onward := _onward(errand, request.GET.get("then", "")):
        return onward.follow(request)
    context = {
        "title": find_kind(errand.kind).title,
        "errand": errand,
        "worker_alive": any_worker_alive(),
        "kept_until": (errand.finished_at or timezone.now()) + KEPT_FOR,
    }
    return TemplateResponse(request, "admin/errand.html", context)


@researcher_view
def errand_file(request: HttpRequest, errand_id: str) -> HttpResponseBase:
    if (errand := _find(request, errand_id)) is None:
        raise Http404
    return file_of(errand)


def _onward(errand: Errand, then: str) -> Onward | None:
    """Where a finished errand leads: to the page that it chose, or back to the one that asked."""
    if errand.state == Errand.State.DONE and "onward" in errand.result:
        return Onward(*errand.result["onward"])
    if errand.state == Errand.State.DONE and "next" in errand.result:
        rest = reverse("admin:errand", args=[errand.result["next"]], query={"then": then})
        return Onward(rest, [(messages.WARNING, line) for line in errand.note.splitlines()])
    if errand.is_finished and url_has_allowed_host_and_scheme(then, None):
        # A note opens with what was done. Any further lines are about what was not.
        first, further = messages.SUCCESS, messages.WARNING
        if errand.state == Errand.State.FAILED:
            first = further = messages.ERROR
        lines = enumerate(errand.note.splitlines())
        return Onward(then, [(further if place else first, line) for place, line in lines])
    return None


def _find(request: HttpRequest, errand_id: str) -> Errand | None:
    user = researcher(request)
    errand = Errand.objects.filter(asked_by=user, public_id=errand_id).first()
    if errand and errand.subject_id:
        if not studies_of(user).filter(pk=errand.subject_id).exists():
            return None
        require_role(study=errand.subject, user=user, role=Role(errand.role))
    return errand


urlpatterns = [
    path("", errand_page, name="errand"),
    path("file/", errand_file, name="errand-file"),
]
