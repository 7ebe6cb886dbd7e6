"""Importing demographics: upload, preview, confirm."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from survey.admin.access import refusals_on, researcher, study_view
from survey.admin.imports.uploads import TableField, own_upload
from survey.domain.imports.demographics import import_demographics, join_demographics
from survey.domain.imports.pending import hold_upload
from survey.importers.demographics import read_demographics
from survey.importers.reader import read_table
from survey.models import Role, Study
from survey.rules.prose import counted


class DemographicsForm(forms.Form):
    file = TableField(
        help_text="Prolific’s demographic export, or a table with a participant column."
    )


@study_view(Role.OWNER)
def upload(request: HttpRequest, study: Study) -> HttpResponse:
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = DemographicsForm(*posted)
    if form.is_valid():
        with refusals_on(form):
            file = form.cleaned_data["file"]
            table = read_table(b"".join(file.chunks()))
            join_demographics(study=study, demographics=read_demographics(table))
            user = researcher(request)
            pending = hold_upload(user=user, purpose=_purpose(study), files=[file], state={})
            return redirect("admin:import-demographics-review", study.slug, pending.token)
    context = {
        "title": "Import demographics",
        "tab": "data",
        "lead": "Demographics let analyses compare groups of raters. Ids, addresses and "
        "completion codes are never stored with them.",
        "form": form,
    }
    return TemplateResponse(request, "survey/imports/upload.html", context)


@study_view(Role.OWNER)
def review(request: HttpRequest, study: Study, token: str) -> HttpResponse:
    pending = own_upload(request, token, _purpose(study))
    if "discard" in request.POST:
        pending.discard()
        return redirect(study)
    demographics = read_demographics(read_table(pending.content()))
    if request.method == "POST":
        join = import_demographics(study=study, demographics=demographics, user=researcher(request))
        pending.discard()
        messages.success(request, f"Joined demographics to {counted(join.matched, 'participant')}.")
        return redirect("admin:import-done", study.slug)
    join = join_demographics(study=study, demographics=demographics)
    context = {"title": "Check the demographics", "tab": "data", "join": join}
    return TemplateResponse(request, "survey/imports/demographics_review.html", context)


def _purpose(study: Study) -> str:
    return f"demographics for {study.pk}"
