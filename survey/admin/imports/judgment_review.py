"""The page of an import's mapping and preview, where it is confirmed."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from survey.admin.access import researcher, researcher_view, study_view
from survey.admin.imports.judgment_upload import purpose_of
from survey.admin.imports.mapping_form import MappingForm
from survey.admin.imports.uploads import own_upload
from survey.domain.access import case_sets_of
from survey.domain.imports.judgment_imports import (
    Destination,
    commit_import,
    map_upload,
    plan_import,
)
from survey.domain.imports.pending import Pending
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.upload import File, Mapped, Upload
from survey.models import Role, Study
from survey.rules.refusal import Refusal


@researcher_view
def review_new(request: HttpRequest, token: str) -> HttpResponse:
    pending = own_upload(request, token, purpose_of(None))
    case_set = get_object_or_404(
        case_sets_of(researcher(request), Role.OWNER), pk=pending.state["cases"]
    )
    destination = Destination(pending.state["slug"], pending.state["title"], case_set)
    return _review(request, pending, destination)


@study_view(Role.OWNER)
def review(request: HttpRequest, study: Study, token: str) -> HttpResponse:
    return _review(request, own_upload(request, token, purpose_of(study)), Destination.of(study))


def _review(request: HttpRequest, pending: Pending, destination: Destination) -> HttpResponse:
    if "discard" in request.POST:
        pending.discard()
        return redirect(destination.study or "admin:index")
    if "again" in request.POST:
        pending.discard()
        return redirect(_upload_url(destination))
    context: dict[str, object] = {
        "title": "Check the import",
        "tab": "data",
        "destination": destination,
    }
    try:
        mapped = _mapped(pending, destination)
        context["form"] = form = MappingForm(request.POST or None, mapped=mapped)
        if form.is_valid() and (form.has_changed() or "confirm" not in request.POST):
            pending.state["choices"] = form.chosen().plain()
            pending.save()
            if "confirm" in request.POST:
                messages.warning(
                    request, "You changed the mapping. Check the new preview, then import."
                )
            return redirect(request.path)
        plan = plan_import(destination=destination, mapped=mapped)
        if form.is_valid():
            study = commit_import(plan=plan, user=researcher(request))
            pending.discard()
            messages.success(request, f"Imported {plan.preview.gain}.")
            return redirect("admin:import-done", study.slug)
        context["preview"] = plan.preview
    except Refusal as refusal:
        context["faults"] = refusal.reasons
    return TemplateResponse(request, "survey/imports/judgment_review.html", context)


def _upload_url(destination: Destination) -> str:
    if destination.study:
        return reverse("admin:import", args=[destination.slug])
    typed = {
        "title": destination.title,
        "slug": destination.slug,
        "cases": destination.case_set.name,
    }
    return reverse("admin:import-new", query=typed)


def _mapped(pending: Pending, destination: Destination) -> Mapped:
    parts = pending.state["parts"]
    files = [File(name, pending.table(index)) for index, name in enumerate(pending.names)]
    count = parts.count("judgments")
    upload = Upload(files[:count], **dict(zip(parts[count:], files[count:], strict=True)))
    choices = Choices.parse(pending.state["choices"])
    mapped = map_upload(destination=destination, upload=upload, choices=choices)
    if not (likely := mapped.likely_questions()):
        return mapped
    choices = choices.changed(renames=choices.renames | likely)
    return map_upload(destination=destination, upload=upload, choices=choices)
