"""Erasures, each behind a page that says what it will do."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from survey.admin.access import researcher, study_view
from survey.domain.fieldwork.erasure import (
    erase_participants,
    erase_recruiter_ids,
    obstacle_to_erasing_ids,
)
from survey.domain.pay.accounts import net
from survey.domain.pay.ledger import currency_of, unpaid_entries
from survey.models import Participant, Role, Status, Study
from survey.rules.money import format_money
from survey.rules.prose import counted


@study_view(Role.OWNER)
def erase(request: HttpRequest, study: Study, participant_id: str) -> HttpResponse:
    participant = get_object_or_404(study.participants.counted(), public_id=participant_id)
    return confirm_erasure(request, study, [participant], request.method == "POST")


def confirm_erasure(
    request: HttpRequest, study: Study, people: list[Participant], is_confirmed: bool
) -> HttpResponse:
    who = f"participant {people[0]}" if len(people) == 1 else counted(len(people), "participant")
    owed = net(unpaid_entries(study).filter(participant__in=people))
    if is_confirmed:
        erase_participants(study=study, people=people, user=researcher(request))
        messages.success(request, f"Erased {counted(len(people), 'participant')}.")
        if owed:
            money = format_money(owed, currency_of(study))
            messages.warning(request, f"They are owed {money}. Their ids go once that is paid.")
        return redirect("admin:participants", study.slug)
    context = {
        "title": f"Erase {who}",
        "tab": "participants",
        "people": people,
        "currency": currency_of(study),
        "owed": owed,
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
