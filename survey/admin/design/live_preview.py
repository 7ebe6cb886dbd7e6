"""Text that is still being typed, as participants would see it."""

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from survey.admin.access import study_view
from survey.admin.design.vignette import PhrasingForm, column_at
from survey.domain.design.readiness import case_values
from survey.domain.pages.texts import render_text
from survey.models import Role, Study
from survey.rules.checklist.texts import text_faults
from survey.rules.checklist.vignettes import format_advice, vignette_faults
from survey.rules.columns import Column
from survey.rules.instrument import Instrument
from survey.rules.refusal import Refusal
from survey.rules.vignette import placeholders, render

CASES_SHOWN = 3
TEXTS = ("consent", "instructions", "debrief")


@study_view(Role.OWNER)
@require_POST
def live_preview(request: HttpRequest, study: Study) -> HttpResponse:
    """Render whichever of the texts, the vignette and a column's phrasing the posted form holds."""
    protocol, keys = study.protocol, study.protocol.case_keys
    shown, faults = [], []
    for name in TEXTS:
        if text := request.POST.get(name, "").strip():
            shown.append((name.capitalize(), render_text(text, protocol)))
            faults += [f"The {name} {fault}." for fault in text_faults(text)]

    first = _count(request.POST.get("turn", ""))
    instrument, columns, vignette = protocol.instrument, study.case_set.columns, None
    if "vignette" in request.POST:
        vignette = request.POST["vignette"].strip() or instrument.vignette
        faults += [f"The vignette {fault}." for fault in vignette_faults(vignette, columns)]
    elif "column" in request.POST:
        column = column_at(study, _count(request.POST["column"]))
        try:
            instrument = _revised(PhrasingForm(request, study, column))
        except Refusal as refusal:
            faults += refusal.reasons
        vignette = _vignette_with(column, instrument)

    advice: list[str] = []
    if vignette is not None:
        some = [keys[(first + step) % len(keys)] for step in range(min(CASES_SHOWN, len(keys)))]
        cases, language = case_values(study.case_set, some), instrument.wording.language
        advice += format_advice(vignette, columns, cases, instrument)
        for key, values in zip(some, cases, strict=True):
            shown.append((f"Case {key}", render(vignette, values, instrument.phrasing, language)))

    context = {
        "shown": shown,
        "faults": faults,
        "advice": advice,
        "turn": first,
        "next_turn": first + CASES_SHOWN,
        "has_more": vignette is not None and len(keys) > CASES_SHOWN,
    }
    return TemplateResponse(request, "survey/design/_shown.html", context)


def _count(typed: str) -> int:
    return int(typed) if typed.isdecimal() and len(typed) < 10 else 0


def _revised(form: PhrasingForm) -> Instrument:
    if not form.is_valid():
        raise Refusal(*(f"{field.label}: {error}" for field in form for error in field.errors))
    return form.revised_instrument()


def _vignette_with(column: Column, instrument: Instrument) -> str:
    """The first vignette that shows a column, or else the column alone."""
    vignettes = (instrument.vignette, *(arm.vignette for arm in instrument.conditions))
    showing = (vignette for vignette in vignettes if column.name in placeholders(vignette))
    return next(showing, f"{column.title}: {{{column.name}}}")
