"""The parts of a finished job that have addresses of their own."""

from contextlib import suppress

from csp.constants import NONE, SELF, UNSAFE_INLINE
from csp.decorators import csp_replace
from django.core.cache import cache
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.templatetags.static import static
from django.views.decorators.clickjacking import xframe_options_sameorigin

from analysis.dashboards.drawing import draw_thumbnail
from analysis.dashboards.responses import chart_response, file_response, table_response
from analysis.dashboards.showing import dashboard_of, result_for
from analysis.jobs.files import MissingFile
from analysis.jobs.kinds import find_kind, superseded_notice
from analysis.jobs.results import MAIN_FILE, Result
from analysis.models import Job
from survey.admin.access import researcher, study_view
from survey.models import Role, Study

# A chart runs no script, and only Likewise's own pages may embed it.
CHART_POLICY = {
    "default-src": [NONE],
    "style-src": [UNSAFE_INLINE],
    "img-src": ["data:"],
    "frame-ancestors": [SELF],
}


def find_result(request: HttpRequest, study: Study, job_id: str) -> Result:
    job = get_object_or_404(study.jobs, public_id=job_id, state=Job.State.DONE)
    return result_for(job, researcher(request))


@xframe_options_sameorigin
@csp_replace(CHART_POLICY)
@study_view(Role.VIEWER)
def chart(
    request: HttpRequest, study: Study, job_id: str, name: str, format: str
) -> HttpResponseBase:
    return chart_response(
        result=find_result(request, study, job_id),
        name=name,
        format=format,
        is_narrow="narrow" in request.GET,
        with_links="links" in request.GET,
    )


@study_view(Role.VIEWER)
def thumbnail(request: HttpRequest, study: Study, job_id: str) -> HttpResponseBase:
    """Of its main chart. A list asks for many, so each is drawn once and kept in memory."""
    result = find_result(request, study, job_id)
    job = result.job

    def draw() -> bytes:
        with suppress(MissingFile):
            if main := dashboard_of(result).main_chart:
                return draw_thumbnail(main)
        return b""

    # Everything that changes what this reader is shown of it.
    key = f"thumbnail/{job.result_files[MAIN_FILE]}/{job.erasures_pending}/{bool(result.redact)}"
    if picture := cache.get_or_set(key, draw, timeout=None):
        return HttpResponse(picture, content_type="image/png")
    return redirect(static("likewise/no-chart.svg"))


@study_view(Role.VIEWER)
def file(request: HttpRequest, study: Study, job_id: str, name: str) -> HttpResponseBase:
    result = find_result(request, study, job_id)
    return file_response(result=result, name=name, user=researcher(request))


@study_view(Role.VIEWER)
def table(
    request: HttpRequest, study: Study, job_id: str, name: str, format: str
) -> HttpResponseBase:
    result = find_result(request, study, job_id)
    return table_response(result=result, name=name, format=format, user=researcher(request))


@study_view(Role.VIEWER)
def page(request: HttpRequest, study: Study, job_id: str, name: str) -> HttpResponseBase:
    result = find_result(request, study, job_id)
    pages = find_kind(result.job.kind).pages
    if name not in pages or superseded_notice(result.job):
        raise Http404
    return pages[name](request, result)
