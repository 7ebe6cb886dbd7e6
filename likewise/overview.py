"""A study's front page, which joins its fieldwork and its analyses, and rehearsing it."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import path
from django.views.decorators.http import require_POST

from analysis.jobs.families import asked_for
from analysis.kinds.shared import needs
from survey.admin.access import researcher, study_view
from survey.domain.design.lifecycle import entry_link
from survey.domain.errands import send_errand
from survey.domain.fieldwork.counts import count_participants
from survey.domain.fieldwork.erasure import (
    remove_many_simulated,
    remove_simulated,
    simulated_participants,
)
from survey.domain.pay.ledger import amount_owed, currency_of
from survey.domain.taking_part.allocation import is_full
from survey.domain.taking_part.simulation import rehearse
from survey.models import Role, Study
from survey.rules.prose import counted
from survey.rules.recruiters import is_local, recruiter_of

RECENT_JOBS = 5
# What a request can make in a few seconds. The `simulate` command goes further.
MOST_SIMULATED_JUDGMENTS = 40_000
MOST_SIMULATED = 200


class SimulationForm(forms.Form):
    count = forms.IntegerField(label="How many", min_value=1, max_value=MOST_SIMULATED, initial=20)


@study_view(Role.VIEWER)
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    return _show(request, study, SimulationForm())


@study_view(Role.OWNER)
@require_POST
def add_simulated(request: HttpRequest, study: Study) -> HttpResponse:
    form = SimulationForm(request.POST)
    most = max(MOST_SIMULATED_JUDGMENTS // max(study.protocol.cases_each, 1), 1)
    if form.is_valid() and form.cleaned_data["count"] > most:
        form.add_error("count", f"With this many cases each, add up to {most} at a time.")
    if not form.is_valid():
        return _show(request, study, form)
    done = rehearse(study=study, user=researcher(request), count=form.cleaned_data["count"])
    messages.success(request, done)
    return redirect(study)


@study_view(Role.OWNER)
@require_POST
def clear_simulated(request: HttpRequest, study: Study) -> HttpResponse:
    user = researcher(request)
    if simulated_participants(study).have_many_judgments():
        return redirect(send_errand(remove_many_simulated, study=study, user=user))
    count = remove_simulated(study=study, user=user)
    messages.success(request, f"Removed {counted(count, 'simulated participant')}.")
    return redirect(study)


def _show(request: HttpRequest, study: Study, form: SimulationForm) -> HttpResponse:
    link = entry_link(request, study)
    counts, instrument = count_participants(study), study.protocol.instrument
    context = {
        "title": "Overview",
        "tab": "overview",
        "counts": counts,
        "can_rehearse": study.recruits or counts.simulated or not counts.started,
        "can_ask_models": instrument.questions or instrument.comparisons,
        "is_full": is_full(study),
        "link": link,
        "link_hint": recruiter_of(instrument).link_hint,
        "link_is_local": is_local(link),
        "currency": currency_of(study),
        # Templates call this, and only the owners' part of the page does.
        "owed": lambda: amount_owed(study),
        "jobs": asked_for(study.jobs.all())[:RECENT_JOBS],
        "suits_story": _suits_story(study),
        "form": form,
    }
    return TemplateResponse(request, "admin/overview.html", context)


def _suits_story(study: Study) -> bool:
    """By its design and cases alone, since this page reads no answers."""
    instrument = study.protocol.instrument
    of_cases = (needs.real_cases, needs.described_cases, needs.binary_outcome)
    teaches_a_metric = bool(instrument.measure or instrument.comparisons)
    return teaches_a_metric and not any(need(study) for need in of_cases)


urlpatterns = [
    path("", overview, name="study"),
    path("simulated/add/", add_simulated, name="simulated-add"),
    path("simulated/remove/", clear_simulated, name="simulated-remove"),
]
