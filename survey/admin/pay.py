"""The Pay tab: payout batches, and each participant's ledger."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from survey.admin import doubts, reconciling
from survey.admin.access import refusals_on, researcher, study_view
from survey.domain.pay.accounts import Account, net
from survey.domain.pay.adjustments import (
    adjust_pay,
    can_withhold,
    record_approval,
    restore_pay,
    routable_fee,
    route_base_pay,
    withhold_pay,
)
from survey.domain.pay.doubts import entries_in_doubt
from survey.domain.pay.ledger import cost_so_far, currency_of, due_entries, ledger_totals
from survey.domain.pay.payouts import (
    batchable_entries,
    create_batch,
    discard_batch,
    is_in_doubt,
    is_under_way,
    mark_paid,
    payments_of,
    show_lines,
)
from survey.models import (
    LedgerEntry,
    Participant,
    PayoutBatch,
    Researcher,
    Role,
    Study,
    Trace,
    Transfer,
)
from survey.models.ledger import IS_UNKNOWN
from survey.prolific import errands
from survey.prolific import rules as prolific
from survey.prolific.grounds import grounds_in
from survey.prolific.linking import link_of, require_link
from survey.prolific.models import SETTLING_TIME, ProlificSubmission
from survey.prolific.paying import confirm_batch
from survey.prolific.reviewing import unwanted_approvals
from survey.prolific.tokens import is_connected
from survey.prolific.views import ask_worker
from survey.rules.money import format_money, to_minor

RECENT_ADJUSTMENTS = 20
MAX_ADJUSTMENT = 1_000
PAID_BY_PROLIFIC = (*prolific.APPROVED, prolific.SCREENED_OUT)


@study_view(Role.OWNER)
def pay(request: HttpRequest, study: Study) -> HttpResponse:
    batches = study.batches.select_related("created_by").annotate(
        total=Sum("entries__amount", default=0),
        people=Count("entries__participant", distinct=True)
        + Count("entries__erasure", distinct=True),
    )
    adjustments = study.ledger.filter(kind=LedgerEntry.Kind.ADJUSTMENT).order_by("-pk")
    transfers = Transfer.objects.filter(batch__study=study)
    overdue = transfers.filter(
        state=Transfer.State.ACCEPTED,
        sent_at__lt=timezone.now() - SETTLING_TIME,
        participant__identity__submissions__isnull=False,
    )
    link, totals, in_doubt = link_of(study), ledger_totals(study), entries_in_doubt(study)
    people, total = Count("participant", distinct=True), Sum("amount", default=0)
    doubted = in_doubt.aggregate(
        people=people, total=total, due=Sum("amount", filter=Q(batch=None), default=0)
    )
    strangers = ProlificSubmission.objects.filter(
        link__study=study, identity=None, status__in=PAID_BY_PROLIFIC
    )
    context = {
        "title": "Pay",
        "in_doubt": doubted,
        "due": totals.due - doubted["due"],
        "batched": totals.in_open_batches - (doubted["total"] - doubted["due"]),
        "next_batch": batchable_entries(study).aggregate(people=people, total=total),
        "strangers": strangers.exclude(remote_id="").count(),
        "unwanted": unwanted_approvals(study),
        "link": link,
        "unknown": set(transfers.filter(IS_UNKNOWN).values_list("batch", flat=True)),
        "overdue": set(overdue.values_list("batch", flat=True)),
        "tab": "pay",
        "currency": currency_of(study),
        "totals": totals,
        "cost": cost_so_far(study),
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
    if (made := study.batches.filter(pk__gte=batch.pk, paid_at=None).count()) > 1:
        messages.warning(
            request,
            f"That made {made} batches, since Prolific takes one study and "
            f"{prolific.MOST_PAID_AT_ONCE} bonuses at a time, and anyone who may have been paid "
            "is kept apart. This is the first.",
        )
    return redirect("admin:batch", study.slug, batch.public_id)


@study_view(Role.OWNER)
def batch_page(request: HttpRequest, study: Study, batch_id: str) -> HttpResponse:
    batch = get_object_or_404(study.batches, public_id=batch_id)
    link, unknown = link_of(study), batch.transfers.filter(IS_UNKNOWN).count()
    # A linked study's lines are shown only on request, since pasting is checked by nothing.
    is_wanted, in_doubt = not link or request.method == "POST", is_in_doubt(batch)
    shows_lines = is_wanted and not (batch.paid_at or unknown or in_doubt)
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
        "in_doubt": in_doubt,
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
        approved = [one for one in payments if one.approve]
        bonus = sum(one.bonus for one in payments)
        bonus += sum(max(one.base - reward, 0) for one in approved)
        total = reward * len(approved) + bonus
        context = {"title": f"Pay batch {batch}?", "reward": reward, "bonus": bonus, "total": total}
        return _confirm(request, batch, "send", **context)
    confirm_batch(batch=batch, user=researcher(request))
    then = reverse("admin:pay", args=[study.slug])
    return ask_worker(request, study, errands.pay, then=then, batch=batch.public_id)


@study_view(Role.OWNER)
def discard(request: HttpRequest, study: Study, batch_id: str) -> HttpResponse:
    batch = get_object_or_404(study.batches, public_id=batch_id)
    if request.method != "POST":
        return _confirm(request, batch, "discard", title=f"Discard batch {batch}")
    discard_batch(batch=batch, user=researcher(request))
    messages.success(request, "The batch is discarded.")
    return redirect("admin:doubts" if batch.lines_shown_at else "admin:pay", study.slug)


def _confirm(request: HttpRequest, batch: PayoutBatch, page: str, **context: Any) -> HttpResponse:
    payments = payments_of(batch)
    usual = {
        "tab": "pay",
        "batch": batch,
        "currency": currency_of(batch.study),
        "approvals": sum(payment.approve for payment in payments),
        "bonus": sum(payment.bonus for payment in payments),
    }
    return TemplateResponse(request, f"survey/pay/{page}.html", usual | context)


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
    if action == "approved":
        record_approval(participant=participant, user=researcher(request))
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
    submissions = ProlificSubmission.objects.filter(identity__participant=participant)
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
        "base": None if submissions.filter(status__in=PAID_BY_PROLIFIC) else routable_fee(own),
        "in_doubt": set(entries_in_doubt(study).filter(participant=participant)),
        "adjustment": adjustment,
        "reversal": reversal,
        "submissions": submissions,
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
    path("doubts/", doubts.doubts, name="doubts"),
    path("reconcile/", reconciling.reconcile, name="reconcile"),
    path("reconcile/erase/", reconciling.erase, name="reconcile-erase"),
    path("participants/<slug:participant_id>/", account, name="participant-pay"),
]
