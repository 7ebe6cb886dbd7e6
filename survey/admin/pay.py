"""The Pay tab: payout batches, and each participant's ledger."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path
from django.views.decorators.http import require_POST

from survey.admin.access import refusals_on, researcher, study_view
from survey.admin.recruiting import recruiters_page
from survey.domain.pay.accounts import Account, net
from survey.domain.pay.adjustments import (
    adjust_pay,
    can_withhold,
    record_approval,
    restore_pay,
    route_base_pay,
    withhold_pay,
)
from survey.domain.pay.doubts import entries_in_doubt
from survey.domain.pay.ledger import cost_so_far, currency_of, due_entries, ledger_totals
from survey.domain.pay.payouts import (
    IN_BONUS_LINE,
    batchable_entries,
    create_batch,
    discard_batch,
    is_in_doubt,
    is_under_way,
    mark_paid,
    payments_of,
    settle_doubts,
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
)
from survey.models.ledger import IS_UNKNOWN
from survey.rules.money import format_money, to_major, to_minor
from survey.rules.prose import counted
from survey.rules.refusal import Refusal

RECENT_ADJUSTMENTS = 20
MAX_ADJUSTMENT = 1_000


@study_view(Role.OWNER)
def pay(request: HttpRequest, study: Study) -> HttpResponse:
    batches = study.batches.select_related("created_by").annotate(
        total=Sum("entries__amount", default=0),
        people=Count("entries__participant", distinct=True)
        + Count("entries__erasure", distinct=True),
    )
    adjustments = study.ledger.filter(kind=LedgerEntry.Kind.ADJUSTMENT).order_by("-pk")
    totals, in_doubt = ledger_totals(study), entries_in_doubt(study)
    people, total = Count("participant", distinct=True), Sum("amount", default=0)
    doubted = in_doubt.aggregate(
        people=people, total=total, due=Sum("amount", filter=Q(batch=None), default=0)
    )
    context = {
        "title": "Pay",
        "in_doubt": doubted,
        "due": totals.due - doubted["due"],
        "batched": totals.in_open_batches - (doubted["total"] - doubted["due"]),
        "next_batch": batchable_entries(study).aggregate(people=people, total=total),
        "tab": "pay",
        "currency": currency_of(study),
        "totals": totals,
        "cost": cost_so_far(study),
        "batches": batches.order_by("-pk"),
        "adjustments": adjustments.select_related("participant", "author")[:RECENT_ADJUSTMENTS],
        "recruiter_ids": study.identities.count(),
        "digests": study.traces.filter(of=Trace.Of.RECRUITER_ID).count(),
    }
    return recruiters_page(request, study, "survey/pay/pay.html", context)


@study_view(Role.OWNER)
@require_POST
def create(request: HttpRequest, study: Study) -> HttpResponse:
    batch = create_batch(study=study, user=researcher(request))
    if (made := study.batches.filter(pk__gte=batch.pk, paid_at=None).count()) > 1:
        recruiter, why = study.recruiter, "anyone who may have been paid is kept apart"
        if size := recruiter.batch_size:
            why = f"{recruiter.label} takes one study and {size} bonuses at a time, and {why}"
        else:
            why = f"each is for one of the recruiter’s studies, and {why}"
        messages.warning(request, f"That made {made} batches, since {why}. This is the first.")
    return redirect("admin:batch", study.slug, batch.public_id)


@study_view(Role.OWNER)
def batch_page(request: HttpRequest, study: Study, batch_id: str) -> HttpResponse:
    batch = get_object_or_404(study.batches, public_id=batch_id)
    unknown = batch.transfers.filter(IS_UNKNOWN).count()
    # A linked study's lines are shown only on request, since pasting is checked by nothing.
    is_wanted = request.method == "POST" or not study.recruiter.is_linked(study)
    in_doubt = is_in_doubt(batch)
    shows_lines = is_wanted and not (batch.paid_at or unknown or in_doubt)
    if shows_lines:
        show_lines(batch=batch, user=researcher(request))
    payments = payments_of(batch)
    context = {
        "title": f"Payout batch {batch}",
        "tab": "pay",
        "currency": currency_of(study),
        "batch": batch,
        "payments": payments,
        "shows_lines": shows_lines,
        "lines": [f"{one.recruiter_id},{to_major(one.base + one.bonus)}" for one in payments],
        "in_doubt": in_doubt,
        "unknown": unknown,
        "is_under_way": is_under_way(batch),
        "base": sum(payment.base for payment in payments),
        "bonus": sum(payment.bonus for payment in payments),
    }
    return recruiters_page(request, study, "survey/pay/batch.html", context)


@study_view(Role.OWNER)
def paid(request: HttpRequest, study: Study, batch_id: str) -> HttpResponse:
    batch = get_object_or_404(study.batches, public_id=batch_id)
    if request.method != "POST":
        return confirm(request, batch, "survey/pay/paid.html", title=f"Mark batch {batch} as paid")
    mark_paid(batch=batch, user=researcher(request))
    messages.success(request, "The batch is marked as paid.")
    return redirect("admin:pay", study.slug)


@study_view(Role.OWNER)
def discard(request: HttpRequest, study: Study, batch_id: str) -> HttpResponse:
    batch = get_object_or_404(study.batches, public_id=batch_id)
    if request.method != "POST":
        return confirm(request, batch, "survey/pay/discard.html", title=f"Discard batch {batch}")
    discard_batch(batch=batch, user=researcher(request))
    messages.success(request, "The batch is discarded.")
    return redirect("admin:doubts" if batch.lines_shown_at else "admin:pay", study.slug)


def confirm(
    request: HttpRequest, batch: PayoutBatch, template: str, **context: Any
) -> HttpResponse:
    payments = payments_of(batch)
    usual = {
        "tab": "pay",
        "batch": batch,
        "currency": currency_of(batch.study),
        "approvals": sum(payment.approve for payment in payments),
        "bonus": sum(payment.bonus for payment in payments),
        "total": sum(payment.base + payment.bonus for payment in payments),
    }
    return recruiters_page(request, batch.study, template, usual | context)


@study_view(Role.OWNER)
def doubts(request: HttpRequest, study: Study) -> HttpResponse:
    """Saying who was paid, of those who may have been."""
    if (answer := request.POST.get("answer")) in ("paid", "unpaid"):
        people, user = ticked(request, study), researcher(request)
        count = settle_doubts(study=study, people=people, were_paid=answer == "paid", user=user)
        messages.success(request, f"Recorded {counted(count, 'participant')} as {answer}.")
        return redirect("admin:doubts" if entries_in_doubt(study) else "admin:pay", study.slug)
    rows = entries_in_doubt(study).values(
        "participant__public_id", "participant__identity__recruiter_id"
    )
    context = {
        "title": "Who was paid?",
        "tab": "pay",
        "currency": currency_of(study),
        "people": rows.annotate(
            base=Sum("amount", filter=~IN_BONUS_LINE, default=0),
            bonus=Sum("amount", filter=IN_BONUS_LINE, default=0),
            shown=Count("pk", filter=Q(shown_at__isnull=False)),
        ).order_by("participant_id"),
    }
    return recruiters_page(request, study, "survey/pay/doubts.html", context)


def ticked(request: HttpRequest, study: Study) -> list[Participant]:
    people = study.participants.without_models().filter(
        public_id__in=request.POST.getlist("participant")
    )
    if not people:
        raise Refusal("Tick at least one participant.")
    return list(people)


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
    participant = get_object_or_404(study.participants.without_models(), public_id=participant_id)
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
    context = {
        "title": f"Pay of {participant}",
        "tab": "pay",
        "currency": currency_of(study),
        "participant": participant,
        "entries": participant.ledger.select_related("batch", "author").order_by("pk"),
        "due": set(due_entries(study).filter(participant=participant)),
        "account": own,
        "can_withhold": can_withhold(own),
        "in_doubt": set(entries_in_doubt(study).filter(participant=participant)),
        "adjustment": adjustment,
        "reversal": reversal,
    }
    return recruiters_page(request, study, "survey/pay/account.html", context)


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
    path("batches/<slug:batch_id>/paid/", paid, name="batch-paid"),
    path("batches/<slug:batch_id>/discard/", discard, name="batch-discard"),
    path("doubts/", doubts, name="doubts"),
    path("participants/<slug:participant_id>/", account, name="participant-pay"),
]
