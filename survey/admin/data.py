"""The Data tab, and its downloads."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse

from survey.admin.access import researcher, study_view
from survey.domain.access import require_role
from survey.domain.errands import send_errand
from survey.domain.fieldwork.counts import count_participants
from survey.domain.fieldwork.screening import model_names
from survey.domain.imports.undoing import latest_import
from survey.exports.catalogue import all_exports, exports_for
from survey.exports.exporting import (
    choose_participants,
    conditions_of,
    export_table,
    make_workbook,
    needs_worker,
)
from survey.exports.writers import FORMATS
from survey.models import Role, Study
from survey.rules.refusal import Refusal


class FilterForm(forms.Form):
    included = forms.TypedChoiceField(
        label="Participants",
        required=False,
        choices=[("", "Everyone"), ("true", "Included only"), ("false", "Not included only")],
        coerce=lambda choice: choice == "true",
        empty_value=None,
        widget=forms.Select({"data-reload": True}),
        error_messages={"invalid_choice": "“included” is either true or false."},
    )
    condition = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, study: Study) -> None:
        super().__init__(*args)
        if conditions := conditions_of(study):
            choices = [("", "All conditions"), *conditions.items()]
            self.fields["condition"].widget = forms.Select({"data-reload": True}, choices)

    def filters(self) -> dict[str, Any]:
        if not self.is_valid():
            raise Refusal(*(str(fault) for faults in self.errors.values() for fault in faults))
        chosen = self.cleaned_data
        return {"is_included": chosen["included"], "condition": chosen["condition"]}


@study_view(Role.VIEWER)
def data(request: HttpRequest, study: Study) -> HttpResponse:
    form = FilterForm(request.GET, study=study)
    role = require_role(study=study, user=researcher(request), role=Role.VIEWER)
    chosen = choose_participants(study=study, **form.filters())
    query = urlencode({name: value for name in form.fields if (value := form.data.get(name))})
    query = f"?{query}" if query else ""
    judgments = reverse("api:export", args=[study.slug, "judgments", "csv"])
    context = {
        "title": "Data",
        "tab": "data",
        "form": form,
        "chosen": chosen.count(),
        "everyone": choose_participants(study=study).count(),
        "counts": count_participants(study),
        "models": model_names(study),
        "exports": {name: one for name, one in exports_for(role).items() if one.suits(study)},
        "formats": FORMATS,
        "query": query,
        "can_undo": latest_import(study) is not None,
        "judgments_url": request.build_absolute_uri(judgments + query),
    }
    return TemplateResponse(request, "survey/exports/data.html", context)


@study_view(Role.ANALYST)
def export(request: HttpRequest, study: Study, table: str, format: str) -> HttpResponseBase:
    if table not in all_exports() or format not in FORMATS:
        raise Http404
    user, filters = researcher(request), FilterForm(request.GET, study=study).filters()
    require_role(study=study, user=user, role=all_exports()[table].role)
    if needs_worker(study=study, table=table, format=format, **filters):
        asked = {"study": study, "table": table, **filters}
        return redirect(send_errand(make_workbook, user=user, role=Role.ANALYST, **asked))
    return export_table(study=study, table=table, user=user, format=format, **filters).response()


urlpatterns = [
    path("studies/<slug:slug>/data/", data, name="data"),
    path("studies/<slug:slug>/exports/<slug:table>.<slug:format>", export, name="export"),
]
