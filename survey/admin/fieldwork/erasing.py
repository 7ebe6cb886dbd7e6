"""Erasures, each behind a page that says what it will do."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from survey.admin.access import researcher, study_view
from survey.domain.fieldwork.erasure import (
    erase_participant,
    erase_recruiter_ids,
    obstacle_to_erasing,
    obstacle_to_erasing_ids,
)
from survey.domain.pay.ledger import currency_of, unpaid_entries
from survey.models import Role, Status, Study


@study_view(Role.OWNER)
def erase(request: HttpRequest, study: Study, participant_id: str) -> HttpResponse:
    participant = get_object_or_404(study.participants.counted(), public_id=participant_id)
    if request.method == "POST":
        erase_participant(participant=participant, user=researcher(request))
        messages.success(request, "The participant is erased.")
        return redirect("admin:participants", study.slug)
    context = {
        "title": f"Erase participant {participant}",
        "tab": "participants",
        "participant": participant,
        "obstacle": obstacle_to_erasing(participant),
        "currency": currency_of(study),
        "owed": sum(
            entry.amount for entry in unpaid_entries(study).filter(participant=participant)
        ),
    }
    return TemplateResponse(request, "survey/fieldwork/erase.html", context)


@study_view(Role.OWNER)
def erase_ids(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        erase_recruiter_ids(study=study, user=researcher(request))
        messages.success(request, "All recruiter ids are erased.")
        return redirect("admin:pay", study.slug)
    context = {
        "title": "Erase all recruiter ids",
        "tab": "pay",
        "count": study.identities.count(),
        "obstacle": obstacle_to_erasing_ids(study),
        "unfinished": study.identities.filter(participant__status=Status.STARTED).count(),
    }
    return TemplateResponse(request, "survey/fieldwork/erase_ids.html", context)
