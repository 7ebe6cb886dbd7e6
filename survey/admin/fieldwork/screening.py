"""Trying thresholds, which any member may do, and applying them, which owners do."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from survey.admin.access import researcher, study_view
from survey.admin.fieldwork.participants import start_flagging
from survey.domain.fieldwork.counts import count_participants
from survey.domain.fieldwork.thresholds import (
    apply_policy,
    describe_policy,
    flag_counts,
    threshold_ladders,
    try_policy,
)
from survey.models import Role, Study
from survey.rules.screening import FLAGS, ScreeningPolicy

THRESHOLDS = ("max_failed_checks", "min_minutes")


class PolicyForm(forms.Form):
    max_failed_checks = forms.IntegerField(
        label="Failed attention checks allowed",
        help_text="Leave it empty to exclude nobody for failed checks.",
        required=False,
        min_value=0,
        max_value=1_000,
    )
    min_minutes = forms.FloatField(
        label="Least time, in minutes",
        help_text="From consent to completion. Leave it empty to set no least time.",
        required=False,
        min_value=0,
        max_value=10_000,
    )
    exclude_flags = forms.MultipleChoiceField(
        label="Exclude those flagged for",
        required=False,
        choices=FLAGS,
        widget=forms.CheckboxSelectMultiple,
    )


@study_view(Role.VIEWER)
def screening(request: HttpRequest, study: Study) -> HttpResponse:
    """Trying and applying share one form, so what is applied is always what is in its boxes."""
    given = request.POST or request.GET
    tried: dict[str, Any] = {name: given[name] for name in THRESHOLDS if name in given}
    if len(tried) == len(THRESHOLDS):  # the whole form, which sends nothing for unticked boxes
        tried["exclude_flags"] = given.getlist("exclude_flags")
    if request.method == "POST":
        return redirect(reverse("admin:screening", args=[study.slug], query=tried))
    return _show(request, study, PolicyForm(study.policy.plain() | tried))


@study_view(Role.OWNER)
@require_POST
def apply(request: HttpRequest, study: Study) -> HttpResponse:
    form = PolicyForm(request.POST)
    if not form.is_valid():
        return _show(request, study, form)
    policy = ScreeningPolicy.parse(form.cleaned_data)
    apply_policy(study=study, policy=policy, user=researcher(request))
    messages.success(request, "The thresholds are applied, and hold for analyses run from now on.")
    return redirect("admin:screening", study.slug)


def _show(request: HttpRequest, study: Study, form: PolicyForm) -> HttpResponse:
    policy = ScreeningPolicy.parse(form.cleaned_data) if form.is_valid() else study.policy
    context = {
        "title": "Screening",
        "tab": "participants",
        "form": form,
        "is_flagging": start_flagging(request, study),
        "flags": [
            (FLAGS[key], count, key in study.policy.exclude_flags)
            for key, count in flag_counts(study).items()
        ],
        "counts": count_participants(study),
        "in_force": describe_policy(study.policy),
        "is_change": policy != study.policy,
        "effect": try_policy(study, policy),
        "ladders": threshold_ladders(study, policy),
    }
    return TemplateResponse(request, "survey/fieldwork/screening.html", context)
