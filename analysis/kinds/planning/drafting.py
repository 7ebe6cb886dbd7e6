"""Turning a recommended design into a draft study."""

from collections.abc import Iterator
from itertools import count

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect

from analysis.dashboards.marks import shortened
from analysis.dashboards.phrases import quoted
from analysis.jobs.results import Result, Row
from analysis.kinds.planning.dashboard import recommended
from analysis.kinds.planning.designs import with_pool
from survey.admin.access import researcher
from survey.domain.access import require_role
from survey.domain.design.studies import create_study, definition_of, with_new_code
from survey.models import Researcher, Role, Study
from survey.rules.columns import Column
from survey.rules.instrument import Instrument
from survey.rules.prose import counted
from survey.rules.refusal import Refusal
from survey.rules.vignette import listing_vignette


def draft_page(table: str, request: HttpRequest, result: Result) -> HttpResponse:
    user, study = researcher(request), result.job.study
    require_role(study=study, user=user, role=Role.OWNER)  # a copy holds the pay terms
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    if (design := recommended(result, table)) is None:
        raise Http404
    columns = {column.name: column for column in study.case_set.columns}
    draft = draft_study(
        study=study,
        design=design,
        owner=user,
        condition=result.parameters["condition"],
        to_detect=columns[result.parameters["effect_of"]] if table == "power" else None,
    )
    changes = _changes(study.protocol.instrument, draft.protocol.instrument)
    messages.success(
        request, " ".join(["This draft has the planned size, time and pay.", *changes])
    )
    return redirect("admin:design", draft.slug)


def draft_study(
    *, study: Study, design: Row, owner: Researcher, condition: str, to_detect: Column | None
) -> Study:
    """A copy of the study at the design's size, with its timing rule scaled to match.

    All who take part in it give the ratings that were planned for, and see the column `to_detect`.
    """
    original = definition_of(study)
    instrument, policy = _with_raters_only(original.instrument, condition), original.screening
    if to_detect:
        instrument = _showing(instrument, to_detect)
    instrument = with_pool(instrument, design.get("cases", 0), len(study.protocol.case_keys))
    shrinking = design["cases_each"] / study.protocol.cases_each
    stem = study.slug[:50]
    number = next(n for n in count(2) if not Study.objects.filter(slug=f"{stem}-{n}").exists())
    size = f"{counted(design['participants'], 'participant')} × {design['cases_each']} cases"
    definition = original.changed(
        title=f"{shortened(original.title, 140)}, study {number}: {size}",
        quota=design["participants"],
        screening=policy.changed(
            min_minutes=policy.min_minutes and round(policy.min_minutes * min(shrinking, 1), 1)
        ),
        instrument=instrument.changed(
            cases_each=design["cases_each"],
            repeated_cases=round(instrument.repeated_cases * shrinking),
            expected_minutes=design["minutes"],
            pay=instrument.pay.changed(base=f"{design['pay']:.2f}"),
        ),
    )
    return create_study(
        slug=f"{stem}-{number}",
        definition=with_new_code(definition),
        case_set=study.case_set,
        owner=owner,
    )


def _with_raters_only(instrument: Instrument, condition: str) -> Instrument:
    """The quota is shared among conditions, so any that the plan did not count on must go."""
    rating = instrument.with_role("rating")
    arms = [
        arm
        for arm in instrument.arms
        if condition in ("", arm) and any(rating in page for page in instrument.stages_for(arm))
    ]
    if not arms:
        raise Refusal("The study no longer asks for the ratings that this plan is about.")
    return _with_arms(instrument, arms)


def _showing(instrument: Instrument, column: Column) -> Instrument:
    """Only the conditions that show the column or, if none does, all with a line added for it."""
    if arms := [arm for arm in instrument.arms if column.name in instrument.columns_shown(arm)]:
        return _with_arms(instrument, arms)
    line = listing_vignette([column], instrument.phrasing)

    def extended(vignette: str) -> str:
        return f"{vignette.rstrip()}\n\n{line}\n".lstrip()

    return instrument.changed(
        vignette=extended(instrument.vignette),
        conditions=[
            arm.changed(vignette=extended(arm.vignette)) if arm.vignette else arm
            for arm in instrument.conditions
        ],
    )


def _with_arms(instrument: Instrument, arms: list[str]) -> Instrument:
    kept = instrument.changed(conditions=[arm for arm in instrument.conditions if arm.key in arms])
    if kept.has_advice or not instrument.has_advice:
        return kept
    questions = [question for question in kept.questions if not question.after_advice]
    asked = {question.key for question in questions}
    checks = [check for check in kept.attention_checks if check.question in asked]
    return kept.changed(questions=questions, attention_checks=checks)


def _changes(before: Instrument, after: Instrument) -> Iterator[str]:
    if before.arms != after.arms:
        kept = quoted(arm.label for arm in after.conditions)
        yield f"Of the conditions it keeps only {kept}, which the plan was for."
    if before.vignette != after.vignette:
        yield "A line was added to the vignette, to show the column whose effect is to be detected."
    yield "Check its texts."
