"""Django's admin, holding the researchers' pages of both applications."""

from typing import Any, NoReturn

from django.contrib.admin import AdminSite
from django.http import Http404, HttpRequest
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, include, path

from analysis.jobs.families import asked_for
from analysis.models import Job
from likewise.tour import tour_of
from survey.admin.access import researcher
from survey.domain.access import studies_of
from survey.domain.fieldwork.counts import count_participants
from survey.models import Study
from work.workers import any_worker_alive

RECENT_JOBS = 6


class ResearcherSite(AdminSite):
    site_header = site_title = "Likewise"
    index_title = "Studies"
    site_url = None
    enable_nav_sidebar = False

    def get_urls(self) -> list[URLResolver | URLPattern]:
        return [
            path("studies/<slug:slug>/", include("likewise.overview")),
            path("", include("survey.admin.urls")),
            path("", include("analysis.admin.urls")),
            path("", include("likewise.accounts.views")),
            *super().get_urls(),
        ]

    def app_index(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Django's list of an application's tables has no place among the researchers' pages."""
        raise Http404

    def index(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> TemplateResponse:
        studies = studies_of(researcher(request))
        counts = {study: count_participants(study) for study in studies}
        rehearsals = [
            study
            for study, count in counts.items()
            if study.state == Study.State.CLOSED and 0 < count.simulated == count.started
        ]
        context = {
            "title": self.index_title,
            "studies": [(study, counts[study]) for study in studies if study not in rehearsals],
            "rehearsals": rehearsals,
            "tour": tour_of(studies),
            "jobs": asked_for(Job.objects.filter(study__in=studies))[:RECENT_JOBS],
            "worker_alive": any_worker_alive(),
        }
        return TemplateResponse(request, "admin/home.html", context)
