"""Storing a made-up study, and analysing it as a researcher would."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from django.contrib.auth import get_user_model

from analysis.dashboards.layout import Dashboard
from analysis.dashboards.showing import dashboard_of
from analysis.jobs.launching import launch_job
from analysis.jobs.results import Result, Row
from analysis.jobs.running import run_unit
from analysis.models import Job, Unit
from survey.domain.design.case_sets import store_case_set
from survey.domain.design.profiles import profile_set_for, store_profiles
from survey.domain.design.studies import create_study
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.models import Origin, Researcher, Status, Study
from survey.rules.columns import Column, as_text
from survey.rules.definition import StudyDefinition
from survey.rules.factorial import profile_key
from survey.rules.instrument import Instrument
from survey.rules.records import CaseAnswers
from survey.rules.refusal import Refusal
from survey.rules.shown import level_name
from work.dispatching import ErrandDispatcher
from work.errands import run_errand

RATING = {
    "key": "rating",
    "text": "How likely?",
    "type": "scale",
    "role": "rating",
    "options": [{"key": str(point), "label": f"Point {point}"} for point in range(1, 6)],
}
NUMBER = {"key": "rating", "text": "How much?", "type": "number", "role": "rating"}
DECISION = {
    "key": "rating",
    "text": "Detain?",
    "type": "yes_no",
    "role": "decision",
    "options": [{"key": "yes", "label": "Yes"}, {"key": "no", "label": "No"}],
}


@dataclass(frozen=True)
class Analysed:
    """Without a result, the analysis refused or failed, and `finding` says why."""

    finding: str
    result: Result | None = None
    dashboard: Dashboard | None = None

    @property
    def tables(self) -> dict[str, list[Row]]:
        return self.result.tables if self.result else {}


def researcher() -> Researcher:
    return get_user_model().objects.get_or_create(username="referee")[0]


def store_study(
    cases: pd.DataFrame,
    columns: Sequence[Column],
    judgments: pd.DataFrame | None = None,
    *,
    origin: Origin = Origin.IMPORTED,
    left: Collection[Any] = (),
    **instrument: Any,
) -> Study:
    """A closed study. `instrument` has parts of its protocol, which asks `RATING` by default."""
    name, owner = secrets.token_hex(6), researcher()
    rows: Mapping[Any, Any] = cases.astype(object).where(cases.notna(), None).to_dict("index")
    values = {str(key): row for key, row in rows.items()}
    case_set = store_case_set(name=name, owner=owner, columns=columns, cases=values)
    vignette = " ".join(f"{{{column.name}}}" for column in columns if not column.is_hidden)
    protocol = Instrument.parse({"questions": [RATING], "vignette": vignette, **instrument})
    definition = StudyDefinition(title="A made-up world").changed(instrument=protocol)
    study = create_study(
        slug=name, definition=definition, case_set=case_set, owner=owner, closed=True
    )
    if judgments is not None:
        add_judgments(study, judgments, origin=origin, left=left)
    return study


def store_drawn_study(judgments: pd.DataFrame, **instrument: Any) -> Study:
    """A closed study of profiles. `judgments` has what was drawn, in place of `case`."""
    name, owner = secrets.token_hex(6), researcher()
    protocol = Instrument.parse({"layout": "table", "cases_each": 1, **instrument})
    assert protocol.factorial
    study = create_study(
        slug=name,
        definition=StudyDefinition(title="A made-up world").changed(instrument=protocol),
        case_set=profile_set_for(protocol.factorial, slug=name, owner=owner),
        owner=owner,
        closed=True,
    )
    drawn: list[Any] = judgments[[c.name for c in protocol.factorial.columns]].to_dict("records")
    keys = list(map(profile_key, drawn))
    store_profiles(study.case_set, dict(zip(keys, drawn, strict=True)))
    shown = [{level_name(name): level for name, level in one.items()} for one in drawn]
    add_judgments(study, judgments.assign(case=keys, shown=pd.Series(shown)), origin=Origin.LIVE)
    return study


def add_judgments(
    study: Study,
    judgments: pd.DataFrame,
    *,
    origin: Origin = Origin.IMPORTED,
    left: Collection[Any] = (),
) -> None:
    """`judgments` has `participant`, `case` and a column for each question.

    It may have `condition`, `task`, and `shown`, a dict. Those who `left` do not finish.
    """
    keys = [question.key for question in study.protocol.instrument.case_parts]
    people: dict[Any, Respondent] = {}
    showings: dict[tuple[Any, Any], int] = {}
    for row in judgments.to_dict("records"):
        who, case = row["participant"], row["case"]
        if who not in people:
            status = Status.STARTED if who in left else Status.FINISHED
            people[who] = Respondent(f"p{who}", status=status, condition=row.get("condition", ""))
        showings[who, case] = showings.get((who, case), 0) + 1
        answers = {key: as_text(row[key]) for key in keys if pd.notna(row.get(key))}
        page = {"task": row.get("task"), "shown": row.get("shown")}
        people[who].records.append(CaseAnswers(str(case), answers, showings[who, case], **page))
    add_respondents(study=study, respondents=people.values(), origin=origin)


def analyse(study: Study, kind: str, **parameters: Any) -> Analysed:
    try:
        job = launch_job(study=study, kind=kind, user=researcher(), parameters=parameters)
    except Refusal as refusal:
        return Analysed(str(refusal))
    if not job.units.exists():  # a large study is frozen by an errand
        ErrandDispatcher(name="referee", capacity=1_000, publish=run_errand).tick()
    # What a job builds on was launched before it, and its own units are stored in order.
    for unit, of_job in list(Unit.objects.order_by("pk").values_list("pk", "job")):
        if Job.objects.filter(dependents=of_job).exclude(state=Job.State.DONE).exists():
            return Analysed(Job.objects.filter(state=Job.State.FAILED).latest("pk").note)
        run_unit(unit)
    job.refresh_from_db()
    if "unexpected error" in job.note:
        raise RuntimeError(job.note)
    if job.state != Job.State.DONE:
        return Analysed(job.note)
    result = Result(job)
    dashboard = dashboard_of(result)
    return Analysed(dashboard.finding, result, dashboard)
