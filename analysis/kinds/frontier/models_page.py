from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from analysis.jobs.results import Result


def models_page(request: HttpRequest, result: Result) -> HttpResponse:
    context = {
        "title": "Models trained for consistency",
        "tab": "analyses",
        "job": result.job,
        "points": [point for point in result.tables["frontier"] if point["file"]],
    }
    return TemplateResponse(request, "analysis/frontier/models.html", context)
