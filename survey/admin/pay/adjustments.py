"""One participant's ledger, and the forms that add to it."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from survey.admin.access import researcher, study_view
from survey.admin.refusals import refusals_on
from survey.domain.pay.adjustments import (
    adjust_pay,
    can_withhold,
    is_withheld,
    restore_pay,
    routable_base,
    route_base_pay,
    unpaid_of,
    withhold_pay,
)
from survey.domain.pay.ledger import currency_of, due_entries
from survey.models import Participant, Researcher, Role, Study
from survey.rules.money import to_minor

MAX_ADJUSTMENT = 1_000


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=500, help_text="Kept in the ledger, which owners see.")


class AdjustmentForm(ReasonForm):
    amount = forms.DecimalField(
        min_value=-MAX_ADJUSTMENT,
        max_value=MAX_ADJUSTMENT,
        decimal_places=2,
        help_text="Such as 1.50 to add to the bonus, or -0.50 to take from it.",
    )
    field_order = ["amount"]


@study_view(Role.OWNER)
def account(request: HttpRequest, study: Study, participant_id: str) -> HttpResponse:
    participant = get_object_or_404(study.participants.counted(), public_id=participant_id)
    action = request.POST.get("action")
    if action in ("as_bonus", "by_approval"):
        as_bonus = action == "as_bonus"
        route_base_pay(participant=participant, as_bonus=as_bonus, user=researcher(request))
        return redirect(request.path)
    adjustment = AdjustmentForm(request.POST if action == "adjust" else None)
    reversal = ReasonForm(
        request.POST if action in ("withhold", "restore") else None, auto_id="reversal_%s"
    )
    form = adjustment if adjustment.is_bound else reversal
    if form.is_valid():
        with refusals_on(form):
            _record(action, form, participant, researcher(request))
            messages.success(request, "The entry is added to the ledger.")
            return redirect(request.path)

    unpaid = unpaid_of(participant)
    context = {
        "title": f"Pay of {participant}",
        "tab": "pay",
        "currency": currency_of(study),
        "participant": participant,
        "entries": participant.ledger.select_related("batch", "author").order_by("pk"),
        "due": set(due_entries(study).filter(participant=participant)),
        "is_withheld": is_withheld(unpaid),
        "can_withhold": can_withhold(unpaid),
        "base": routable_base(unpaid),
        "adjustment": adjustment,
        "reversal": reversal,
    }
    return TemplateResponse(request, "survey/pay/account.html", context)


def _record(
    action: str | None, form: ReasonForm, participant: Participant, user: Researcher
) -> None:
    reason = form.cleaned_data["reason"]
    if action == "adjust":
        amount = to_minor(form.cleaned_data["amount"])
        adjust_pay(participant=participant, amount=amount, reason=reason, user=user)
    elif action == "withhold":
        withhold_pay(participant=participant, reason=reason, user=user)
    else:
        restore_pay(participant=participant, reason=reason, user=user)
