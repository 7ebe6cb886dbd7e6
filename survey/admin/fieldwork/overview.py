from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from survey.admin.access import study_view
from survey.domain.counts import count_participants
from survey.models import Role, Study


@study_view(Role.VIEWER)
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    context = {"title": "Overview", "tab": "overview", "counts": count_participants(study)}
    return TemplateResponse(request, "survey/fieldwork/overview.html", context)
