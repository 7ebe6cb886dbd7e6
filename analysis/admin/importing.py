"""Importing a replication package, and taking the steps of any large import on a worker."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import reverse

from analysis.sharing.archives import sha256_of
from analysis.sharing.package.importing import Rebuilt, import_package
from analysis.sharing.package.rerunning import launch_reruns
from survey.admin.access import refusals_on, researcher, researcher_view
from survey.admin.imports.steps import Onward, Visit, answer, turned_away
from survey.admin.imports.uploads import is_large_file
from survey.domain.imports.pending import hold_upload
from survey.models import Researcher
from survey.rules.refusal import Refusal


class PackageForm(forms.Form):
    file = forms.FileField(label="Package", widget=forms.FileInput({"accept": ".zip"}))
    slug = forms.CharField(
        required=False,
        label="Short name for the study",
        help_text="Leave it empty to keep the package’s own.",
    )
    rerun = forms.BooleanField(required=False, initial=True, label="Run its analyses again")


@researcher_view
def upload_package(request: HttpRequest) -> HttpResponseBase:
    form = PackageForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    if form.is_valid():
        user, given = researcher(request), form.cleaned_data
        file = given.pop("file")
        if is_large_file(file):
            key = f"{sha256_of(file)} {given['slug']}"
            held = hold_upload(user=user, purpose="package", files=[file], state=given, large=True)
            return answer(request, rebuild, held, key=key)
        with refusals_on(form):
            rebuilt = import_package(file=file, user=user, slug=given["slug"])
            return _rerun(rebuilt, user, given["rerun"]).follow(request)
    context = {"title": "Import a replication package", "form": form}
    return TemplateResponse(request, "analysis/sharing/import.html", context)


def rebuild(visit: Visit) -> Onward:
    pending, user, given = visit.pending, visit.pending.user, visit.pending.state
    try:
        with pending.open() as file:
            rebuilt = import_package(file=file, user=user, slug=given["slug"], watch=visit.watch)
            onward = _rerun(rebuilt, user, given["rerun"])
    except Refusal as refusal:
        typed = {name: value or "" for name, value in given.items()}
        return turned_away(pending, reverse("admin:package-import", query=typed), refusal)
    pending.discard()
    return onward


def _rerun(rebuilt: Rebuilt, user: Researcher, is_wanted: bool) -> Onward:
    said = [(messages.SUCCESS, "The study is rebuilt from the package.")]
    for rerun in launch_reruns(rebuilt=rebuilt, user=user) if is_wanted else ():
        if rerun.obstacle:
            said.append((messages.WARNING, f"Could not run {rerun.name}. {rerun.obstacle}"))
    return Onward(reverse("admin:jobs", args=[rebuilt.study.slug]), said)
