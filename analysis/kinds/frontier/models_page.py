from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from analysis.dashboards.layout import Heading
from analysis.jobs.results import Result

FIGURES = [
    Heading("consistency", "Consistency", ".3f"),
    Heading("auc", "AUC", ".3f"),
    Heading("flagged", "Flagged", ".1%"),
    Heading("brier", "Brier score", ".3f"),
]


def models_page(request: HttpRequest, result: Result) -> HttpResponse:
    """Each file with its own figures, which are those of the first repeat."""
    first = {row["point"]: row for row in result.tables["repeats"] if row["repeat"] == 1}
    context = {
        "title": "Models trained for consistency",
        "tab": "analyses",
        "job": result.job,
        "headings": FIGURES,
        "points": [
            point | {"figures": [one.show(first[point["point"]][one.key]) for one in FIGURES]}
            for point in result.tables["frontier"]
            if point["file"]
        ],
    }
    return TemplateResponse(request, "analysis/frontier/models.html", context)
