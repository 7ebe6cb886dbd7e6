"""Importing pairs and triplets: upload, preview, confirm."""

from django.core.files import File as Uploaded
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from survey.admin.access import refusals_on, researcher, researcher_view, study_view
from survey.admin.imports.fields import (
    ModelsForm,
    PairsField,
    RowsForm,
    TableField,
    tables_in,
)
from survey.admin.imports.judgment_forms import AnswerFilesForm, NamesStudy
from survey.admin.imports.judgments import LEAD
from survey.admin.imports.reviewing import ReviewPage
from survey.domain.imports.pending import Pending, hold_upload
from survey.domain.imports.sizes import have_votes
from survey.importers.judgments.choices import Choices
from survey.models import Role, Study


class ComparisonsForm(RowsForm, ModelsForm, AnswerFilesForm):
    file = TableField(
        help_text="Each row has a participant. A triplet has anchor, left, right and chosen, or "
        "anchor, winner and loser. A pair has left, right and alike. An odd one out has first, "
        "second, third and odd."
    )
    renames = PairsField(
        "Other headers (optional)",
        "Say what your own headers mean, as in head=anchor; pick=chosen.",
    )
    code = PairsField(
        "Codes (optional)", "Say what your values mean, as in chosen:1=left; alike:9=."
    )
    field_order = ["file", "renames", "code"]

    def clean(self) -> None:
        with refusals_on(self):
            given = self.cleaned_data
            self.choices = Choices.of({**given, "rename": given.get("renames")})

    def files_by_part(self) -> list[tuple[str, Uploaded]]:
        return [("comparisons", self.cleaned_data["file"])]

    def is_large(self, study: Study | None) -> bool:
        return have_votes(tables_in(self), self.choices.renames.values()) or super().is_large(study)


class NewStudyForm(NamesStudy, ComparisonsForm):
    without_cases = "None: the cases are the ids in the file"
    field_order = ["title", "slug", "cases", *ComparisonsForm.field_order]

    def clean(self) -> None:
        NamesStudy.clean(self)
        ComparisonsForm.clean(self)


@researcher_view
def upload_new(request: HttpRequest) -> HttpResponse:
    return _upload(request, None)


@study_view(Role.OWNER)
def upload(request: HttpRequest, study: Study) -> HttpResponse:
    return _upload(request, study)


def _upload(request: HttpRequest, study: Study | None) -> HttpResponse:
    user, initial = researcher(request), request.GET.dict()
    data, sent = (request.POST, request.FILES) if request.method == "POST" else (None, None)
    if study:
        form = ComparisonsForm(data, sent, initial=initial)
    else:
        form = NewStudyForm(data, sent, user=user, initial=initial)
    if form.is_valid():
        typed = {name: form.data.get(name, "") for name in form.fields if name != "file"}
        state = {"choices": form.choices.plain(), "typed": typed}
        state |= form.about_study() if isinstance(form, NewStudyForm) else {}
        held = hold_upload(
            user=user,
            kind="comparisons",
            study=study,
            files=[form.cleaned_data["file"]],
            state=state,
            is_large=form.is_large(study),
        )
        if study:
            return redirect("admin:import-comparisons-review", study.slug, held.token)
        return redirect("admin:import-comparisons-new-review", held.token)
    context = {"title": "Import comparisons", "tab": "data", "lead": LEAD, "form": form}
    return TemplateResponse(request, "survey/imports/upload.html", context)


def _upload_url(pending: Pending) -> str:
    typed = pending.state["typed"]
    if pending.study:
        return reverse("admin:import-comparisons", args=[pending.study.slug], query=typed)
    return reverse("admin:import-comparisons-new", query=typed)


PAGE = ReviewPage("comparisons", "Check the comparisons", _upload_url)
review_new = researcher_view(PAGE.answer)
review = study_view(Role.OWNER)(PAGE.answer)
