"""The Design tab's front page, and the actions on it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from survey.admin.access import researcher, study_view
from survey.admin.design.versions import history
from survey.admin.recruiting import recruiters_page
from survey.domain.access import require_role
from survey.domain.design.deletion import delete_large_study, delete_study, has_real_participants
from survey.domain.design.lifecycle import change_state, entry_link
from survey.domain.design.readiness import checklist_of
from survey.domain.errands import send_errand
from survey.domain.taking_part.blocks import BLOCKS
from survey.domain.taking_part.enrolment import enrol
from survey.models import Participant, Role, Study
from survey.rules.money import to_minor
from survey.rules.recruiters import is_local, recruiter_of
from survey.rules.refusal import Refusal

MOVES = {"open": "open", "pause": "paused", "close": "closed"}
WAYS_OUT = {
    "completed": "Finished",
    "no_consent": "Declined, withdrew or found no place",
    "screened_out": "Screened out",
    "failed_attention": "Failed attention checks",
}


@study_view(Role.VIEWER)
def design(request: HttpRequest, study: Study) -> HttpResponse:
    instrument = study.protocol.instrument
    context = {
        "title": "Design",
        "tab": "design",
        "protocol": study.protocol,
        "instrument": instrument,
        "blocks": [
            (one, one.summary(instrument))
            for one in BLOCKS.values()
            if one.title and one.suits(instrument)
        ],
        "chosen_recruiter": recruiter_of(instrument),
        "history": history(study),
    }
    if require_role(study=study, user=researcher(request), role=Role.VIEWER) == Role.OWNER:
        items, link = checklist_of(study), entry_link(request, study)
        context |= {
            "checklist": [(item, _page_for(item.part, study)) for item in items],
            "faults": sum(item.level == "fault" for item in items),
            "warnings": sum(item.level == "warning" for item in items),
            "link": link,
            "link_is_local": is_local(link),
            "codes": [(WAYS_OUT[way], code) for way, code in instrument.codes],
            "bonus": to_minor(instrument.pay.bonus_per_right),
            "penalty": to_minor(instrument.pay.penalty_per_wrong),
            "brier_bonus": to_minor(instrument.pay.brier_bonus),
            "screen_out": to_minor(instrument.pay.screen_out),
            "can_delete": not has_real_participants(study),
        }
    return recruiters_page(request, study, "survey/design/design.html", context)


@study_view(Role.OWNER)
@require_POST
def move(request: HttpRequest, study: Study) -> HttpResponse:
    state = MOVES.get(request.POST.get("move", ""), "")
    warnings = change_state(study=study, user=researcher(request), state=state)
    messages.success(request, f"The study is {study.state}.")
    for warning in warnings:
        messages.warning(request, warning)
    return redirect("admin:design", study.slug)


@study_view(Role.OWNER)
@require_POST
def preview(request: HttpRequest, study: Study) -> HttpResponse:
    condition = request.POST.get("condition", "")
    if condition and not study.protocol.instrument.condition(condition):
        raise Refusal("The study no longer has that condition.")
    participant = enrol(study=study, preview=True, condition=condition)
    return redirect(participant.resume_path)


@study_view(Role.OWNER)
def delete(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        user = researcher(request)
        if Participant.objects.filter(study=study).have_many_judgments():
            return redirect(send_errand(delete_large_study, study=study, user=user))
        delete_study(study=study, user=user)
        messages.success(request, f"Deleted “{study.title}”.")
        return redirect("admin:index")
    context = {"title": "Delete this study?", "tab": "design"}
    return TemplateResponse(request, "survey/design/delete.html", context)


def _page_for(part: str, study: Study) -> str:
    if part in BLOCKS and BLOCKS[part].title:
        return reverse("admin:design-block", args=[study.slug, part])
    name = {"screening": "screening", "quota": "design-pay"}.get(part, f"design-{part}")
    return reverse(f"admin:{name}", args=[study.slug])
