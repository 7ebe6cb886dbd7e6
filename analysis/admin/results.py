"""The parts of a finished job that have addresses of their own."""

import io

from csp.constants import NONE, UNSAFE_INLINE
from csp.decorators import csp_replace
from django.http import FileResponse, Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404

from analysis.dashboards.drawing import CONTENT_TYPES, draw_chart
from analysis.jobs.results import Result
from analysis.kinds.registry import find_kind
from analysis.models import Job
from survey.admin.access import researcher, study_view
from survey.domain.activity import log_activity
from survey.models import Role, Study


def find_result(study: Study, job_id: str) -> Result:
    return Result(get_object_or_404(study.jobs, public_id=job_id, state=Job.State.DONE))


@study_view(Role.VIEWER)
@csp_replace({"default-src": [NONE], "style-src": [UNSAFE_INLINE], "img-src": ["data:"]})
def chart(
    request: HttpRequest, study: Study, job_id: str, name: str, format: str
) -> HttpResponseBase:
    result = find_result(study, job_id)
    charts = find_kind(result.job.kind).dashboard(result).charts
    if name not in charts or format not in CONTENT_TYPES:
        raise Http404
    content = draw_chart(charts[name], format, simulated=result.job.used_simulated_answers)
    return FileResponse(
        io.BytesIO(content),
        content_type=CONTENT_TYPES[format],
        filename=f"{study.slug}-{name}.{format}",
        as_attachment=format == "pdf",
    )


@study_view(Role.VIEWER)
def file(request: HttpRequest, study: Study, job_id: str, name: str) -> HttpResponseBase:
    result = find_result(study, job_id)
    if name not in result.job.result_files:
        raise Http404
    log_activity(study=study, actor=researcher(request), text=f"Downloaded {name} of {result.job}.")
    return FileResponse(io.BytesIO(result.file(name)), as_attachment=True, filename=name)


@study_view(Role.VIEWER)
def page(request: HttpRequest, study: Study, job_id: str, name: str) -> HttpResponseBase:
    result = find_result(study, job_id)
    pages = find_kind(result.job.kind).pages
    if name not in pages:
        raise Http404
    return pages[name](request, result)
