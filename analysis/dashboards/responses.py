"""The parts of a result as downloads, for the admin and the API alike."""

import io

from django.http import FileResponse, Http404

from analysis.dashboards.downloads import TABLE_FORMATS
from analysis.dashboards.drawing import CONTENT_TYPES, draw_chart, draw_with_links
from analysis.dashboards.showing import dashboard_of
from analysis.jobs.kinds import find_kind
from analysis.jobs.results import MAIN_FILE, Result
from survey.domain.access import log_activity
from survey.models import Researcher


def table_response(*, result: Result, name: str, format: str, user: Researcher) -> FileResponse:
    if name not in result.tables or format not in TABLE_FORMATS:
        raise Http404
    content_type, write = TABLE_FORMATS[format]
    _log(result, f"{name}.{format}", user)
    return FileResponse(
        io.BytesIO(write(result, name)),
        content_type=content_type,
        filename=f"{result.job.study.slug}-{name}.{format}",
        as_attachment=True,
    )


def chart_response(
    *, result: Result, name: str, format: str, is_narrow: bool = False, with_links: bool = False
) -> FileResponse:
    job = result.job
    charts = dashboard_of(result).charts
    if name not in charts or format not in CONTENT_TYPES:
        raise Http404
    chart, mark = charts[name], job.simulation_mark
    if with_links and format == "svg":
        content = draw_with_links(chart, mark=mark, is_narrow=is_narrow)
    else:
        content = draw_chart(chart, format, mark=mark, is_narrow=is_narrow)
    return FileResponse(
        io.BytesIO(content),
        content_type=CONTENT_TYPES[format],
        filename=f"{job.study.slug}-{name}.{format}",
        as_attachment=format == "pdf",
    )


def file_response(*, result: Result, name: str, user: Researcher) -> FileResponse:
    if name in (*result.file_names, MAIN_FILE):
        content = result.file(name)
    elif make := find_kind(result.job.kind).made_files(result).get(name):
        content = make()
    else:
        raise Http404
    _log(result, name, user)
    return FileResponse(io.BytesIO(content), as_attachment=True, filename=name)


def _log(result: Result, name: str, user: Researcher) -> None:
    log_activity(study=result.job.study, actor=user, text=f"Downloaded {name} of {result.job}.")
