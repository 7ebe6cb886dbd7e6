"""Importing judgments: upload, map the columns, confirm, and undo."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from survey.admin.access import researcher, researcher_view, study_view
from survey.admin.imports.judgment_forms import (
    IN_THE_FILE,
    JudgmentFilesForm,
    NewStudyForm,
    RedesignForm,
)
from survey.admin.imports.mapping_form import MappingForm
from survey.admin.imports.reviewing import ReviewForm, ReviewPage
from survey.domain.access import case_sets_of
from survey.domain.fieldwork.counts import count_participants
from survey.domain.fieldwork.screening import model_names
from survey.domain.imports.destination import Destination
from survey.domain.imports.pending import Pending, hold_upload
from survey.domain.imports.reviewing import Review, destination_of
from survey.domain.imports.undoing import about_undoing, latest_import, undo_or_send
from survey.models import Role, Study

TEMPLATE = "survey/imports/judgment_upload.html"
LEAD = "Next you see what would be imported and skipped. Nothing is stored until you confirm."


@researcher_view
def upload_new(request: HttpRequest) -> HttpResponse:
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = NewStudyForm(*posted, user=researcher(request), initial=request.GET.dict())
    if form.is_valid():
        return redirect("admin:import-new-review", _hold(request, form, None, **form.about_study()))
    context = {"title": "Import judgments", "lead": LEAD, "form": form}
    return TemplateResponse(request, TEMPLATE, context)


@study_view(Role.OWNER)
def upload(request: HttpRequest, study: Study) -> HttpResponse:
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = JudgmentFilesForm(*posted)
    if (destination := Destination.of(study)).emptied:
        form = RedesignForm(*posted, user=researcher(request), destination=destination)
    if form.is_valid():
        about = form.about_study() if isinstance(form, RedesignForm) else {}
        return redirect("admin:import-review", study.slug, _hold(request, form, study, **about))
    context = {"title": "Import judgments", "tab": "data", "lead": LEAD, "form": form}
    return TemplateResponse(request, TEMPLATE, context)


@study_view(Role.OWNER)
def done(request: HttpRequest, study: Study) -> HttpResponse:
    counts = count_participants(study)
    left_out = counts.started - counts.included
    context = {"title": "Imported", "tab": "data", "counts": counts, "left_out": left_out}
    context["models"] = model_names(study)
    return TemplateResponse(request, "survey/imports/done.html", context)


@study_view(Role.OWNER)
def undo(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        # The page names the import that it showed, so that a second click undoes no other.
        shown = request.POST.get("import", "")
        record = get_object_or_404(study.imports, pk=int(shown) if shown.isdecimal() else 0)
        if errand := undo_or_send(record=record, user=researcher(request)):
            return redirect(errand)
        messages.success(request, about_undoing(record))
        return redirect("admin:data", study.slug)
    context = {"title": "Undo the latest import?", "tab": "data", "record": latest_import(study)}
    return TemplateResponse(request, "survey/imports/undo.html", context)


def _hold(
    request: HttpRequest, form: JudgmentFilesForm, study: Study | None, **about: object
) -> str:
    parts, files = zip(*form.files_by_part(), strict=True)
    state = {"parts": parts, "choices": {}, **about}
    user, is_large = researcher(request), form.is_large(study)
    pending = hold_upload(
        user=user, kind="judgments", study=study, files=files, state=state, is_large=is_large
    )
    return pending.token


def _upload_url(pending: Pending) -> str:
    if pending.study:
        return reverse("admin:import", args=[pending.study.slug])
    typed = {name: pending.state[name] for name in ("title", "slug", "template")}
    case_set = case_sets_of(pending.user).filter(pk=pending.state["cases"]).first()
    typed["cases"] = case_set.name if case_set else IN_THE_FILE
    return reverse("admin:import-new", query=typed)


def _form(data: Any, *, review: Review) -> ReviewForm:
    return MappingForm(data, review=review) if review.mapping else ReviewForm(None, review=review)


PAGE = ReviewPage(
    "judgments",
    "Check the import",
    _upload_url,
    _form,
    lambda pending: {"destination": destination_of(pending)},
)
review_new = researcher_view(PAGE.answer)
review = study_view(Role.OWNER)(PAGE.answer)
