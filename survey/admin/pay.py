"""The Pay tab: payout batches, and each participant's ledger."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from survey.admin import reconciling
from survey.admin.access import refusals_on, researcher, study_view
from survey.admin.prolific import ask_worker
from survey.domain.pay.adjustments import (
    adjust_pay,
    can_withhold,
    restore_pay,
    routable_fee,
    route_base_pay,
    withhold_pay,
)
from survey.domain.pay.grounds import grounds_in
from survey.domain.pay.ledger import (
    Account,
    cost_so_far,
    currency_of,
    due_entries,
    ledger_totals,
    net,
)
from survey.domain.pay.payouts import (
    create_batch,
    discard_batch,
    is_under_way,
    mark_paid,
    payments_of,
    show_lines,
)
from survey.domain.prolific.linking import link_of, require_link
from survey.domain.prolific.paying import confirm_batch
from survey.domain.prolific.tokens import is_connected
from survey.models import (
    LedgerEntry,
    Participant,
    PayoutBatch,
    ProlificSubmission,
    Researcher,
    Role,
    Study,
    Trace,
    Transfer,
)
from survey.models.prolific import IS_UNKNOWN, SETTLING_TIME
from survey.rules import prolific
from survey.rules.money import format_money, to_minor

RECENT_ADJUSTMENTS = 20
MAX_ADJUSTMENT = 1_000


@study_view(Role.OWNER)
def pay(request: HttpRequest, study: Study) -> HttpResponse:
    batches = study.batches.select_related("created_by").annotate(
        total=Sum("entries__amount"), people=Count("entries__participant", distinct=True)
    )
    adjustments = study.ledger.filter(kind=LedgerEntry.Kind.ADJUSTMENT).order_by("-pk")
    transfers = Transfer.objects.filter(batch__study=study)
    overdue = transfers.filter(
        state=Transfer.State.ACCEPTED,
        sent_at__lt=timezone.now() - SETTLING_TIME,
        participant__identity__submissions__isnull=False,
    )
    context = {
        "title": "Pay",
        "link": link_of(study),
        "unknown": set(transfers.filter(IS_UNKNOWN).values_list("batch", flat=True)),
        "overdue": set(overdue.values_list("batch", flat=True)),
        "tab": "pay",
        "currency": currency_of(study),
        "totals": ledger_totals(study),
        "cost": cost_so_far(study),
        "people_due": due_entries(study).values("participant").distinct().count(),
        "batches": batches.order_by("-pk"),
        "adjustments": adjustments.select_related("participant", "author")[:RECENT_ADJUSTMENTS],
        "recruiter_ids": study.identities.count(),
        "digests": study.traces.filter(of=Trace.Of.RECRUITER_ID).count(),
    }
    return TemplateResponse(request, "survey/pay/pay.html", context)


@study_view(Role.OWNER)
@require_POST
def create(request: HttpRequest, study: Study) -> HttpResponse:
    batch = create_batch(study=study, user=researcher(request))
    if (made := study.batches.filter(pk__gte=batch.pk).count()) > 1:
        messages.warning(
            request,
            f"That made {made} batches, since Prolific takes one study and "
            f"{prolific.MOST_PAID_AT_ONCE} bonuses at a time. This is the first.",
        )
    return redirect("admin:batch", study.slug, batch.public_id)


@study_view(Role.OWNER)
def batch_page(request: HttpRequest, study: Study, batch_id: str) -> HttpResponse:
    batch = get_object_or_404(study.batches, public_id=batch_id)
    link, unknown = link_of(study), batch.transfers.filter(IS_UNKNOWN).count()
    # A linked study's lines are shown only on request, since pasting is checked by nothing.
    shows_lines = not (batch.paid_at or unknown) and (not link or request.method == "POST")
    if shows_lines:
        show_lines(batch=batch, user=researcher(request))
    payments = payments_of(batch)
    transfers = {
        transfer.participant.public_id: transfer
        for transfer in batch.transfers.select_related("participant").order_by("pk")
        if transfer.participant
    }
    gone = {who for who, one in transfers.items() if one.state != Transfer.State.FAILED}
    by_id = {payment.recruiter_id: payment for payment in payments if payment.recruiter_id}
    approved = {who: payment for who, payment in by_id.items() if payment.approve}
    grounds = grounds_in(study)
    recruiter_studies = sorted({payment.recruiter_study_id or "" for payment in by_id.values()})
    context = {
        "title": f"Payout batch {batch}",
        "tab": "pay",
        "currency": currency_of(study),
        "batch": batch,
        "payments": [
            (one, grounds.get(one.public_id or ""), transfers.get(one.public_id or ""))
            for one in payments
        ],
        "link": link,
        "is_connected": is_connected(study),
        "shows_lines": shows_lines,
        "unknown": unknown,
        "has_transfers": bool(transfers),
        "is_under_way": is_under_way(batch),
        "recruiter_studies": recruiter_studies,
        # Release 1.0 made one batch of everyone.
        "is_too_wide": len(recruiter_studies) > 1 or len(by_id) > prolific.MOST_PAID_AT_ONCE,
        "base": sum(payment.base for payment in payments),
        "bonus": sum(payment.bonus for payment in payments),
        "approve_lines": prolific.approve_lines(approved),
        "bonus_lines": prolific.bonus_lines(
            (who, one.bonus) for who, one in by_id.items() if one.public_id not in gone
        ),
        "rejectable": sum(payment.public_id in grounds for payment in approved.values()),
    }
    return TemplateResponse(request, "survey/pay/batch.html", context)


@study_view(Role.OWNER)
def paid(request: HttpRequest, study: Study, batch_id: str) -> HttpResponse:
    batch = get_object_or_404(study.batches, public_id=batch_id)
    if request.method != "POST":
        return _confirm(request, batch, "paid", title=f"Mark batch {batch} as paid")
    mark_paid(batch=batch, user=researcher(request))
    messages.success(request, "The batch is marked as paid.")
    return redirect("admin:pay", study.slug)


@study_view(Role.OWNER)
def send(request: HttpRequest, study: Study, batch_id: str) -> HttpResponse:
    batch = get_object_or_404(study.batches, public_id=batch_id)
    reward = require_link(study).listing.reward
    if request.method != "POST":
        payments = payments_of(batch)
        context = {
            "title": f"Pay batch {batch}?",
            "reward": reward,
            "total": sum(reward * one.approve + one.bonus for one in payments),
            "is_reward_off": any(one.approve and one.base != reward for one in payments),
        }
        return _confirm(request, batch, "send", **context)
    confirm_batch(batch=batch, user=researcher(request))
    then = reverse("admin:pay", args=[study.slug])
    return ask_worker(request, study, "pay", then=then, batch=batch.public_id)


class DiscardForm(forms.Form):
    nothing_sent = forms.BooleanField(
        label="I have pasted none of this batch’s lines into Prolific",
        error_messages={"required": "If you have pasted any, mark the batch as paid instead."},
    )


@study_view(Role.OWNER)
def discard(request: HttpRequest, study: Study, batch_id: str) -> HttpResponse:
    batch = get_object_or_404(study.batches, public_id=batch_id)
    form = DiscardForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return _confirm(request, batch, "discard", title=f"Discard batch {batch}", form=form)
    discard_batch(batch=batch, user=researcher(request))
    messages.success(request, "The batch is discarded, and what it held is due again.")
    return redirect("admin:pay", study.slug)


def _confirm(request: HttpRequest, batch: PayoutBatch, page: str, **context: Any) -> HttpResponse:
    payments = payments_of(batch)
    context |= {
        "tab": "pay",
        "batch": batch,
        "currency": currency_of(batch.study),
        "approvals": sum(payment.approve for payment in payments),
        "bonus": sum(payment.bonus for payment in payments),
    }
    return TemplateResponse(request, f"survey/pay/{page}.html", context)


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
            if action == "adjust" and (carried := net(Account.of(participant).held_back)):
                money = format_money(-carried, currency_of(study))
                text = f"{money} has no bonus to come out of, so it does not change what is sent."
                messages.warning(request, text)
            return redirect(request.path)

    own = Account.of(participant)
    context = {
        "title": f"Pay of {participant}",
        "tab": "pay",
        "currency": currency_of(study),
        "participant": participant,
        "entries": participant.ledger.select_related("batch", "author").order_by("pk"),
        "due": set(due_entries(study).filter(participant=participant)),
        "account": own,
        "can_withhold": can_withhold(own),
        "grounds": grounds_in(study).get(participant.public_id),
        "base": routable_fee(own),
        "adjustment": adjustment,
        "reversal": reversal,
        "submissions": ProlificSubmission.objects.filter(identity__participant=participant),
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


urlpatterns = [
    path("", pay, name="pay"),
    path("batches/", create, name="batch-new"),
    path("batches/<slug:batch_id>/", batch_page, name="batch"),
    path("batches/<slug:batch_id>/send/", send, name="batch-send"),
    path("batches/<slug:batch_id>/paid/", paid, name="batch-paid"),
    path("batches/<slug:batch_id>/discard/", discard, name="batch-discard"),
    path("reconcile/", reconciling.reconcile, name="reconcile"),
    path("reconcile/exclude/", reconciling.exclude, name="reconcile-exclude"),
    path("reconcile/erase/", reconciling.erase, name="reconcile-erase"),
    path("participants/<slug:participant_id>/", account, name="participant-pay"),
]
