import io

from django.http import FileResponse, Http404, HttpRequest, HttpResponseBase

from analysis.admin.results import find_result
from analysis.dashboards.downloads import TABLE_FORMATS
from survey.admin.access import researcher, study_view
from survey.domain.activity import log_activity
from survey.models import Role, Study


@study_view(Role.VIEWER)
def table(
    request: HttpRequest, study: Study, job_id: str, name: str, format: str
) -> HttpResponseBase:
    result = find_result(study, job_id)
    if name not in result.tables or format not in TABLE_FORMATS:
        raise Http404
    content_type, write = TABLE_FORMATS[format]
    text = f"Downloaded {name}.{format} of {result.job}."
    log_activity(study=study, actor=researcher(request), text=text)
    return FileResponse(
        io.BytesIO(write(result, name)),
        content_type=content_type,
        filename=f"{study.slug}-{name}.{format}",
        as_attachment=True,
    )
