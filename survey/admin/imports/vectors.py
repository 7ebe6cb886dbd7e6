"""Adding a researcher's own vectors to a case set."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from survey.admin.access import refusals_on, researcher, researcher_view
from survey.domain.design.vectors import columns_needing_vectors
from survey.domain.imports.from_options import ImportOrder, raw_file
from survey.domain.imports.requested import request_import
from survey.domain.imports.sizes import is_large_file
from survey.domain.imports.vector_imports import LONGEST_NAME, import_vectors
from survey.models import CaseSet


class VectorsForm(forms.Form):
    column = forms.ChoiceField(label="The column that they describe")
    model = forms.CharField(
        max_length=LONGEST_NAME,
        label="The model that made them",
        help_text="Results and metric files give this name.",
    )
    file = forms.FileField(
        help_text=(
            "A table with the cases’ ids, and either a column for each number or one column of "
            "lists. Or NumPy’s .npy file, with a row for each case in the case file’s order."
        )
    )

    def __init__(self, *args: Any, case_set: CaseSet) -> None:
        super().__init__(*args)
        choices = [(column.name, column.title) for column in columns_needing_vectors(case_set)]
        self.fields["column"].choices = choices  # type: ignore[attr-defined]


@researcher_view
def upload(request: HttpRequest, public_id: str) -> HttpResponse:
    user = researcher(request)
    case_set = get_object_or_404(CaseSet, public_id=public_id, owner=user)
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = VectorsForm(*posted, case_set=case_set)
    if form.is_valid():
        with refusals_on(form):
            given, back = form.cleaned_data, reverse("admin:case-set", args=[public_id])
            if is_large_file(given["file"]):
                order = ImportOrder(given | {"cases": case_set.name}, user)
                errand = request_import("vectors", order)
                return redirect(
                    reverse("admin:errand", args=[errand.public_id], query={"back": back})
                )
            file = raw_file(given.pop("file"))
            note = import_vectors(case_set=case_set, file=file, user=user, **given)
            messages.success(request, note)
            return redirect(back)
    context = {
        "title": f"Import vectors for {case_set}",
        "lead": "Analyses will then use these in place of a pretrained model, unless you choose "
        "otherwise.",
        "form": form,
    }
    return TemplateResponse(request, "survey/imports/upload.html", context)
