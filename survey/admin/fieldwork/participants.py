"""The list of participants, which reads their running totals and their flags."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from survey.admin.access import researcher, study_view
from survey.domain.access import require_role
from survey.domain.errands import send_errand
from survey.domain.fieldwork.counts import stage_of, stages
from survey.domain.fieldwork.flagging import refresh_flags, refresh_many_flags, with_stale_flags
from survey.domain.fieldwork.screening import excluded, exclusions, included, with_reasons
from survey.domain.pay.ledger import currency_of
from survey.models import LedgerEntry, Origin, Participant, Role, Study
from survey.rules.screening import FLAGS

PER_PAGE = 50
ANY = ("", "Any")


class Filters(forms.Form):
    status = forms.ChoiceField(required=False)
    analysis = forms.ChoiceField(
        required=False,
        choices=[
            ANY,
            ("included", "Included"),
            ("excluded", "Excluded"),
            ("left_out", "Left out for any reason"),
            ("by_hand", "By hand"),
        ],
    )
    flag = forms.ChoiceField(
        required=False,
        choices=[
            ANY,
            ("some", "Flagged"),
            ("none", "Not flagged"),
            *((n, n) for n in FLAGS.values()),
        ],
    )
    origin = forms.ChoiceField(
        required=False, choices=[ANY, *(pair for pair in Origin.choices if pair[0] != "preview")]
    )
    condition = forms.ChoiceField(required=False)

    def __init__(self, data: Any, *, study: Study) -> None:
        super().__init__(data)
        self.study = study
        fields: dict[str, Any] = self.fields
        fields["status"].choices = [ANY, *((key, stage_label(key)) for key in stages())]
        arms = study.protocol.instrument.conditions
        fields["condition"].choices = [ANY, *((arm.key, arm.label) for arm in arms)]
        if not arms:
            del fields["condition"]

    def matches(self) -> QuerySet[Participant]:
        """Newest first. A choice that is not offered is shown as a fault, and filters nothing."""
        self.is_valid()
        chosen = {name: value for name, value in self.cleaned_data.items() if value}
        is_included = included(self.study.policy)
        verdicts = {
            "included": is_included,
            "excluded": excluded(self.study.policy),
            "left_out": ~is_included,
            "by_hand": Q(included_by_hand__isnull=False),
        }
        status = stages().get(chosen.pop("status", ""), Q())
        verdict = verdicts.get(chosen.pop("analysis", ""), Q())
        name = chosen.pop("flag", "")
        flagged = {"some": ~Q(flags=""), "none": Q(flags="")}.get(name, Q(flags__contains=name))
        people = self.study.participants.counted().filter(status, verdict, flagged, **chosen)
        return with_reasons(people).order_by("-pk")


class SearchForm(forms.Form):
    id = forms.CharField(max_length=200)


def stage_label(stage: str) -> str:
    return stage.replace("_", " ").capitalize()


def standing(participant: Participant, study: Study) -> dict[str, Any]:
    """What both the list and a participant's page say of them."""
    arm = study.protocol.instrument.condition(participant.condition)
    return {
        "participant": participant,
        "stage": stage_label(stage_of(participant)),
        "condition": arm.label if arm else participant.condition,
        "exclusions": [exclusion.reason for exclusion in exclusions(participant, study.policy)],
    }


def start_flagging(request: HttpRequest, study: Study) -> bool:
    """Bring the flags up to date, or return True if that is left to a worker."""
    if is_large := with_stale_flags(study).have_many_judgments():
        send_errand(refresh_many_flags, study=study, user=researcher(request), role=Role.VIEWER)
    else:
        refresh_flags(study)
    return is_large


@study_view(Role.VIEWER)
def participant_list(request: HttpRequest, study: Study) -> HttpResponse:
    is_flagging = start_flagging(request, study)
    filters = Filters(request.GET, study=study)
    people = filters.matches()
    page = Paginator(people, PER_PAGE).get_page(request.GET.get("page"))
    # Naming the study too would make SQLite read its whole ledger.
    entries = LedgerEntry.objects.filter(participant__in=list(page))
    pay = dict(entries.values_list("participant").annotate(Sum("amount")))
    rows = [standing(person, study) | {"pay": pay.get(person.pk)} for person in page]
    context = {
        "title": "Participants",
        "tab": "participants",
        "filters": filters,
        "page": page,
        "rows": rows,
        "is_flagging": is_flagging,
        "has_conditions": any(person.condition for person in page),
        "currency": currency_of(study),
    }
    return TemplateResponse(request, "survey/fieldwork/participants.html", context)


@study_view(Role.VIEWER)
@require_POST
def search(request: HttpRequest, study: Study) -> HttpResponse:
    """By POST, and never echoed, so that a recruiter id stays out of addresses and logs."""
    form = SearchForm(request.POST)
    if form.is_valid():
        sought = form.cleaned_data["id"]
        match = Q(key__iexact=sought) | Q(public_id__iexact=sought)
        if require_role(study=study, user=researcher(request), role=Role.VIEWER) == Role.OWNER:
            match |= Q(identity__recruiter_id__iexact=sought)
            match |= Q(identity__submission_id__iexact=sought)
        found = study.participants.counted().filter(match)
        if person := found.filter(key=sought).first() or found.first():
            return redirect("admin:participant", study.slug, person.public_id)
    messages.warning(request, "No participant of this study has that id.")
    return redirect("admin:participants", study.slug)
