"""The Pay tab: payout batches, each participant's ledger, and reconciling with Prolific."""

from django import forms
from django.contrib import messages
from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import path
from django.views.decorators.http import require_POST

from survey.admin.access import refusals_on, researcher, study_view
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
from survey.domain.pay.ledger import cost_so_far, currency_of, due_entries, ledger_totals
from survey.domain.pay.payouts import create_batch, discard_batch, mark_paid, payments_of
from survey.domain.pay.reconciling import reconcile_export
from survey.importers.reader import check_size
from survey.models import LedgerEntry, Participant, Researcher, Role, Study
from survey.rules import prolific
from survey.rules.money import to_minor

RECENT_ADJUSTMENTS = 20
MAX_ADJUSTMENT = 1_000


@study_view(Role.OWNER)
def pay(request: HttpRequest, study: Study) -> HttpResponse:
    batches = study.batches.select_related("created_by").annotate(
        total=Sum("entries__amount"), people=Count("entries__participant", distinct=True)
    )
    adjustments = study.ledger.filter(kind=LedgerEntry.Kind.ADJUSTMENT).order_by("-pk")
    context = {
        "title": "Pay",
        "tab": "pay",
        "currency": currency_of(study),
        "totals": ledger_totals(study),
        "cost": cost_so_far(study),
        "people_due": due_entries(study).values("participant").distinct().count(),
        "batches": batches.order_by("-pk"),
        "adjustments": adjustments.select_related("participant", "author")[:RECENT_ADJUSTMENTS],
        "recruiter_ids": study.identities.count(),
    }
    return TemplateResponse(request, "survey/pay/pay.html", context)


@study_view(Role.OWNER)
@require_POST
def create(request: HttpRequest, study: Study) -> HttpResponse:
    batch = create_batch(study=study, user=researcher(request))
    return redirect("admin:batch", study.slug, batch.public_id)


@study_view(Role.OWNER)
def batch_page(request: HttpRequest, study: Study, batch_id: str) -> HttpResponse:
    batch = get_object_or_404(study.batches, public_id=batch_id)
    payments = payments_of(batch)
    by_id = {payment.recruiter_id: payment for payment in payments if payment.recruiter_id}
    approved = {who: payment for who, payment in by_id.items() if payment.approve}
    context = {
        "title": f"Payout batch {batch}",
        "tab": "pay",
        "currency": currency_of(study),
        "batch": batch,
        "payments": payments,
        "base": sum(payment.base for payment in payments),
        "bonus": sum(payment.bonus for payment in payments),
        "approve_lines": prolific.approve_lines(approved),
        "bonus_lines": prolific.bonus_lines((who, by_id[who].bonus) for who in by_id),
        "rejectable": sum(
            payment.checks_failed >= prolific.FAILED_CHECKS_TO_REJECT
            for payment in approved.values()
        ),
    }
    return TemplateResponse(request, "survey/pay/batch.html", context)


@study_view(Role.OWNER)
@require_POST
def paid(request: HttpRequest, study: Study, batch_id: str) -> HttpResponse:
    mark_paid(batch=get_object_or_404(study.batches, public_id=batch_id), user=researcher(request))
    messages.success(request, "The batch is marked as paid.")
    return redirect("admin:pay", study.slug)


@study_view(Role.OWNER)
@require_POST
def discard(request: HttpRequest, study: Study, batch_id: str) -> HttpResponse:
    batch = get_object_or_404(study.batches, public_id=batch_id)
    discard_batch(batch=batch, user=researcher(request))
    messages.success(request, "The batch is discarded, and what it held is due again.")
    return redirect("admin:pay", study.slug)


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


class ExportForm(forms.Form):
    file = forms.FileField(
        label="Prolific’s export",
        help_text="The study’s demographic data, as Prolific offers it for download. "
        "Only the ids and the status are read, and the file is not kept.",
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
    context = {"title": "Reconcile with Prolific", "tab": "pay", "form": form, "found": found}
    return TemplateResponse(request, "survey/pay/reconcile.html", context)


urlpatterns = [
    path("", pay, name="pay"),
    path("batches/", create, name="batch-new"),
    path("batches/<slug:batch_id>/", batch_page, name="batch"),
    path("batches/<slug:batch_id>/paid/", paid, name="batch-paid"),
    path("batches/<slug:batch_id>/discard/", discard, name="batch-discard"),
    path("reconcile/", reconcile, name="reconcile"),
    path("participants/<slug:participant_id>/", account, name="participant-pay"),
]
