from itertools import product

import pytest

from analysis.dashboards.drawing import draw_chart
from analysis.jobs.results import Result
from analysis.kinds.sensitivity.dashboard import dashboard
from survey.domain.design.case_sets import store_case_set
from survey.rules.refusal import Refusal
from tests.support import made_up

pytestmark = pytest.mark.filterwarnings("ignore::analysis.metric_learning.NothingToLearn")


def test_runs_without_participants_on_the_score_column(study, run_job):
    result = Result(run_job(study, "sensitivity", repeats=8))
    assert result.parameters["score"] == "decile_score"
    losses = result.frame("losses").set_index(["learner", "sigma", "sigma_test"])
    assert list(losses.index) == list(
        product(["euclidean", "lsml", "ordinal"], [0, 2], [0, 2, 4, 6])
    )
    assert set(losses["fits"]) == {8}
    triplet = losses["triplet"]
    assert triplet["ordinal", 2, 6] < triplet["ordinal", 2, 0] < triplet["euclidean", 2, 0]
    assert triplet["lsml", 2, 0] != triplet["lsml", 0, 0]
    assert losses["difference_high"]["ordinal", 2, 2] < 0
    assert result.tables["grid"][1]["lsml_2"] == triplet["lsml", 2, 2]
    assert f"{triplet['euclidean', 0, 0]:.0%} for Euclidean" in dashboard(result).finding
    margins = result.frame("margins").set_index(["learner", "sigma_test"])["difference"]
    assert margins["lsml", 0] == pytest.approx(triplet["lsml", 2, 0] - triplet["lsml", 0, 0])
    assert b"<svg" in draw_chart(dashboard(result).charts["losses"], "svg", mark="")


def test_a_feature_chosen_as_the_score_stops_being_a_feature(study, run_job):
    job = run_job(study, "sensitivity", score="age", sigmas=[0.5], test_sigmas=0, repeats=2)
    assert "age" not in job.parameters["features"]
    assert Result(job).frame("losses")["triplet"].min() > 0.4
    assert "no learned metric clearly beats" in dashboard(Result(job)).finding


def test_margins_too_wide_for_the_scores_are_listed(study, run_job):
    result = Result(run_job(study, "sensitivity", sigmas="0,1,9", test_sigmas="0 9", repeats=1))
    losses = result.frame("losses").set_index(["learner", "sigma", "sigma_test"])
    assert [losses["fits"]["lsml", *cell] for cell in [(0, 0), (0, 9), (9, 0)]] == [1, 0, 0]
    assert {row["reason"] for row in result.tables["skipped"]} == {
        "The training ratings form no triplet at sigma 9.",
        "The held-out scores form no triplet at sigma 9.",
    }
    assert b"<svg" in draw_chart(dashboard(result).charts["losses"], "svg", mark="")


@pytest.mark.parametrize(("scored", "state"), [(30, "done"), (9, "failed")])
def test_only_cases_with_a_score_are_drawn(make_study, owner, run_job, scored, state):
    cases = made_up.defendants(50)
    for values in list(cases.values())[scored:]:
        values["decile_score"] = None
    case_set = store_case_set(name="gaps", owner=owner, columns=made_up.COLUMNS, cases=cases)
    job = run_job(make_study(case_set=case_set), "sensitivity", repeats=1)
    assert job.state == state
    told = dashboard(Result(job)).method[0] if state == "done" else job.note
    assert f" {scored} cases" in told


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"sigmas": "two"}, "numbers of 0 or more"),
        ({"sigmas": "-1"}, "numbers of 0 or more"),
        ({"test_sigmas": ""}, "required"),
        ({"test_sigmas": list(range(9))}, "at most 8"),
        ({"score": "sex"}, "“sex” is not one of"),
        ({"score": "age", "features": "age"}, "besides the score"),
    ],
)
def test_refusals_say_why(study, run_job, parameters, message):
    with pytest.raises(Refusal, match=message):
        run_job(study, "sensitivity", **parameters)
