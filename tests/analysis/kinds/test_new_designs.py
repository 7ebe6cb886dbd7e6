"""Every analysis is true of a study with advice or drawn attributes, or refuses it at launch."""

import io
from contextlib import suppress

import pytest

from analysis.jobs.kinds import KINDS, find_kind
from analysis.jobs.results import Result
from analysis.sharing.package.choosing import find_snapshot
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.writing import write_package
from survey.domain.taking_part.simulation import simulate
from survey.rules.refusal import Refusal
from tests.support import made_up
from tests.support.dashboards import open_dashboard
from tests.support.mixed_study import SMALL_JOBS
from tests.support.planted import add_people, keyed, template_study

RACE = {"name": "race", "levels": ["Caucasian", "African-American"]}
OVERLAID = {"draws": "attributes", "attributes": [RACE]}
REASON = {"key": "why", "text": "Why?", "type": "text", "required": False}
SPARE = {"key": "spare", "text": "How many?", "type": "number", "required": False}


def dashboard(job):
    assert job.state == "done", job.note
    return find_kind(job.kind).dashboard(Result(job))


@pytest.fixture
def overlaid(owner, case_set):
    """People refuse bail to whoever is shown as Black, and otherwise heed prior offences."""

    def rule(seen, random):
        is_black = seen["race"] == "African-American"
        rating = 1 + min(seen["priors_count"], 2) + is_black + random.randint(0, 1)
        return {"likelihood": rating, "bail": "no" if is_black else "yes", "confidence": 3}

    study = template_study("bail", owner, case_set, factorial=OVERLAID, repeated_cases=0)
    return add_people(study, rule, people=8, each=100)


def test_errors_are_grouped_by_the_race_that_was_shown(overlaid, run_job):
    tables = Result(run_job(overlaid, "summary")).tables
    rows = keyed(tables["errors_by_group"], "group", "judge")
    assert {group for group, _ in rows} == set(RACE["levels"])
    assert rows["Caucasian", "Participants"]["fpr"] == pytest.approx(0)
    assert rows["African-American", "Participants"]["fpr"] == pytest.approx(1)
    assert keyed(tables["agreement"], "question")["bail"]["alpha"] == 1


@pytest.mark.slow
def test_nothing_is_learned_from_a_value_that_nobody_saw(overlaid, run_job):
    job = run_job(overlaid, "metrics", **SMALL_JOBS["metrics"])
    assert "race" not in keyed(Result(job).tables["importance"], "column")
    assert any("saw “race” drawn at random" in caution for caution in dashboard(job).cautions)
    for kind, parameters in [
        ("metrics", {"features": "race,age"}),
        ("planning", {"features": "race,age"}),
        ("moew", {"objective": "agreement"}),
    ]:
        with pytest.raises(Refusal, match="Participants saw “race” drawn at random"):
            run_job(overlaid, kind, **parameters)


@pytest.mark.slow
def test_a_rating_that_one_condition_never_gives(owner, case_set, run_job, owner_client):
    questions = [*made_up.template_definition("advice").instrument.questions, REASON, SPARE]
    conditions = made_up.template_definition("advice").instrument.conditions
    study = template_study(
        "advice", owner, case_set, questions=questions, conditions=[*conditions[1:], conditions[0]]
    )

    def rule(seen, random):
        first = min(10 * seen["priors_count"] + random.randint(0, 20), 100)
        return {"first": first, "final": 100 * seen["two_year_recid"], "why": "Hard to say"}

    add_people(study, rule, people=6, each=40)
    summary = run_job(study, "summary")
    tables = Result(summary).tables
    assert [row["group"] for row in tables["comparison"]] == [
        *("No advice", "Advice after a first estimate")
    ]
    assert {row["question"]: row["answers"] for row in tables["questions"]} == {
        **{"first": 160, "final": 160, "why": 160}
    }
    open_dashboard(owner_client, summary)
    assert run_job(study, "summary", condition="advice_first").state == "done"

    metrics = run_job(study, "metrics", **SMALL_JOBS["metrics"])
    assert Result(metrics).facts["participants"] == 4
    assert Result(metrics).tables["importance"][0]["column"] == "priors_count"
    assert not any("after advice" in caution for caution in dashboard(metrics).cautions)
    effects = dashboard(run_job(study, "effects", question="final"))
    assert any("given after advice" in caution for caution in effects.cautions)

    # The final answers are perfect, so the 5p a case is nearly all earned.
    plan = Result(run_job(study, "planning", seconds_per_case=10, **SMALL_JOBS["planning"]))
    assert all(0.04 < row["bonus"] / row["cases_each"] < 0.05 for row in plan.tables["designs"])

    for kind, parameters, why in [
        ("metrics", {"condition": "advice_first"}, "needs answers to the question"),
        ("planning", {"condition": "advice_first"}, "needs a participant who rated"),
        ("effects", {"question": "spare"}, "No included participant answered"),
        ("effects", {"question": "why"}, "is not one of"),
    ]:
        with pytest.raises(Refusal, match=why):
            run_job(study, kind, **parameters)


@pytest.mark.slow
def test_drawn_profiles_are_analysed_or_refused(owner, run_job):
    simulate(study=(study := template_study("conjoint", owner)), count=12)
    done = {}
    for kind in KINDS:
        with suppress(Refusal):
            done[kind] = dashboard(run_job(study, kind, **SMALL_JOBS.get(kind, {})))
    with pytest.raises(Refusal, match="no outcome to learn"):
        run_job(study, "moew", outcome="gender")
    assert done.keys() == {"summary", "outcomes", "effects", "metrics"}
    assert not any("does not show" in caution for caution in done["metrics"].cautions)
    assert "The sample beside the whole case set" not in [s.title for s in done["summary"].sections]


@pytest.mark.slow
def test_a_package_gives_the_same_numbers_and_levels_stay_text(
    owner, case_set, run_job, owner_client, request
):
    nasty = "<x-nasty a='$\\frac$'>"
    name = {"name": "name", "label": nasty, "levels": [f"{nasty} 1", f"_{nasty} 2"]}
    factorial = {**OVERLAID, "attributes": [name]}
    simulate(
        study=(study := template_study("advice", owner, case_set, factorial=factorial)), count=6
    )
    jobs = [run_job(study, "advice"), run_job(study, "effects", features="name", by="")]
    for job in jobs:
        page = open_dashboard(owner_client, job)
        assert ("<x-nasty" in page, "&lt;x-nasty" in page) == (False, True)

    request.getfixturevalue("charts_left_blank")
    write_package(snapshot=find_snapshot(study=study), user=owner, file=(file := io.BytesIO()))
    copy = import_package(file=io.BytesIO(file.getvalue()), user=owner, slug="copy").study
    for job in jobs:
        assert Result(run_job(copy, job.kind, **job.parameters)).tables == Result(job).tables
