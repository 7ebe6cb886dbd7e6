"""Downloading a replication package, and importing one."""

from contextlib import ExitStack
from tempfile import TemporaryFile

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from analysis.sharing.package.choosing import NOW, Selection, find_snapshot, usable_snapshots
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.rerunning import launch_reruns
from analysis.sharing.package.writing import write_package
from survey.admin.access import refusals_on, researcher, researcher_view, study_view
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


@study_view(Role.ANALYST)
def download(request: HttpRequest, study: Study) -> HttpResponseBase:
    user = researcher(request)
    if request.method == "POST":
        snapshot = find_snapshot(study=study, name=request.POST.get("snapshot", ""))
        with ExitStack() as on_failure:
            file = on_failure.enter_context(TemporaryFile())
            write_package(snapshot=snapshot, user=user, file=file)
            on_failure.pop_all()  # the response closes it
        file.seek(0)
        return FileResponse(file, as_attachment=True, filename=f"{study.slug}-{snapshot}.zip")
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
