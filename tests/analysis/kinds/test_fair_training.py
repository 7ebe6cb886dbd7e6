import html
import re
from functools import partial

import pytest

from analysis.jobs import launching
from analysis.jobs.ending import cancel_job
from analysis.jobs.launching import launch_job
from analysis.jobs.results import Result
from analysis.jobs.work import Work
from analysis.kinds.moew.human_objectives import rating_agreement
from analysis.kinds.moew.problem import prepare
from analysis.trained import TrainedModel
from survey.domain.design.case_sets import store_case_set
from survey.rules.refusal import Refusal
from tests.support import made_up
from tests.support.dashboards import open_dashboard
from tests.support.jobs import run_all_jobs
from tests.support.raters import add_rater

JUDGED = {str(case) for case in range(1, 61)}
QUICK = {"repeats": 3, "budget": "quick"}


def rated_by_age(study):
    """Raters who heed age alone, where the outcome depends on priors too."""
    for key in "ab":
        add_rater(study, key, range(1, 61), rule=lambda case: 6.2 - case["age"] / 14)
    return study


@pytest.fixture
def rated(make_study):
    return rated_by_age(make_study(cases=60))


@pytest.mark.parametrize("term", ["consistency", "agreement"])
def test_people_give_an_objective_and_their_cases_are_never_trained_on(rated, run_job, term):
    job = run_job(rated, "moew", objective="auc", second=term, weight=3, **QUICK)
    result = Result(job)
    (gain,) = [
        r for r in result.tables["measures"] if (r["measure"], r["weighting"]) == (term, "moew")
    ]
    assert gain["change"] > 0.01
    assert sum(result.facts["sizes"]) == 240
    assert JUDGED.isdisjoint(TrainedModel.from_json(result.file("model-moew.json")).training_cases)


def test_ratings_that_choose_the_weights_do_not_also_test_them(rated, run_job):
    job = run_job(rated, "moew", objective="agreement", repeats=1, budget="quick")
    halves = rating_agreement(prepare(Work(job), 0)).rated
    chosen, tested = ({row.tobytes() for row in halves[name].X} for name in ("validation", "test"))
    assert len(halves["validation"]) == len(halves["test"]) == 30
    assert len(chosen & tested) <= 1  # two of the made-up cases may be identical


def test_judgments_cannot_be_an_objective_for_other_cases(rated, run_job, owner):
    store_case_set(
        name="others", owner=owner, columns=made_up.COLUMNS, cases=made_up.defendants(50)
    )
    with pytest.raises(Refusal, match="study’s own case set"):
        run_job(rated, "moew", cases="others", second="consistency")


def test_the_frontier_trades_and_any_of_its_models_can_be_audited(rated, run_job, owner_client):
    job = run_job(rated, "frontier", **QUICK)
    points = {row["point"]: row for row in Result(job).tables["frontier"]}
    assert points["moew_5"]["consistency"] > points["uniform"]["consistency"] + 0.02
    assert points["score_decile_score"]["consistency"] < points["uniform"]["consistency"]
    assert "from" in open_dashboard(owner_client, job)

    models = owner_client.get(f"{job.get_absolute_url()}pages/models/").text
    link = html.unescape(re.findall(r'href="([^"]+)">Audit</a>', models)[-1])
    form = owner_client.get(link).context["form"]
    owner_client.post(link, {field.name: field.value() or "" for field in form} | {"seed": 0})
    run_all_jobs()
    audit = rated.jobs.get(kind="audit")
    assert audit.parameters["model_file"] == points["moew_5"]["file"]
    learned = {
        r["scorer"]: r for r in Result(audit).tables["consistency"] if r["metric"] == "learned"
    }
    assert learned["moew"]["consistency"] > learned["uniform"]["consistency"]


def states(study):
    return dict(study.jobs.values_list("kind", "state"))


def test_cancelling_a_story_cancels_the_jobs_that_it_launched(rated, owner):
    cancel_job(job=launch_job(study=rated, kind="story", user=owner), user=owner)
    assert states(rated) == dict.fromkeys(["story", "metrics", "audit", "frontier"], "cancelled")


@pytest.mark.parametrize("reason", ["asked for by name", "another job needs it"])
def test_cancelling_a_story_spares_a_job_that_is_wanted(rated, owner, reason):
    launch = partial(launch_job, study=rated, user=owner)
    if reason == "asked for by name":
        story = launch(kind="story", parameters={"metric": launch(kind="metrics").public_id})
    else:
        story = launch(kind="story")
        chosen = {"objective": "consistency", "metric": story.parameters["metric"]}
        launch(kind="moew", parameters=chosen)
    cancel_job(job=story, user=owner)
    assert (states(rated)["metrics"], states(rated)["audit"]) == ("queued", "cancelled")


def test_a_story_that_is_refused_leaves_nothing_running(rated, owner, monkeypatch):
    monkeypatch.setattr(launching, "MAX_UNFINISHED_JOBS", 2)
    with pytest.raises(Refusal, match="unfinished jobs"):
        launch_job(study=rated, kind="story", user=owner)
    assert states(rated) == {"metrics": "cancelled", "audit": "cancelled"}


@pytest.mark.slow
@pytest.mark.parametrize("has_score", [True, False])
def test_one_button_tells_the_story(make_study, owner, owner_client, has_score):
    columns = [column for column in made_up.COLUMNS if has_score or column.role != "score"]
    cases = store_case_set(name="told", owner=owner, columns=columns, cases=made_up.defendants(300))
    study = rated_by_age(make_study(cases=60, case_set=cases))
    overview = owner_client.get(study.get_absolute_url()).text
    (action,) = re.findall(r'action="([^"]+/story/)"', overview)
    address = owner_client.post(action)["Location"]
    waiting = owner_client.get(address).text
    assert all(part.get_absolute_url() in waiting for part in study.jobs.exclude(kind="story"))
    run_all_jobs()
    assert sorted(study.jobs.values_list("kind", flat=True)) == [
        "audit",
        "frontier",
        "metrics",
        "story",
    ]
    story = study.jobs.get(kind="story")
    assert address == story.get_absolute_url()
    page = open_dashboard(owner_client, story)
    assert "tell cases apart mostly by Age" in page
    assert ("COMPAS decile has a consistency" in page) == has_score
    assert (
        owner_client.get(f"{address}pages/audit/").url
        == study.jobs.get(kind="audit").get_absolute_url()
    )
