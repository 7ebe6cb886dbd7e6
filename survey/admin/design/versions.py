"""The version history, and each version in full."""

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse

from survey.admin.access import study_view
from survey.domain.design.examples import example_page
from survey.domain.design.pictures import with_pictures
from survey.models import Origin, Protocol, Role, Study
from survey.rules.changes import instrument_changes
from survey.rules.editing import grouped_questions
from survey.rules.vignette import render


def history(study: Study) -> list[tuple[Protocol, list[str]]]:
    """Each version, newest first, with its `takers`, how many are `simulated`, and its changes."""
    takers = Count(
        "participants", filter=~Q(participants__origin__in=[Origin.PREVIEW, Origin.MODEL])
    )
    simulated = Count("participants", filter=Q(participants__origin=Origin.SIMULATED))
    counted = study.protocols.annotate(takers=takers, simulated=simulated)
    protocols: list[Protocol] = list(counted.order_by("version"))
    return [
        (protocol, instrument_changes(before.instrument, protocol.instrument))
        for before, protocol in zip([protocols[0], *protocols], protocols, strict=False)
    ][::-1]


@study_view(Role.VIEWER)
def version(request: HttpRequest, study: Study, version: int) -> HttpResponse:
    """For every member, so placeholders stay unfilled in the texts, where they would give pay."""
    protocol = get_object_or_404(study.protocols, version=version)
    instrument = protocol.instrument
    arms = [(arm.key, f": {arm.label}") for arm in instrument.conditions] or [("", "")]
    texts = {"Consent": instrument.consent, "Instructions": instrument.instructions}
    texts |= {f"Instructions: {arm.label}": arm.instructions for arm in instrument.conditions}
    for key, name in arms:
        if advice := instrument.advice_for(key):
            texts[f"Advice{name}"] = advice.text
    texts |= {"Feedback": instrument.feedback, "Practice feedback": instrument.practice.feedback}
    texts["Debrief"] = instrument.debrief
    factorial = instrument.factorial
    forbidden = (
        [
            "; ".join(
                f"{factorial.by_name[name].title}: {' or '.join(rule[name])}" for name in rule
            )
            for rule in factorial.forbidden
        ]
        if factorial
        else []
    )
    context = {
        "title": f"Version {version}",
        "tab": "design",
        "protocol": protocol,
        "texts": [
            (name, with_pictures(render(text, {}), study.case_set))
            for name, text in texts.items()
            if text
        ],
        "vignettes": [(f"Vignette{name}", example_page(protocol, key)) for key, name in arms],
        "forbidden": forbidden,
        "groups": grouped_questions(instrument),
    }
    return TemplateResponse(request, "survey/design/version.html", context)
