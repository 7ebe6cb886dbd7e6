"""Importing demographics: upload, preview, confirm."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import reverse

from survey.admin.access import refusals_on, researcher, study_view
from survey.admin.imports.steps import Onward, Visit, answer, discarded, succeeded, turned_away
from survey.admin.imports.uploads import (
    RowsForm,
    TableField,
    is_long_list,
    own_upload,
    read_named,
    tables_in,
)
from survey.domain.imports.demographics import import_demographics, join_demographics
from survey.domain.imports.pending import Pending, hold_upload
from survey.domain.imports.unfinished import require_whole
from survey.importers.demographics import Demographics, read_demographics
from survey.importers.row_filter import RowFilter
from survey.models import Role, Study
from survey.rules.prose import counted
from survey.rules.refusal import Refusal

# That a request joins, which it does under the write lock.
MOST_ROWS = 250
MOST_PARTICIPANTS = 1_000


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
            large = is_long_list(form, MOST_ROWS) or study.participants.count() > MOST_PARTICIPANTS
            if not large:
                read = read_demographics(tables_in(form)[0], RowFilter.of(form.cleaned_data))
                join_demographics(study=study, demographics=read)
            user, files = researcher(request), [form.cleaned_data["file"]]
            pending = hold_upload(
                user=user,
                purpose=_purpose(study),
                files=files,
                state=form.rows_chosen(),
                large=large,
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


@study_view(Role.OWNER)
def review(request: HttpRequest, study: Study, token: str) -> HttpResponse:
    pending = own_upload(request, token, _purpose(study))
    if "discard" in request.POST:
        return discarded(pending, study)
    step = confirm if request.method == "POST" else preview
    return answer(request, step, pending, study, title="Check the demographics", tab="data")


def preview(visit: Visit) -> str | Onward:
    assert visit.study
    try:
        join = join_demographics(study=visit.study, demographics=_read(visit.pending))
    except Refusal as refusal:
        again = reverse("admin:import-demographics", args=[visit.study.slug])
        return turned_away(visit.pending, again, refusal)
    return render_to_string("survey/imports/_demographics_review.html", {"join": join})


def confirm(visit: Visit) -> Onward:
    pending, study = visit.pending, visit.study
    assert study
    require_whole(study)
    join = import_demographics(study=study, demographics=_read(pending), user=pending.user)
    done = f"Joined demographics to {counted(join.matched, 'participant')}."
    return succeeded(pending, reverse("admin:import-done", args=[study.slug]), done)


def _read(pending: Pending) -> Demographics:
    table = read_named(pending.names[0], pending.content())
    return read_demographics(table, RowFilter.of(pending.state))


def _purpose(study: Study) -> str:
    return f"demographics for {study.pk}"
