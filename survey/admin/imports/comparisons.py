"""Importing pairs and triplets: upload, preview, confirm."""

from django.core.files import File as Uploaded
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import reverse

from survey.admin.access import refusals_on, researcher, researcher_view, study_view
from survey.admin.imports.doubts_form import DoubtsForm
from survey.admin.imports.judgment_forms import AnswerFilesForm, NamesStudy, destination_of
from survey.admin.imports.judgment_upload import LEAD
from survey.admin.imports.steps import Onward, Visit, answer, discarded, succeeded, turned_away
from survey.admin.imports.uploads import (
    PairsField,
    RowsForm,
    TableField,
    own_upload,
    read_named,
    tables_in,
)
from survey.domain.imports.comparison_imports import plan_comparisons
from survey.domain.imports.judgment_imports import commit_import
from survey.domain.imports.pending import hold_upload
from survey.importers.doubts import Undecided
from survey.importers.judgments.choices import Choices
from survey.importers.reader import File, fold
from survey.models import Role, Study
from survey.rules.refusal import Refusal

REVIEW = "survey/imports/_comparisons_review.html"


class ComparisonsForm(RowsForm, AnswerFilesForm):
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
        """A short file of counted votes may stand for very many answers."""
        names = [name for table in tables_in(self) for name in table.names]
        names += self.choices.renames.values()
        return any(fold(name).startswith("votes ") for name in names) or super().is_large(study)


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


@researcher_view
def review_new(request: HttpRequest, token: str) -> HttpResponse:
    return _review(request, token, None)


@study_view(Role.OWNER)
def review(request: HttpRequest, study: Study, token: str) -> HttpResponse:
    return _review(request, token, study)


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
        files, large = [form.cleaned_data["file"]], form.is_large(study)
        held = hold_upload(
            user=user, purpose=_purpose(study), files=files, state=state, large=large
        )
        if study:
            return redirect("admin:import-comparisons-review", study.slug, held.token)
        return redirect("admin:import-comparisons-new-review", held.token)
    context = {"title": "Import comparisons", "tab": "data", "lead": LEAD, "form": form}
    return TemplateResponse(request, "survey/imports/upload.html", context)


def _review(request: HttpRequest, token: str, study: Study | None) -> HttpResponse:
    pending = own_upload(request, token, _purpose(study))
    if "discard" in request.POST:
        return discarded(pending, study)
    return answer(request, check, pending, study, title="Check the comparisons", tab="data")


def check(visit: Visit) -> str | Onward:
    pending, study = visit.pending, visit.study
    destination, (name,) = destination_of(pending, study), pending.names
    choices = Choices.parse(pending.state["choices"])
    route = "admin:import-comparisons" if study else "admin:import-comparisons-new"
    again = reverse(route, args=[study.slug] if study else [], query=pending.state["typed"])
    if "again" in visit.posted:
        pending.discard()
        return Onward(again)
    try:
        file = File(name, read_named(name, pending.content()))
        plan = plan_comparisons(destination=destination, file=file, choices=choices)
        if "confirm" not in visit.posted:
            return render_to_string(REVIEW, {"preview": plan.preview})
        commit_import(plan=plan, user=pending.user, watch=visit.watch)
    except Undecided as undecided:
        form = DoubtsForm(visit.posted or None, doubts=undecided.doubts)
        if not form.is_valid():
            faults = undecided.faults and undecided.faults.reasons
            return render_to_string(REVIEW, {"form": form, "faults": faults})
        pending.state["choices"] = form.settled(choices).plain()
        pending.save()
        return Onward(visit.address)
    except Refusal as refusal:
        return turned_away(pending, again, refusal)
    done = reverse("admin:import-done", args=[destination.slug])
    return succeeded(pending, done, f"Imported {plan.preview.gain}.")


def _purpose(study: Study | None) -> str:
    return f"comparisons for {study.pk if study else 'a new study'}"
