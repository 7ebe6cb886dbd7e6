"""Making a case set: upload, correct the columns, confirm."""

from pathlib import PurePath

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.text import slugify

from survey.admin.access import refusals_on, researcher, researcher_view
from survey.admin.imports.case_forms import MAX_CORRECTABLE, CaseFileForm, ColumnsForm
from survey.admin.imports.steps import Onward, Visit, answer, succeeded, turned_away
from survey.admin.imports.uploads import is_long_list, own_upload, read_named
from survey.domain.imports.case_imports import import_cases
from survey.domain.imports.pending import hold_upload
from survey.importers.cases import case_rows, header_doubt
from survey.importers.doubts import Undecided
from survey.importers.reader import skipped_rows, some
from survey.importers.row_filter import RowFilter
from survey.rules.refusal import Refusal

MOST_CASES = 5_000  # that a request stores


@researcher_view
def upload(request: HttpRequest) -> HttpResponse:
    form = CaseFileForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    if form.is_valid():
        file = form.cleaned_data["file"]
        name = form.cleaned_data["name"] or slugify(PurePath(file.name).stem)[:60]
        pending = hold_upload(
            user=researcher(request),
            purpose="cases",
            files=[file],
            state={"name": name, **form.rows_chosen()},
            large=is_long_list(form, MOST_CASES),
        )
        return redirect("admin:case-set-review", pending.token)
    context = {
        "title": "Upload cases",
        "lead": "Next you check each column’s type and role. Nothing is stored until you confirm.",
        "form": form,
    }
    return TemplateResponse(request, "survey/imports/upload.html", context)


@researcher_view
def review(request: HttpRequest, token: str) -> HttpResponse:
    pending = own_upload(request, token, "cases")
    if "discard" in request.POST:
        pending.discard()
        return redirect("admin:case-sets")
    return answer(request, check_columns, pending, title="Check the columns")


def check_columns(visit: Visit) -> str | Onward:
    pending, posted = visit.pending, visit.posted
    if "header" in posted:
        pending.state["has_header"] = posted["header"] == "yes"
        pending.save()
        return Onward(visit.address)
    try:
        has_header = pending.state.get("has_header", True)
        table = read_named(pending.names[0], pending.content(), has_header=has_header)
        doubt = None if "has_header" in pending.state else header_doubt(table)
        table = case_rows(table, RowFilter.of(pending.state))
    except Refusal as refusal:
        typed = {name: "; ".join(pending.state[name]) for name in ("only", "skip")}
        again = reverse("admin:case-set-upload", query={"name": pending.state["name"], **typed})
        return turned_away(pending, again, refusal)
    form = ColumnsForm(posted or None, table=table, name=pending.state["name"])
    held_out = [name for name, column in form.suggested.items() if column.role == "held_out"]
    held_out += pending.state.get("held_out", [])
    if form.is_valid() and not doubt:
        with refusals_on(form):
            if leaks := form.hold_out(already_said=held_out):
                pending.state["held_out"] = held_out = [*held_out, *leaks]
                pending.save()
                raise Refusal("The outcome that you chose changes some roles. Check them.")
            try:
                case_set, _ = import_cases(
                    name=form.cleaned_data["name"],
                    table=form.cleaned_table(),
                    id_column=form.cleaned_data["id_column"],
                    columns=form.columns(),
                    user=pending.user,
                    positive=form.cleaned_data["positive"],
                )
            except Undecided as undecided:
                form.ask_for_event(*undecided.doubts)
            else:
                address = reverse("admin:case-set", args=[case_set.public_id])
                return succeeded(pending, address, f"Imported {case_set.size:,} cases.")
    context = {
        "form": form,
        "file": pending.names[0],
        "size": len(table),
        "notes": [*table.notes, *(f"Skipped. {line}" for line in skipped_rows(table.skipped))],
        "doubt": doubt,
        "held_out": some(dict.fromkeys(held_out)),
        "uncorrectable": len(table.names[MAX_CORRECTABLE:]),
    }
    return render_to_string("survey/imports/_case_review.html", context)
