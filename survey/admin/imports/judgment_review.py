"""The page of an import's mapping and preview, where it is confirmed."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse

from survey.admin.access import researcher_view, study_view
from survey.admin.imports.judgment_forms import IN_THE_FILE, destination_of
from survey.admin.imports.judgment_upload import purpose_of
from survey.admin.imports.mapping_form import MappingForm
from survey.admin.imports.steps import Onward, Visit, answer, discarded, succeeded
from survey.admin.imports.uploads import own_upload, read_named
from survey.domain.imports.destination import Destination
from survey.domain.imports.judgment_imports import commit_import, map_upload, plan_import
from survey.domain.imports.pending import Pending
from survey.importers.doubts import Undecided
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.suggestions import likely_questions, suggest_choices
from survey.importers.judgments.upload import Mapped, Upload
from survey.importers.reader import File, read_files
from survey.models import Role, Study
from survey.rules.refusal import Refusal

MOST_CHANGES = 20  # that can be taken back
SHAPE = ("layout", "pattern", "task_columns")  # after which the questions are suggested afresh


@researcher_view
def review_new(request: HttpRequest, token: str) -> HttpResponse:
    return _review(request, token, None)


@study_view(Role.OWNER)
def review(request: HttpRequest, study: Study, token: str) -> HttpResponse:
    return _review(request, token, study)


def _review(request: HttpRequest, token: str, study: Study | None) -> HttpResponse:
    pending = own_upload(request, token, purpose_of(study))
    destination = destination_of(pending, study)
    if "discard" in request.POST:
        return discarded(pending, study)
    if "again" in request.POST:
        pending.discard()
        return redirect(_upload_url(destination))
    return answer(request, check_import, pending, study, title="Check the import", tab="data")


def check_import(visit: Visit) -> str | Onward:
    pending, posted = visit.pending, visit.posted
    if "back" in posted:
        _take_back(pending)
        return Onward(visit.address)
    destination = destination_of(pending, visit.study)
    context: dict[str, Any] = {"destination": destination}
    try:
        mapped, plan = _mapped(pending, destination), None
        doubts = list(likely_questions(mapped)) if not mapped.has_own_questions else []
        try:
            plan = plan_import(destination=destination, mapped=mapped)
        except Undecided as undecided:
            doubts += undecided.doubts
            context["faults"] = undecided.faults and undecided.faults.reasons
        except Refusal as refusal:
            context["faults"] = refusal.reasons
        context["form"] = form = MappingForm(posted or None, mapped=mapped, doubts=doubts)
        if form.is_valid() and (form.has_changed() or "confirm" not in posted):
            return _update(visit, form)
        if form.is_valid() and plan and not doubts:
            study = commit_import(plan=plan, user=pending.user, watch=visit.watch)
            done = reverse("admin:import-done", args=[study.slug])
            return succeeded(pending, done, f"Imported {plan.preview.gain}.")
        context["preview"] = plan and plan.preview
    except Refusal as refusal:
        context["faults"] = refusal.reasons
    context["can_go_back"] = bool(pending.state.get("earlier"))
    return render_to_string("survey/imports/_judgment_review.html", context)


def _update(visit: Visit, form: MappingForm) -> Onward:
    pending, before, after = visit.pending, form.choices, form.chosen()
    if before.plain() != after.plain():
        earlier = [*pending.state.get("earlier", []), before.plain()]
        pending.state |= {"earlier": earlier[-MOST_CHANGES:], "choices": after.plain()}
    if any(getattr(before, name) != getattr(after, name) for name in SHAPE):
        pending.state["is_suggested"] = False
    pending.save()
    unseen = (messages.WARNING, "You changed the mapping. Check the new preview, then import.")
    return Onward(visit.address, [unseen] if "confirm" in visit.posted else [])


def _take_back(pending: Pending) -> None:
    if earlier := pending.state.get("earlier"):
        pending.state["choices"] = earlier.pop()
        pending.save()


def _upload_url(destination: Destination) -> str:
    if destination.existing:
        return reverse("admin:import", args=[destination.slug])
    typed = {
        "title": destination.title,
        "slug": destination.slug,
        "cases": destination.case_set.name if destination.case_set else IN_THE_FILE,
        "template": destination.template,
    }
    return reverse("admin:import-new", query=typed)


def _mapped(pending: Pending, destination: Destination) -> Mapped:
    judgments, extras = [], {}
    for index, (part, name) in enumerate(zip(pending.state["parts"], pending.names, strict=True)):
        if part == "judgments":
            judgments += read_files(name, pending.content(index))
        else:
            extras[part] = File(name, read_named(name, pending.content(index)))
    upload = Upload(judgments, **extras)

    def under(choices: Choices) -> Mapped:
        return map_upload(destination=destination, upload=upload, choices=choices)

    try:
        mapped = under(Choices.parse(pending.state["choices"]))
    except Refusal:
        # Choices under which no mapping can be shown are dropped, or they could not be mended.
        _take_back(pending)
        raise
    if not pending.state.get("is_suggested"):
        stored = (
            [column.name for column in destination.case_set.columns] if destination.case_set else []
        )
        with suppress(Refusal):
            mapped = under(suggest_choices(mapped, stored))
        pending.state |= {"choices": mapped.choices.plain(), "is_suggested": True}
        pending.save()
    return mapped
