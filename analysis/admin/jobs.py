"""A study's jobs, and each one's page in every state."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from analysis.jobs.ending import cancel_job
from analysis.jobs.files import MissingFile
from analysis.jobs.kinds import KINDS, find_kind
from analysis.jobs.launching import launch_again
from analysis.jobs.results import Result
from analysis.jobs.workers import any_worker_alive
from analysis.models import Job
from survey.admin.access import researcher, study_view
from survey.models import Role, Study

JOBS_PER_PAGE = 25


@study_view(Role.VIEWER)
def job_list(request: HttpRequest, study: Study) -> HttpResponse:
    context = {
        "title": "Analyses",
        "tab": "analyses",
        "kinds": [find_kind(key) for key in KINDS],
        "page": Paginator(study.jobs.all(), JOBS_PER_PAGE).get_page(request.GET.get("page")),
        "worker_alive": any_worker_alive(),
    }
    return TemplateResponse(request, "analysis/jobs.html", context)


@study_view(Role.VIEWER)
def job_page(request: HttpRequest, study: Study, job_id: str) -> HttpResponse:
    job = get_object_or_404(study.jobs, public_id=job_id)
    kind = find_kind(job.kind)
    context = {"title": kind.title, "tab": "analyses", "job": job}
    if job.state == Job.State.DONE:
        result = Result(job)
        try:
            context |= {"result": result, "dashboard": kind.dashboard(result)}
        except MissingFile as missing:
            context["missing"] = missing
    else:
        context["worker_alive"] = any_worker_alive()
    return TemplateResponse(request, "analysis/job.html", context)


@study_view(Role.VIEWER)
def job_progress(request: HttpRequest, study: Study, job_id: str) -> HttpResponse:
    job = get_object_or_404(study.jobs, public_id=job_id)
    if job.is_finished:
        return HttpResponseClientRefresh()
    context = {"job": job, "worker_alive": any_worker_alive()}
    return TemplateResponse(request, "analysis/_progress.html", context)


@study_view(Role.ANALYST)
@require_POST
def cancel(request: HttpRequest, study: Study, job_id: str) -> HttpResponse:
    job = get_object_or_404(study.jobs, public_id=job_id)
    cancel_job(job=job, user=researcher(request))
    messages.success(request, "The job is cancelled.")
    return redirect(job)


@study_view(Role.ANALYST)
@require_POST
def run_again(request: HttpRequest, study: Study, job_id: str) -> HttpResponse:
    job = get_object_or_404(study.jobs, public_id=job_id)
    return redirect(launch_again(job=job, user=researcher(request)))
