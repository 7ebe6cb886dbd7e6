"""Asking for a report or a replication package, and importing a package."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from analysis.jobs.errands import send_errand
from analysis.sharing.package.choosing import NOW, Selection, usable_snapshots
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.rerunning import launch_reruns
from survey.admin.access import refusals_on, researcher, researcher_view, study_view
from survey.domain.access import require_role
from survey.domain.fieldwork.counts import count_participants
from survey.models import Role, Study

SNAPSHOTS_OFFERED = 20


class PackageForm(forms.Form):
    file = forms.FileField(label="Package", widget=forms.FileInput({"accept": ".zip"}))
    slug = forms.CharField(
        required=False,
        label="Short name for the study",
        help_text="Leave it empty to keep the package’s own.",
    )
    rerun = forms.BooleanField(required=False, initial=True, label="Run its analyses again")


@study_view(Role.VIEWER)
def report(request: HttpRequest, study: Study) -> HttpResponseBase:
    """Also on GET, as a bookmark sends: it changes nothing in the study."""
    user = researcher(request)
    with_pay = require_role(study=study, user=user, role=Role.VIEWER).covers(Role.OWNER)
    role = Role.OWNER if with_pay else Role.VIEWER
    return redirect(
        send_errand(study=study, user=user, role=role, kind="report", with_pay=with_pay)
    )


@study_view(Role.ANALYST)
def package(request: HttpRequest, study: Study) -> HttpResponseBase:
    user = researcher(request)
    if request.method == "POST":
        name = request.POST.get("snapshot", "")
        return redirect(
            send_errand(study=study, user=user, role=Role.ANALYST, kind="package", snapshot=name)
        )
    snapshots = usable_snapshots(study)[:SNAPSHOTS_OFFERED]
    context = {
        "title": "Replication package",
        "tab": "data",
        "offers": [(snapshot, Selection.of(snapshot, user)) for snapshot in snapshots],
        "counts": count_participants(study),
        "now": NOW,
    }
    return TemplateResponse(request, "analysis/sharing/package.html", context)


@researcher_view
def upload(request: HttpRequest) -> HttpResponseBase:
    form = PackageForm(request.POST, request.FILES) if request.method == "POST" else PackageForm()
    if form.is_valid():
        user, given = researcher(request), form.cleaned_data
        with refusals_on(form):
            rebuilt = import_package(file=given["file"], user=user, slug=given["slug"])
            messages.success(request, "The study is rebuilt from the package.")
            for rerun in launch_reruns(rebuilt=rebuilt, user=user) if given["rerun"] else ():
                if rerun.obstacle:
                    messages.warning(request, f"Could not run {rerun.name}. {rerun.obstacle}")
            return redirect("admin:jobs", rebuilt.study.slug)
    context = {"title": "Import a replication package", "form": form}
    return TemplateResponse(request, "analysis/sharing/import.html", context)
