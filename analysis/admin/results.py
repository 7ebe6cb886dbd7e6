"""The parts of a finished job that have addresses of their own."""

from csp.constants import NONE, UNSAFE_INLINE
from csp.decorators import csp_replace
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404

from analysis.dashboards.responses import chart_response, file_response, table_response
from analysis.dashboards.showing import result_for
from analysis.jobs.kinds import find_kind, superseded_notice
from analysis.jobs.results import Result
from analysis.models import Job
from survey.admin.access import researcher, study_view
from survey.models import Role, Study


def find_result(request: HttpRequest, study: Study, job_id: str) -> Result:
    job = get_object_or_404(study.jobs, public_id=job_id, state=Job.State.DONE)
    return result_for(job, researcher(request))


@csp_replace({"default-src": [NONE], "style-src": [UNSAFE_INLINE], "img-src": ["data:"]})
@study_view(Role.VIEWER)
def chart(
    request: HttpRequest, study: Study, job_id: str, name: str, format: str
) -> HttpResponseBase:
    result, is_narrow = find_result(request, study, job_id), "narrow" in request.GET
    return chart_response(result=result, name=name, format=format, is_narrow=is_narrow)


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
