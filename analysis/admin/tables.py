from django.http import HttpRequest, HttpResponseBase

from analysis.admin.results import find_result
from analysis.dashboards.responses import table_response
from survey.admin.access import researcher, study_view
from survey.models import Role, Study


@study_view(Role.VIEWER)
def table(
    request: HttpRequest, study: Study, job_id: str, name: str, format: str
) -> HttpResponseBase:
    result = find_result(study, job_id)
    return table_response(result=result, name=name, format=format, user=researcher(request))
