"""The study report: one HTML file that needs no other."""

import base64
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from importlib import metadata
from typing import Any

from django.template.loader import render_to_string
from django.utils import timezone

from analysis.dashboards.drawing import draw_chart
from analysis.dashboards.layout import Section
from analysis.dashboards.showing import dashboard_of
from analysis.jobs.files import MissingFile
from analysis.jobs.kinds import KINDS, find_kind
from analysis.jobs.parameters import chosen_participants
from analysis.jobs.results import Result
from analysis.models import Job
from analysis.sharing.contents import coverage_notices, find_jobs, reported_by_default
from analysis.sharing.report.flow import Flow, described_participants, flows_by_condition
from analysis.sharing.report.methods import methods_paragraph
from analysis.sharing.report.questions import list_asked_once, list_questions
from survey.domain.access import log_activity
from survey.domain.design.examples import example_page
from survey.domain.design.pictures import with_pictures, with_pictures_inside
from survey.domain.imports.unfinished import require_whole
from survey.models import Origin, Participant, Protocol, Researcher, Study
from survey.rules.instrument import Instrument
from survey.rules.progress import OnProgress, ignore_progress, with_progress
from survey.rules.vignette import render
from work import errands
from work.models import Errand

ROWS_PRINTED = 40
ROWS_KEPT = 1_000
PICTURE_SIDE = 480


def render_report(
    *,
    study: Study,
    user: Researcher,
    with_pay: bool,
    jobs: Sequence[Job] | None = None,
    on_progress: OnProgress = ignore_progress,
) -> str:
    require_whole(study)
    jobs = reported_by_default(study) if jobs is None else jobs
    in_order = sorted(
        jobs, key=lambda job: (job.used_undone_import, list(KINDS).index(job.kind), job.pk)
    )
    analyses, lost = [], []
    for job in with_progress(in_order, len(in_order), on_progress):
        try:
            analyses.append(_analysis(job, with_pay=with_pay))
        except MissingFile as missing:
            lost.append((job, missing))
    instrument = study.protocol.instrument
    context = {
        "study": study,
        "made_at": timezone.now(),
        "release": metadata.version("likewise"),
        "methods": methods_paragraph(study, with_pay=with_pay),
        "diagram": _flow_diagram(study),
        **_flow_table(study),
        "questions": list_questions(instrument.questions, instrument),
        "asked_once": list_asked_once(instrument),
        "comparisons": instrument.comparisons,
        "examples": _by_condition(instrument, partial(example_page, study.protocol)),
        "advice": _by_condition(instrument, partial(_advice_text, study.protocol)),
        "analyses": analyses,
        "lost": lost,
    }
    html = render_to_string("analysis/sharing/report.html", context)
    log_activity(study=study, actor=user, text="Made the study report.")
    return with_pictures_inside(html, PICTURE_SIDE)


def _by_condition(instrument: Instrument, show: Callable[[str], str]) -> list[tuple[str, str]]:
    """What each condition shows, under the names of all that show it so."""
    labels = {arm.key: arm.label for arm in instrument.conditions} or {"": ""}
    alike = defaultdict(list)
    for key, label in labels.items():
        alike[show(key)].append(label)
    differ = len(alike) > 1
    return [("; ".join(names) if differ else "", html) for html, names in alike.items() if html]


def _advice_text(protocol: Protocol, condition: str) -> str:
    advice = protocol.instrument.advice_for(condition)
    return with_pictures(render(advice.text, {}), protocol.case_set) if advice else ""


def _flow_diagram(study: Study) -> dict[str, Any]:
    people = described_participants(study)
    arms = flows_by_condition(study, people)
    return {
        "started": sum(flow.started for _, flow in arms),
        "is_simulated": people.filter(origin=Origin.SIMULATED).exists(),
        "arms": arms,
    }


def _flow_table(study: Study) -> dict[str, Any]:
    headings = {Origin.LIVE: "Online", Origin.IMPORTED: "Imported", Origin.SIMULATED: "Simulated"}
    flows = {
        heading: flow.stages
        for origin, heading in headings.items()
        if (flow := Flow.of(Participant.objects.filter(study=study, origin=origin), study.policy))
        and flow.started
    }
    stages = next(iter(flows.values()), {})
    rows = {stage: [flow[stage] for flow in flows.values()] for stage in stages}
    return {
        "origins": list(flows),
        "flow": [(stage, row) for stage, row in rows.items() if any(row) or stage == "Included"],
    }


def _analysis(job: Job, *, with_pay: bool) -> dict[str, Any]:
    result = Result(job, None if with_pay else find_kind(job.kind).without_pay)
    dashboard = dashboard_of(result)
    shown = (
        part
        for part in dashboard.answer_first
        if part.chart or part.table or part.template or not part.links
    )
    return {
        "title": str(job),
        "notices": coverage_notices(job),
        "job": job,
        "result": result,
        "dashboard": dashboard,
        "sections": [_section(section, result) for section in shown],
        "used_other_people": _used_other_people(job),
    }


def _section(section: Section, result: Result) -> dict[str, Any]:
    shown: dict[str, Any] = {"section": section}
    if section.chart:
        # As an image, a chart's ids and styles cannot clash with the page's or another chart's.
        svg = draw_chart(section.chart, "svg", mark=result.job.simulation_mark)
        shown["image"] = base64.b64encode(svg).decode()
    if section.table and (rows := section.table.rows_of(result)):
        shown["table"] = section.table.show(rows[:ROWS_KEPT])
        shown |= {"row_count": len(rows), "is_long": len(rows) > ROWS_PRINTED}
    return shown


def _used_other_people(job: Job) -> bool:
    """Whether its participants differ from those whom its settings would choose now."""
    if job.used_erased_answers:  # which has a notice of its own
        return False
    if job.snapshot is None:
        return any(map(_used_other_people, job.sources.all()))
    used, now = job.snapshot.participants.all(), chosen_participants(job.study, job.parameters, 0)
    return set(used.values_list("pk")) != set(now.values_list("pk"))


@errands.register("report", "Study report", makes_file=True)
def make_report(
    errand: Errand, study: Study, with_pay: bool, jobs: list[str] | None = None
) -> None:
    html = render_report(
        study=study,
        user=errand.user,
        with_pay=with_pay,
        jobs=find_jobs(study, jobs),
        on_progress=errand.report,
    )
    errand.output.write(html.encode())
    errand.filename = f"{study.slug}-report.html"
