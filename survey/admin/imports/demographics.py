"""Importing demographics: upload, preview, confirm."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from survey.admin.access import refusals_on, researcher, study_view
from survey.admin.imports.fields import (
    RowsForm,
    TableField,
    tables_in,
)
from survey.admin.imports.reviewing import ReviewPage
from survey.domain.imports.demographics import join_demographics
from survey.domain.imports.pending import Pending, hold_upload
from survey.domain.imports.sizes import are_many_demographics
from survey.importers.demographics import read_demographics
from survey.importers.row_filter import RowFilter
from survey.models import Role, Study


class DemographicsForm(RowsForm):
    field_order = ["file"]

    file = TableField(
        help_text="Prolific’s demographic export, or a table with a participant column."
    )


@study_view(Role.OWNER)
def upload(request: HttpRequest, study: Study) -> HttpResponse:
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = DemographicsForm(*posted)
    if form.is_valid():
        with refusals_on(form):
            large = are_many_demographics(tables_in(form), study)
            if not large:
                read = read_demographics(tables_in(form)[0], RowFilter.of(form.cleaned_data))
                join_demographics(study=study, demographics=read)
            pending = hold_upload(
                user=researcher(request),
                kind="demographics",
                study=study,
                files=[form.cleaned_data["file"]],
                state={"choices": form.rows_chosen()},
                is_large=large,
            )
            return redirect("admin:import-demographics-review", study.slug, pending.token)
    context = {
        "title": "Import demographics",
        "tab": "data",
        "lead": "Demographics let analyses compare groups of raters. Ids, addresses and "
        "completion codes are never stored with them.",
        "form": form,
    }
    return TemplateResponse(request, "survey/imports/upload.html", context)


def _upload_url(pending: Pending) -> str:
    assert pending.study
    return reverse("admin:import-demographics", args=[pending.study.slug])


PAGE = ReviewPage("demographics", "Check the demographics", _upload_url)
review = study_view(Role.OWNER)(PAGE.answer)
