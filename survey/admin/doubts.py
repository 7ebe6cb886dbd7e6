"""Saying who was paid, of those who may have been."""

from django.contrib import messages
from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from survey.admin.access import researcher, study_view
from survey.admin.reconciling import ticked
from survey.domain.pay.doubts import entries_in_doubt
from survey.domain.pay.ledger import currency_of
from survey.domain.pay.payouts import IN_BONUS_LINE, settle_doubts
from survey.models import Role, Study
from survey.prolific.linking import link_of
from survey.rules.prose import counted


@study_view(Role.OWNER)
def doubts(request: HttpRequest, study: Study) -> HttpResponse:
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
        "link": link_of(study),
        "people": rows.annotate(
            base=Sum("amount", filter=~IN_BONUS_LINE, default=0),
            bonus=Sum("amount", filter=IN_BONUS_LINE, default=0),
            shown=Count("pk", filter=Q(shown_at__isnull=False)),
        ).order_by("participant_id"),
    }
    return TemplateResponse(request, "survey/pay/doubts.html", context)
