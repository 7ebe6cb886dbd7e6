"""Text that is still being typed, as participants would see it."""

from functools import partial

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from survey.admin.access import researcher, study_view
from survey.admin.design.advice import AdviceForm
from survey.admin.design.editing import Editor
from survey.admin.design.vignette import PhrasingForm, column_at
from survey.blocks.texts import render_text
from survey.domain.design.advice import with_model_scores
from survey.domain.design.examples import example_cases
from survey.domain.design.pictures import picture_index, with_pictures
from survey.models import Role, Study
from survey.rules.checklist.pictures import picture_faults
from survey.rules.checklist.texts import text_faults
from survey.rules.checklist.vignettes import format_advice, vignette_faults
from survey.rules.columns import CaseValues, Column
from survey.rules.display import cases_html, columns_of
from survey.rules.instrument import Instrument
from survey.rules.refusal import Refusal
from survey.rules.stages import remark_html
from survey.rules.vignette import placeholders

CASES_SHOWN = 3
TEXTS = ("consent", "instructions", "debrief")


@study_view(Role.OWNER)
@require_POST
def live_preview(request: HttpRequest, study: Study) -> HttpResponse:
    """Render whichever texts, vignette, advice or phrasing the posted form holds."""
    protocol, keys, posted = study.protocol, study.protocol.case_keys, request.POST
    shown, faults, pictures = [], [], picture_index(study.case_set)
    for name in TEXTS:
        if text := posted.get(name, "").strip():
            shown.append((name.capitalize(), _boxed(render_text(text, protocol))))
            faults += [f"The {name} {fault}." for fault in text_faults(text)]
            faults += [f"The {name} {fault}." for fault in picture_faults(text, pictures, ())]

    first, instrument = _count(posted.get("turn", "")), protocol.instrument
    columns, vignette = columns_of(instrument, study.case_set.columns), None
    is_advice = "feedback" in posted
    try:
        if "vignette" in posted:
            vignette = posted["vignette"].strip() or instrument.vignette
            instrument = instrument.changed(layout=posted.get("layout", instrument.layout))
            if not (instrument.draws_profiles and instrument.layout == "table"):
                faults += [f"The vignette {fault}." for fault in vignette_faults(vignette, columns)]
        elif "column" in posted:
            column = column_at(study, _count(posted["column"]))
            vignette = _vignette_with(column, instrument)
            instrument = _revised(PhrasingForm(request, study, column))
        elif is_advice:
            vignette = instrument.vignette
            revised = _revised(AdviceForm(request, study))
            instrument = with_model_scores(revised, study.case_set, researcher(request))
    except Refusal as refusal:
        faults += refusal.reasons

    advice: list[str] = []
    if vignette is not None:
        cases = example_cases(protocol, CASES_SHOWN, first)
        text = instrument.advice.text if is_advice and instrument.advice else vignette
        faults += [f"The text {one}." for one in picture_faults(text, pictures, [*cases.values()])]
        advice += format_advice(vignette, columns, list(cases.values()), instrument)
        instrument = instrument.model_copy(update={"vignette": vignette})
        for case in cases.items():
            html = cases_html(instrument, "", columns, [case[1]])
            if is_advice:
                html += _remarks(instrument, columns, case)
            shown.append((f"Case {case[0]}", html))

    context = {
        "shown": [(name, with_pictures(html, study.case_set)) for name, html in shown],
        "faults": faults,
        "advice": advice,
        "turn": first,
        "next_turn": first + CASES_SHOWN,
        "has_more": vignette is not None and len(keys) > CASES_SHOWN,
    }
    return TemplateResponse(request, "survey/design/_shown.html", context)


def _boxed(html: str) -> str:
    return f'<div class="vignette">{html}</div>'


def _remarks(instrument: Instrument, columns: list[Column], case: tuple[str, CaseValues]) -> str:
    advice = instrument.advice
    fill = partial(
        remark_html, instrument=instrument, columns=columns, case=case, advice=advice, answers={}
    )
    texts = [(advice.text if advice else "", False), (instrument.feedback, True)]
    return "".join(
        f'<div class="remark">{fill(text, tells_outcome=tells)}</div>'
        for text, tells in texts
        if text
    )


def _count(typed: str) -> int:
    return int(typed) if typed.isdecimal() and len(typed) < 10 else 0


def _revised(form: Editor) -> Instrument:
    if not form.is_valid():
        raise Refusal(*(f"{field.label}: {error}" for field in form for error in field.errors))
    return form.revised_instrument()


def _vignette_with(column: Column, instrument: Instrument) -> str:
    """The first vignette that shows a column, or else the column alone."""
    vignettes = (instrument.vignette, *(arm.vignette for arm in instrument.conditions))
    showing = (vignette for vignette in vignettes if column.name in placeholders(vignette))
    return next(showing, f"{column.title}: {{{column.name}}}")
