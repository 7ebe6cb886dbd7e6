"""Importing a replication package."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from analysis.sharing.archives import sha256_of
from analysis.sharing.package.uploading import rebuild_large_study, rebuild_study
from survey.admin.access import refusals_on, researcher, researcher_view
from survey.admin.errands import show_note
from survey.domain.imports.pending import hold_upload
from survey.domain.imports.reviewing import latest_errand, send_upload
from survey.domain.imports.sizes import is_large_file
from survey.models import Researcher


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
    user = researcher(request)
    errand = latest_errand(user, request.GET.get("upload", ""))
    if errand and "imported" in errand.result:
        return redirect("admin:jobs", errand.result["imported"]["study"])
    form = PackageForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    if form.is_valid():
        given = form.cleaned_data
        if is_large_file(file := given.pop("file")):
            return _leave_to_worker(file, user, given)
        with refusals_on(form):
            imported = rebuild_study(file=file, user=user, **given)
            show_note(request, imported.note)
            return redirect("admin:jobs", imported.study)
    context = {"title": "Import a replication package", "form": form}
    return TemplateResponse(request, "analysis/sharing/import.html", context)


def _leave_to_worker(file: Any, user: Researcher, given: dict[str, Any]) -> HttpResponseBase:
    """It leads back here, to the form as it was filled in or else on to the study."""
    key = f"{sha256_of(file)} {given['slug']}"  # the same for a double click
    pending = hold_upload(user=user, kind="package", files=[file], state=given, is_large=True)
    errand = send_upload(rebuild_large_study, pending, key=key)
    typed = {name: value or "" for name, value in given.items()}
    back = reverse("admin:package-import", query={**typed, "upload": errand.arguments["token"]})
    return redirect(reverse("admin:errand", args=[errand.public_id], query={"then": back}))
