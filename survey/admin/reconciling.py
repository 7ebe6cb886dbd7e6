"""Reconciling with Prolific, and acting on those who took their submissions back."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from survey.admin.access import refusals_on, researcher, study_view
from survey.admin.fieldwork.erasing import confirm_erasure
from survey.importers.reader import check_size
from survey.models import Participant, Role, Study
from survey.prolific.linking import link_of
from survey.prolific.reconciling import reconcile_export, reconcile_synced
from survey.rules.refusal import Refusal


class ExportForm(forms.Form):
    file = forms.FileField(
        label="Prolific’s export",
        help_text="The study’s demographic data, as Prolific offers it for download. "
        "Only the ids, statuses, codes and dates are used, and the file is not kept.",
    )


@study_view(Role.OWNER)
def reconcile(request: HttpRequest, study: Study) -> HttpResponse:
    form = ExportForm(request.POST, request.FILES) if request.method == "POST" else ExportForm()
    found = None
    if form.is_valid():
        file = form.cleaned_data["file"]
        with refusals_on(form):
            check_size(file.size)
            found = reconcile_export(study=study, content=file.read(), user=researcher(request))
    link = None if form.is_bound else link_of(study)
    if link and link.synced_at:
        found = reconcile_synced(link)
    context = {"title": "Reconcile with Prolific", "tab": "pay", "form": form, "found": found}
    context["link"] = link
    return TemplateResponse(request, "survey/pay/reconcile.html", context)


@study_view(Role.OWNER)
@require_POST
def erase(request: HttpRequest, study: Study) -> HttpResponse:
    return confirm_erasure(request, study, ticked(request, study), "confirmed" in request.POST)


def ticked(request: HttpRequest, study: Study) -> list[Participant]:
    people = study.participants.counted().filter(public_id__in=request.POST.getlist("participant"))
    if not people:
        raise Refusal("Tick at least one participant.")
    return list(people)
