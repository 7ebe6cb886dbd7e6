"""A study's jobs, and each one's page in every state."""

from csp.constants import SELF
from csp.decorators import csp_replace
from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from analysis.dashboards.showing import dashboard_of, result_for
from analysis.jobs.ending import cancel_job
from analysis.jobs.families import asked_for, delete_job, deleted_with
from analysis.jobs.files import MissingFile
from analysis.jobs.launching import launch_again
from analysis.jobs.naming import rename_job
from analysis.models import NAME_LENGTH, Job
from survey.admin.access import researcher, study_view
from survey.models import Role, Study
from work.workers import any_worker_alive

JOBS_PER_PAGE = 25


class NameForm(forms.Form):
    name = forms.CharField(max_length=NAME_LENGTH, widget=forms.TextInput({"autofocus": True}))


@study_view(Role.VIEWER)
def job_list(request: HttpRequest, study: Study) -> HttpResponse:
    pages = Paginator(asked_for(study.jobs.all()), JOBS_PER_PAGE)
    context = {
        "title": "Analyses",
        "tab": "analyses",
        "page": pages.get_page(request.GET.get("page")),
        "worker_alive": any_worker_alive(),
    }
    return TemplateResponse(request, "analysis/jobs.html", context)


@csp_replace({"object-src": [SELF]})  # for charts with links, which an image cannot have
@study_view(Role.VIEWER)
def job_page(request: HttpRequest, study: Study, job_id: str) -> HttpResponse:
    job = get_object_or_404(study.jobs, public_id=job_id)
    context = {"title": str(job), "tab": "analyses", "job": job}
    if job.state == Job.State.DONE:
        result = result_for(job, researcher(request))
        try:
            context |= {"result": result, "dashboard": dashboard_of(result)}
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
def rename(request: HttpRequest, study: Study, job_id: str) -> HttpResponse:
    job = get_object_or_404(study.jobs, public_id=job_id)
    form = NameForm(request.POST or None, initial={"name": str(job)})
    if form.is_valid():
        rename_job(job=job, name=form.cleaned_data["name"], user=researcher(request))
        return redirect(job)
    context = {"title": "Rename the analysis", "tab": "analyses", "job": job, "form": form}
    return TemplateResponse(request, "analysis/rename.html", context)


@study_view(Role.ANALYST)
def delete(request: HttpRequest, study: Study, job_id: str) -> HttpResponse:
    job = get_object_or_404(study.jobs, public_id=job_id)
    if request.method == "POST":
        delete_job(job=job, user=researcher(request))
        messages.success(request, f"“{job}” is deleted.")
        return redirect("admin:jobs", study.slug)
    others = deleted_with(job=job, user=researcher(request))
    context = {"title": "Delete the analysis", "tab": "analyses", "job": job, "others": others}
    return TemplateResponse(request, "analysis/delete.html", context)


@study_view(Role.ANALYST)
@require_POST
def run_again(request: HttpRequest, study: Study, job_id: str) -> HttpResponse:
    job = get_object_or_404(study.jobs, public_id=job_id)
    return redirect(launch_again(job=job, user=researcher(request)))
