"""The page of an import's mapping and preview, where it is confirmed."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from survey.admin.access import researcher, researcher_view, study_view
from survey.admin.imports.judgment_forms import IN_THE_FILE
from survey.admin.imports.judgment_upload import purpose_of
from survey.admin.imports.mapping_form import MappingForm
from survey.admin.imports.uploads import own_upload
from survey.domain.access import case_sets_of
from survey.domain.design.starting import case_set_names
from survey.domain.imports.destination import Destination
from survey.domain.imports.judgment_imports import commit_import, map_upload, plan_import
from survey.domain.imports.pending import Pending
from survey.importers.doubts import Undecided
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.suggestions import likely_questions, suggest_choices
from survey.importers.judgments.upload import Mapped, Upload
from survey.importers.reader import read_files
from survey.models import Role, Study
from survey.rules.refusal import Refusal


@researcher_view
def review_new(request: HttpRequest, token: str) -> HttpResponse:
    pending, user = own_upload(request, token, purpose_of(None)), researcher(request)
    slug, title, cases = (pending.state[name] for name in ("slug", "title", "cases"))
    case_set = cases and get_object_or_404(case_sets_of(user, Role.OWNER), pk=cases)
    name = f"{slug[:50]}-{token[:6]}" if slug in case_set_names(user) else slug
    return _review(request, pending, Destination(slug, title, case_set, new_cases=name))


@study_view(Role.OWNER)
def review(request: HttpRequest, study: Study, token: str) -> HttpResponse:
    return _review(request, own_upload(request, token, purpose_of(study)), Destination.of(study))


def _review(request: HttpRequest, pending: Pending, destination: Destination) -> HttpResponse:
    if "discard" in request.POST:
        pending.discard()
        return redirect(destination.existing or "admin:index")
    if "again" in request.POST:
        pending.discard()
        return redirect(_upload_url(destination))
    context: dict[str, Any] = {"title": "Check the import", "tab": "data"}
    try:
        mapped, plan = _mapped(pending, destination), None
        doubts = list(likely_questions(mapped)) if destination.study else []
        try:
            plan = plan_import(destination=destination, mapped=mapped)
        except Undecided as undecided:
            doubts += undecided.doubts
        except Refusal as refusal:
            context["faults"] = refusal.reasons
        context["form"] = form = MappingForm(request.POST or None, mapped=mapped, doubts=doubts)
        if form.is_valid() and (form.has_changed() or "confirm" not in request.POST):
            return _update(request, pending, form)
        if form.is_valid() and plan and not doubts:
            study = commit_import(plan=plan, user=researcher(request))
            pending.discard()
            messages.success(request, f"Imported {plan.preview.gain}.")
            return redirect("admin:import-done", study.slug)
        context["preview"] = plan and plan.preview
    except Refusal as refusal:
        context["faults"] = refusal.reasons
    context["destination"] = destination
    return TemplateResponse(request, "survey/imports/judgment_review.html", context)


def _update(request: HttpRequest, pending: Pending, form: MappingForm) -> HttpResponse:
    before, after = form.choices, form.chosen()
    pending.state["earlier"], pending.state["choices"] = before.plain(), after.plain()
    if (before.layout, before.pattern) != (after.layout, after.pattern):
        pending.state["is_suggested"] = False
    pending.save()
    if "confirm" in request.POST:
        messages.warning(request, "You changed the mapping. Check the new preview, then import.")
    return redirect(request.path)


def _upload_url(destination: Destination) -> str:
    if destination.existing:
        return reverse("admin:import", args=[destination.slug])
    typed = {
        "title": destination.title,
        "slug": destination.slug,
        "cases": destination.case_set.name if destination.case_set else IN_THE_FILE,
    }
    return reverse("admin:import-new", query=typed)


def _mapped(pending: Pending, destination: Destination) -> Mapped:
    parts = pending.state["parts"]
    read = [read_files(name, pending.content(index)) for index, name in enumerate(pending.names)]
    count = parts.count("judgments")
    extras = {part: file for part, (file,) in zip(parts[count:], read[count:], strict=True)}
    upload = Upload([file for files in read[:count] for file in files], **extras)

    def under(choices: Choices) -> Mapped:
        return map_upload(destination=destination, upload=upload, choices=choices)

    try:
        mapped = under(Choices.parse(pending.state["choices"]))
    except Refusal:
        # Choices under which no mapping can be shown are dropped, or they could not be mended.
        if "earlier" in pending.state:
            pending.state["choices"] = pending.state.pop("earlier")
            pending.save()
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
