"""The Models tab, and the pages of one model's run."""

import json
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from survey.admin.access import researcher, study_view
from survey.domain.asking.reporting import RunReport
from survey.domain.asking.runs import cancel_run, remove_run
from survey.domain.fieldwork.screening import model_names
from survey.models import ModelRequest, ModelRun, Role, Study
from survey.rules.prompts import text_of
from work.workers import any_worker_alive

REQUESTS_A_PAGE = 20


@study_view(Role.VIEWER)
def models(request: HttpRequest, study: Study) -> HttpResponse:
    runs = list(study.model_runs.all())
    imported = [name for name in model_names(study) if name not in {run.name for run in runs}]
    context = {"title": "Language models", "tab": "models", "runs": runs, "imported": imported}
    return TemplateResponse(request, "survey/asking/models.html", context)


@study_view(Role.VIEWER)
def model(request: HttpRequest, study: Study, run_id: str) -> HttpResponse:
    run = _find(study, run_id)
    if request.headers.get("HX-Request") and run.is_finished:
        return HttpResponseClientRefresh()
    report = RunReport(run)
    outcomes = [(one, report.outcomes[one]) for one in ModelRequest.Outcome]
    context = {
        "title": run.name,
        "tab": "models",
        "run": run,
        "report": report,
        "outcomes": [(outcome, count) for outcome, count in outcomes if count],
        "worker_alive": run.state == ModelRun.State.RUNNING or any_worker_alive(),
    }
    return TemplateResponse(request, "survey/asking/model.html", context)


@study_view(Role.OWNER)  # instructions quote the pay
def requests(request: HttpRequest, study: Study, run_id: str) -> HttpResponse:
    run = _find(study, run_id)
    rows = RunReport(run).requests.defer("response").order_by("pk")
    if (outcome := request.GET.get("outcome")) in ModelRequest.Outcome.values:
        rows = rows.filter(outcome=outcome)
    page = Paginator(rows, REQUESTS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "title": "Prompts and replies",
        "tab": "models",
        "run": run,
        "page": page,
        "rows": [(row, readable(json.loads(row.body))) for row in page],
    }
    return TemplateResponse(request, "survey/asking/requests.html", context)


@require_POST
@study_view(Role.OWNER)
def cancel(request: HttpRequest, study: Study, run_id: str) -> HttpResponse:
    cancel_run(run=(run := _find(study, run_id)), user=researcher(request))
    return redirect(run)


@study_view(Role.OWNER)
def remove(request: HttpRequest, study: Study, run_id: str) -> HttpResponse:
    run = _find(study, run_id)
    if request.method == "POST":
        remove_run(run=run, user=researcher(request))
        messages.success(request, f"Removed “{run}”.")
        return redirect("admin:models", study.slug)
    context = {"title": f"Remove {run}", "tab": "models", "run": run}
    return TemplateResponse(request, "survey/asking/remove.html", context)


def readable(body: dict[str, Any]) -> list[tuple[str, str]]:
    """A request's messages, and then the rest of it, each under a heading."""
    said = [(one["role"].capitalize(), text_of(one["content"])) for one in body["messages"]]
    rest = {name: value for name, value in body.items() if name != "messages"}
    return [*said, ("Settings and schema", json.dumps(rest, ensure_ascii=False))]


def _find(study: Study, run_id: str) -> ModelRun:
    return get_object_or_404(study.model_runs, public_id=run_id)
