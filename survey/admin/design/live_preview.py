"""Text that is still being typed, as participants would see it."""

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from survey.admin.access import study_view
from survey.domain.design.readiness import case_values
from survey.domain.pages.texts import render_text
from survey.models import Role, Study
from survey.rules.checklist.texts import text_faults
from survey.rules.checklist.vignettes import vignette_faults
from survey.rules.vignette import render

CASES_SHOWN = 3
TEXTS = ("consent", "instructions", "debrief")


@study_view(Role.OWNER)
@require_POST
def live_preview(request: HttpRequest, study: Study) -> HttpResponse:
    """Render whichever of the texts and the vignette the posted form holds."""
    protocol, keys = study.protocol, study.protocol.case_keys
    shown, faults = [], []
    for name in TEXTS:
        if text := request.POST.get(name, "").strip():
            shown.append((name.capitalize(), render_text(text, protocol)))
            faults += [f"The {name} {fault}." for fault in text_faults(text)]

    turn = request.POST.get("turn", "")
    first = int(turn) if turn.isdecimal() and len(turn) < 10 else 0
    if "vignette" in request.POST:
        vignette = request.POST["vignette"].strip() or protocol.instrument.vignette
        found = vignette_faults(vignette, study.case_set.columns)
        faults += [f"The vignette {fault}." for fault in found]
        some = [keys[(first + step) % len(keys)] for step in range(min(CASES_SHOWN, len(keys)))]
        for key, values in zip(some, case_values(study.case_set, some), strict=True):
            shown.append((f"Case {key}", render(vignette, values, protocol.instrument.phrasing)))

    context = {
        "shown": shown,
        "faults": faults,
        "turn": first,
        "next_turn": first + CASES_SHOWN,
        "has_more": "vignette" in request.POST and len(keys) > CASES_SHOWN,
    }
    return TemplateResponse(request, "survey/design/_shown.html", context)
