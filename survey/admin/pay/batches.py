"""The Pay tab, and each payout batch's page."""

from django.contrib import messages
from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from survey.admin.access import researcher, study_view
from survey.domain.pay.ledger import cost_so_far, currency_of, due_entries, ledger_totals
from survey.domain.pay.payouts import create_batch, discard_batch, mark_paid, payments_of
from survey.models import LedgerEntry, Role, Study
from survey.recruiters import prolific

RECENT_ADJUSTMENTS = 20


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
