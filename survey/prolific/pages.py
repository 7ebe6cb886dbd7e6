"""What Prolific adds to the Design and Pay tabs, and the routes to all its pages."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.urls import include, path, reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from survey.admin.access import refusals_on, researcher, study_view
from survey.admin.fieldwork.erasing import confirm_erasure
from survey.admin.pay import confirm, ticked
from survey.domain.pay.adjustments import routable_fee
from survey.domain.pay.payouts import payments_of
from survey.importers.reader import check_size
from survey.models import Role, Study, Transfer
from survey.models.ledger import IS_UNKNOWN
from survey.prolific import errands, rules
from survey.prolific.grounds import grounds_in
from survey.prolific.linking import require_link, serious_differences
from survey.prolific.models import SETTLING_TIME, ProlificSubmission, link_of
from survey.prolific.paying import confirm_batch
from survey.prolific.reconciling import reconcile_export, reconcile_synced
from survey.prolific.reviewing import unwanted_approvals
from survey.prolific.tokens import is_connected
from survey.prolific.views import ask_worker

Context = dict[str, Any]

PAID_BY_PROLIFIC = (*rules.APPROVED, rules.SCREENED_OUT)


def _design(study: Study, general: Context) -> Context:
    link, address = link_of(study), general.get("link")  # which only an owner sees
    return {"differences": serious_differences(link, address) if link and address else []}


def _pay(study: Study, general: Context) -> Context:
    transfers = Transfer.objects.filter(batch__study=study)
    overdue = transfers.filter(
        state=Transfer.State.ACCEPTED,
        sent_at__lt=timezone.now() - SETTLING_TIME,
        participant__identity__submissions__isnull=False,
    )
    strangers = ProlificSubmission.objects.filter(
        link__study=study, identity=None, status__in=PAID_BY_PROLIFIC
    )
    return {
        "link": link_of(study),
        "strangers": strangers.exclude(remote_id="").count(),
        "unwanted": unwanted_approvals(study),
        "unknown": set(transfers.filter(IS_UNKNOWN).values_list("batch", flat=True)),
        "overdue": set(overdue.values_list("batch", flat=True)),
    }


def _batch(study: Study, general: Context) -> Context:
    batch, payments, grounds = general["batch"], general["payments"], grounds_in(study)
    transfers = {
        transfer.participant.public_id: transfer
        for transfer in batch.transfers.select_related("participant").order_by("pk")
        if transfer.participant
    }
    gone = {who for who, one in transfers.items() if one.state != Transfer.State.FAILED}
    by_id = {payment.recruiter_id: payment for payment in payments if payment.recruiter_id}
    approved = {who: payment for who, payment in by_id.items() if payment.approve}
    studies = sorted({payment.recruiter_study_id or "" for payment in by_id.values()})
    return {
        "rows": [
            (one, grounds.get(one.public_id), transfers.get(one.public_id)) for one in payments
        ],
        "link": link_of(study),
        "is_connected": is_connected(study),
        "has_transfers": bool(transfers),
        "recruiter_studies": studies,
        # Release 1.0 made one batch of everyone.
        "is_too_wide": len(studies) > 1 or len(by_id) > rules.MOST_PAID_AT_ONCE,
        "approve_lines": rules.approve_lines(approved),
        "bonus_lines": rules.bonus_lines(
            (who, one.bonus) for who, one in by_id.items() if one.public_id not in gone
        ),
        "rejectable": sum(payment.public_id in grounds for payment in approved.values()),
    }


def _account(study: Study, general: Context) -> Context:
    participant = general["participant"]
    submissions = ProlificSubmission.objects.filter(identity__participant=participant)
    is_paid = submissions.filter(status__in=PAID_BY_PROLIFIC).exists()
    return {
        "submissions": submissions,
        "grounds": grounds_in(study).get(participant.public_id),
        "base": None if is_paid else routable_fee(general["account"]),
    }


CONTEXTS = {"design": _design, "pay": _pay, "batch": _batch, "account": _account}


@study_view(Role.OWNER)
def send(request: HttpRequest, study: Study, batch_id: str) -> HttpResponse:
    batch = get_object_or_404(study.batches, public_id=batch_id)
    reward = require_link(study).listing.reward
    if request.method != "POST":
        payments = payments_of(batch)
        approved = [one for one in payments if one.approve]
        bonus = sum(one.bonus for one in payments)
        bonus += sum(max(one.base - reward, 0) for one in approved)
        total = reward * len(approved) + bonus
        context = {"title": f"Pay batch {batch}?", "reward": reward, "bonus": bonus, "total": total}
        return confirm(request, batch, "survey/prolific/send.html", **context)
    confirm_batch(batch=batch, user=researcher(request))
    then = reverse("admin:pay", args=[study.slug])
    return ask_worker(request, study, errands.pay, then=then, batch=batch.public_id)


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
    return TemplateResponse(request, "survey/prolific/reconcile.html", context)


@study_view(Role.OWNER)
@require_POST
def erase(request: HttpRequest, study: Study) -> HttpResponse:
    return confirm_erasure(request, study, ticked(request, study), "confirmed" in request.POST)


urlpatterns = [
    path("prolific/", include("survey.prolific.views")),
    path("pay/batches/<slug:batch_id>/send/", send, name="batch-send"),
    path("pay/reconcile/", reconcile, name="reconcile"),
    path("pay/reconcile/erase/", erase, name="reconcile-erase"),
]
