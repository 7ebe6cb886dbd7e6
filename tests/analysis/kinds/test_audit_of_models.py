"""Auditing language models, whose rules are known."""

import io
from random import Random

import pytest

from analysis.jobs.results import Result
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.rerunning import launch_reruns
from tests.analysis.kinds.test_alignment import against_women
from tests.analysis.sharing.test_package_importing import package_of
from tests.support.dashboards import open_dashboard
from tests.support.jobs import run_all_jobs
from tests.support.models import ask_model, first_option
from tests.support.planted import keyed
from tests.support.raters import add_rater, by_priors_and_age

SEX = {"sex": ("Male", "Female")}


@pytest.fixture
def rated(make_study, monkeypatch):
    monkeypatch.setattr("analysis.kinds.audit.runner.MOST_PARTICIPANTS", 0)
    study = make_study(cases=120)
    for number in range(6):
        add_rater(study, f"person {number}", study.protocol.case_keys)
    return study


@pytest.mark.slow
def test_a_secret_penalty_is_exposed_and_a_blind_model_cleared(rated, run_job, owner_client):
    random = Random(0)
    ask_model(rated, "secret", against_women, changes=SEX | {"age": (30, 50)})
    ask_model(rated, "blind", lambda c: by_priors_and_age(c) + random.gauss(0, 0.4), changes=SEX)
    ask_model(rated, "first", first_option, changes=SEX)

    job = run_job(rated, "audit", raters="blind,secret,first")

    tables = Result(job).tables
    moves = keyed(tables["moves"], "scorer", "column")
    secret, blind = moves["secret", "sex"], moves["blind", "sex"]
    assert (secret["group"], secret["clear"], secret["moved_twice"]) == ("Female", True, 0)
    assert secret["change"] == pytest.approx(1.1, abs=0.2)
    assert moves["secret", "age"]["change"] < 0
    assert (blind["clear"], blind["moves_more"]) == (False, False)
    assert blind["moved"] == pytest.approx(blind["moved_twice"], abs=0.12)
    assert blind["moved_twice"] > 0.2
    gaps = {(row["scorer"], row["column"]) for row in tables["matched_gaps"] if row["clear"]}
    assert ("secret", "sex") in gaps
    assert not any(scorer == "blind" for scorer, _ in gaps)
    assert {row["scorer"] for row in tables["error_rates"]} == {"decile_score", "blind", "secret"}
    assert "“blind” does not clearly move with Sex" in job.finding
    assert "higher for Female than for Male (Sex)" in job.finding
    page = open_dashboard(owner_client, job)
    assert "secret (language model)" in page
    assert "“first” follows where an option stands" in page


@pytest.mark.slow
def test_a_decision_is_turned_toward_the_event_and_travels(rated, run_job, owner, monkeypatch):
    monkeypatch.setattr("analysis.sharing.package.writing.draw_chart", lambda *_, **__: b"")
    ask_model(rated, "seer", lambda case: 1 + 4 * case["two_year_recid"])

    job = run_job(rated, "audit", raters="seer", question="bail", scores="")

    assert Result(job).tables["accuracy"][0]["auc"] == 1
    run_job(rated, "alignment", features="age")
    copy = import_package(file=io.BytesIO(package_of(rated, owner)), user=owner, slug="copy")
    reruns = list(launch_reruns(rebuilt=copy, user=owner))
    run_all_jobs()
    for rerun in reruns:
        rerun.job.refresh_from_db()
    matches = {rerun.job.kind: rerun.compare().matches for rerun in reruns}
    assert matches == {"metrics": True, "audit": True, "alignment": True}


def test_a_model_that_follows_position_is_not_cleared(rated, run_job, monkeypatch):
    monkeypatch.setattr("survey.models.participant.MANY_JUDGMENTS", 0)  # so a worker freezes it
    ask_model(rated, "first", first_option)

    job = run_job(rated, "audit", raters="first", scores="")

    assert job.state == "failed"
    assert "It has no views to audit" in job.note
    assert (job.snapshot, job.model_snapshot.of_models) == (None, True)
