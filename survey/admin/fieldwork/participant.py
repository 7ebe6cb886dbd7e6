"""One participant: their answers, timings and flags, and the verdict on including them."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from survey.admin.access import researcher, study_view
from survey.admin.fieldwork.participants import standing
from survey.blocks.cases.pages import CHECK_KEY
from survey.blocks.comparisons import IDENTICAL
from survey.domain.fieldwork.consent import renew_consent
from survey.domain.fieldwork.flagging import checks_of, comparisons_of
from survey.domain.fieldwork.screening import override_inclusion
from survey.domain.pay.earning import notional_pay
from survey.domain.pay.ledger import currency_of
from survey.domain.taking_part.enrolment import give_link_again
from survey.models import PageAnswer, Participant, Role, Status, Study
from survey.rules.columns import Value, as_text
from survey.rules.comparisons import ALIKE, CHOSEN, ODD
from survey.rules.flags import Flag, Showing, is_rushed
from survey.rules.questions import Question, with_scores
from survey.rules.screening import is_known_time
from survey.rules.shown import ROW_ORDER

CASES_PER_PAGE = 250
VERDICTS = {"include": True, "exclude": False, "thresholds": None}


class OverrideForm(forms.Form):
    verdict = forms.ChoiceField(
        label="Decision",
        widget=forms.RadioSelect,
        choices=[
            ("include", "Include"),
            ("exclude", "Exclude"),
            ("thresholds", "Leave to the thresholds"),
        ],
    )
    reason = forms.CharField(
        max_length=500, help_text="Everyone on the study’s team can read it. Pay does not change."
    )


class RenewalForm(forms.Form):
    reason = forms.CharField(
        label="How did they agree?",
        max_length=500,
        help_text="Everyone on the study’s team can read it.",
    )


@study_view(Role.VIEWER)
def participant_page(request: HttpRequest, study: Study, participant_id: str) -> HttpResponse:
    participant = get_object_or_404(study.participants.counted(), public_id=participant_id)
    form = RenewalForm() if participant.has_revoked_consent else OverrideForm()
    return _show(request, study, participant, form)


@study_view(Role.OWNER)
@require_POST
def override(request: HttpRequest, study: Study, participant_id: str) -> HttpResponse:
    participant = get_object_or_404(study.participants.counted(), public_id=participant_id)
    form = OverrideForm(request.POST)
    if not form.is_valid():
        return _show(request, study, participant, form)
    override_inclusion(
        participant=participant,
        included=VERDICTS[form.cleaned_data["verdict"]],
        reason=form.cleaned_data["reason"],
        user=researcher(request),
    )
    messages.success(request, "The decision is recorded, and holds for analyses run from now on.")
    return redirect("admin:participant", study.slug, participant.public_id)


@study_view(Role.OWNER)
@require_POST
def consent(request: HttpRequest, study: Study, participant_id: str) -> HttpResponse:
    participant = get_object_or_404(study.participants.counted(), public_id=participant_id)
    if not (form := RenewalForm(request.POST)).is_valid():
        return _show(request, study, participant, form)
    reason = form.cleaned_data["reason"]
    renew_consent(participant=participant, reason=reason, user=researcher(request))
    messages.success(request, "That is recorded, and holds for analyses run from now on.")
    return redirect("admin:participant", study.slug, participant.public_id)


@study_view(Role.OWNER)
@require_POST
def link(request: HttpRequest, study: Study, participant_id: str) -> HttpResponse:
    participant = get_object_or_404(study.participants.counted(), public_id=participant_id)
    path = give_link_again(participant=participant, user=researcher(request))
    context = {
        "title": f"Personal link of {participant}",
        "tab": "participants",
        "participant": participant,
        "link": request.build_absolute_uri(settings.LIKEWISE_URL + path),
    }
    return TemplateResponse(request, "survey/fieldwork/link.html", context)


def _show(
    request: HttpRequest, study: Study, participant: Participant, form: forms.Form
) -> HttpResponse:
    instrument = participant.protocol.instrument
    judgments = participant.judgments.order_by("position", "profile", "pk")
    rows = list(judgments.values_list("shown", "case__key", *Showing._fields[1:]))
    showings = [Showing(*row[1:]) for row in rows]
    seen = {(case, showing): _seen(record) for record, case, showing, *_ in rows if record}
    compared = comparisons_of([participant.pk])[participant.pk]
    times = [shown.seconds for shown in (*showings, *compared) if is_known_time(shown.seconds)]
    page = Paginator(showings, CASES_PER_PAGE).get_page(request.GET.get("page"))
    has_answers = participant.status in (Status.STARTED, Status.FINISHED)
    context = {
        "title": f"Participant {participant}",
        "tab": "participants",
        **standing(participant, study),
        **_other_pages(participant),
        "flags": [] if participant.is_model else _flags(participant),
        "compared": [(one, _compared_as(one.answers)) for one in compared[:CASES_PER_PAGE]],
        "more_compared": len(compared) > CASES_PER_PAGE,
        "median_seconds": statistics.median(times) if times else None,
        "questions": instrument.case_parts,
        "page": page,
        "judgments": [
            (
                shown,
                seen.get((shown.case, shown.showing)),
                _labels(instrument.case_parts, with_scores(instrument.questions)(shown.answers)),
                is_rushed(shown.seconds),
            )
            for shown in page
        ],
        "overrides": participant.overrides.select_related("author"),
        "form": form if has_answers and not participant.is_model else None,
        "pay": _pay(participant),
        "currency": currency_of(study),
    }
    return TemplateResponse(request, "survey/fieldwork/participant.html", context)


def _flags(participant: Participant) -> list[Flag]:
    instruments = {participant.protocol_id: participant.protocol.instrument}
    return next(checks_of([participant], instruments))


def _pay(participant: Participant) -> int | None:
    for _, base, bonus in notional_pay(Participant.objects.filter(pk=participant.pk)):
        return base + bonus
    return participant.ledger.aggregate(total=Sum("amount"))["total"]


def _seen(record: Mapping[str, Value]) -> str:
    """The drawn levels and the advice."""
    return "; ".join(
        f"{name.partition('_')[2]}: {as_text(value)}"
        for name, value in record.items()
        if name != ROW_ORDER
    )


def _compared_as(answers: Mapping[str, str]) -> str:
    """A bare “right” would read as a mark."""
    if ODD in answers:
        return f"The {answers[ODD]} is odd"
    return f"The one on the {answers[CHOSEN]}" if CHOSEN in answers else answers.get(ALIKE, "")


def _other_pages(participant: Participant) -> dict[str, Any]:
    instrument = participant.protocol.instrument
    checks, tries, told = [], [], {}
    for page in participant.page_answers.order_by("position"):
        if page.kind == "check":
            checks.append(_describe_check(participant, page))
        elif page.kind == IDENTICAL:
            checks.append((page, "The identical cases", _compared_as(page.answers)))
        elif page.kind == "comprehension":
            tries.append(page.passed)
        else:
            told.update(page.answers)
    told = dict(with_scores(instrument.background_questions)(told))
    asked = [question for question in instrument.background_parts if question.key in told]
    background = zip((question.text for question in asked), _labels(asked, told), strict=True)
    wording = participant.study.trait_wording
    traits = ((wording.get(name, name), value) for name, value in participant.demographics.items())
    return {
        "checks": checks,
        "tries": tries,
        "background": [*background, *traits],
    }


def _describe_check(participant: Participant, page: PageAnswer) -> tuple[PageAnswer, str, str]:
    """The page, the option that it asked for, and the one that was chosen."""
    assert page.position is not None, "only checks answered here are stored, each in its place"
    slot = participant.order.slots[page.position - 1]
    asked, wanted = participant.protocol.instrument.attention_check(slot["check"])
    (chosen,) = _labels([asked], {asked.key: page.answers.get(CHECK_KEY, "")})
    return page, wanted.label, chosen


def _labels(questions: Sequence[Question], answers: Mapping[str, str]) -> list[str]:
    """The answer to each question, as the participant saw it."""
    return [question.label_of(answers.get(question.key, "")) for question in questions]
