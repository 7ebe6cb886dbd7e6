import html
import re
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from django.urls import reverse

from analysis.jobs import launching
from analysis.jobs.ending import cancel_job
from analysis.jobs.kinds import find_kind, superseded_notice
from analysis.jobs.launching import launch_job
from analysis.jobs.results import Result
from analysis.jobs.work import Work
from analysis.kinds.frontier.harms import mark_harms
from analysis.kinds.frontier.wording import cautions, finding, simplest_remedy
from analysis.kinds.shared.model_scores import model_scores
from analysis.kinds.training.objectives import rating_agreement
from analysis.kinds.training.problem import prepare
from analysis.trained import TrainedModel, load_model
from survey.domain.design.case_sets import case_frame, store_case_set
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
@pytest.mark.slow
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


@pytest.mark.slow
def test_the_frontier_sets_rivals_side_by_side_and_offers_each(
    rated, run_job, owner_client, tmp_path
):
    job = run_job(rated, "frontier", repeats=2, budget="quick")
    result, cases = Result(job), case_frame(rated.case_set)
    table = result.frame("frontier").set_index("point")
    assert set(table["method"]) == {
        "plain",
        "score",
        "moew",
        "without_protected",
        "penalty",
        "smoothed",
    }
    consistency = table["consistency"]
    assert min(consistency[["penalty_3", "smoothed"]]) > consistency["uniform"] + 0.1
    assert consistency["moew_5"] > consistency["uniform"]
    assert consistency["trees_smoothed"] > consistency["trees"] + 0.08
    eligible = table[table["validation_auc"] >= table["validation_auc"]["uniform"] - 0.005]
    assert list(table.index[table["headline"]]) == [eligible["validation_consistency"].idxmax()]
    for name in ("consistency", "auc", "accuracy", "flagged"):
        ends = table[[f"{name}_low", name, f"{name}_high"]].to_numpy()
        assert (np.diff(ends, prepend=0, append=1) >= 0).all(), name

    assert not result.facts["protected_in_metric"], (
        "by default, protected columns do not decide who is alike"
    )

    first = result.frame("repeats").query("repeat == 1").set_index("point")
    for point, file in table["file"].dropna().items():
        (tmp_path / file).write_bytes(result.file(file))
        model = load_model(tmp_path / file)
        test = cases.drop([*JUDGED, *model.training_cases, *model.calibration_cases])
        brier = np.mean((model.output(test) - test["two_year_recid"]) ** 2)
        assert brier == pytest.approx(first["brier"][point]), "the figures are the file's"
        validation = cases.loc[model.calibration_cases]
        expected = pytest.approx(validation["two_year_recid"].mean(), abs=0.01)
        assert model.output(validation).mean() == expected, f"{point} is recalibrated"
    chosen = load_model(tmp_path / table["file"][table["headline"]].item())
    advice = model_scores(user=job.created_by, case_set=rated.case_set, model=job.public_id)
    changed = pd.Series(advice) != pd.Series(chosen.output(cases), cases.index)
    assert changed[chosen.training_cases].mean() > 0.9, "advice is out of fold"
    assert not changed.drop(chosen.training_cases).any()
    assert table["label"][table["headline"]].item() in open_dashboard(owner_client, job)

    models = owner_client.get(f"{job.get_absolute_url()}pages/models/").text
    links = map(html.unescape, re.findall(r'href="([^"]+)">Audit</a>', models))
    (link,) = [link for link in links if "trees-without-protected" in link]
    form = owner_client.get(link).context["form"]
    owner_client.post(link, {one.name: one.value() for one in form if one.value()} | {"seed": 0})
    run_all_jobs()
    audit = Result(rated.jobs.get(kind="audit"))
    largest = audit.frame("flips").groupby("scorer")["largest"].max()
    assert largest["trees_without_protected"] == 0 < largest["uniform"]
    assert {row["cases"] for row in audit.tables["accuracy"]} == {len(JUDGED) + len(test)}


@pytest.mark.slow
def test_a_model_that_penalises_a_group_shows_it_in_its_matched_gap(
    make_study, owner, owner_client, run_job
):
    rows, score = made_up.defendants(300), "Risk (1/10)"
    columns = [c.changed(name=score) if c.role == "score" else c for c in made_up.COLUMNS]
    for values in rows.values():
        values["two_year_recid"] = int(values["sex"] == "Male" and values["age"] < 60)
        values[score] = values.pop("decile_score")
    cases = store_case_set(name="by-sex", owner=owner, columns=columns, cases=rows)
    study = make_study(cases=60, case_set=cases)
    for key in "abcd":
        add_rater(
            study, key, range(1, 61), rule=lambda c: 5.5 - c["age"] / 14 + (c["sex"] == "Male")
        )
    result = Result(run_job(study, "frontier", repeats=1, budget="quick", without_protected=False))
    gaps = result.frame("error_rates").query("group == 'Female'").set_index("point")["matched_gap"]
    assert gaps["uniform"] < -0.3
    assert abs(gaps["without_protected"]) < 0.1
    assert "The metric counts Sex" in " ".join(cautions(result))
    # The score's name is no fit name for its model's file.
    file = result.frame("frontier").query("method == 'smoothed' and model == 'score'")["file"]
    address = reverse("admin:job-file", args=[study.slug, result.job.public_id, file.item()])
    assert TrainedModel.from_json(owner_client.get(address).getvalue()).model.kind == "smoothed"


@pytest.mark.slow
def test_calibration_is_shown_by_group(rated, run_job, owner_client):
    job = run_job(rated, "frontier", methods="smoothed", repeats=3)
    result = Result(job)
    assert set(result.frame("frontier")["method"]) == {"plain", "smoothed", "score"}
    bands = result.frame("calibration").query("point == 'uniform' and column == 'sex'")
    assert set(bands["group"]) == {"Female", "Male"}
    assert (
        bands["outcome_rate"].between(bands["outcome_rate_low"], bands["outcome_rate_high"]).all()
    )
    men = bands.query("group == 'Male'")
    rates = result.frame("error_rates").query("point == 'uniform' and group == 'Male'")
    excess = np.average(men["mean_score"] - men["outcome_rate"], weights=men["cases"])
    assert rates["overestimate"].item() == pytest.approx(excess, abs=0.02)
    assert "Does a probability mean the same" in open_dashboard(owner_client, job)


def trained(winner, doubt=0.01, **changes):
    """A result whose headline model differs from the plain one by these changes."""
    row = {"consistency": 0.98, "auc": 0.72}
    points = ("uniform", "without_protected", "penalty_1")
    groups = {"false_positive_rate": "Female", "false_negative_rate": "Male"}
    groups |= {"matched_gap": "Female", "overestimate": "Female"}
    tables = {
        "frontier": [row | {"point": p, "label": p, "headline": p == winner} for p in points],
        "error_rates": [{}],
        "headline": [
            {"measure": name, "column": "sex", "group": groups.get(name)}
            | {"plain": 0.3, "headline": 0.3 + change, "change": change}
            | {"low": change - doubt, "high": change + doubt}
            for name, change in {"consistency": 0.05, "auc": 0, **changes}.items()
        ],
    }
    case_set = SimpleNamespace(columns=made_up.COLUMNS)
    facts = {"protected_in_metric": [], "captured": 1}
    return SimpleNamespace(tables=tables, facts=facts, job=SimpleNamespace(case_set=case_set))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({}, "(consistency 0.35, up from 0.30), with no clear loss of accuracy. No group is"),
        ({"consistency": 0.005}, "is not clearly more consistent"),
        ({"auc": -0.02}, "is less accurate (AUC 0.28, down from 0.30)"),
        (
            {"false_positive_rate": 0.25},
            "It wrongly flags more “Sex: Female” cases (55%, up from 30%)",
        ),
        ({"false_negative_rate": 0.02}, "It misses more “Sex: Male” cases (32%, up from 30%)"),
        ({"matched_gap": -0.65}, "It widens the gap from like cases for “Sex: Female”"),
        (
            {"overestimate": 0.1},
            "misjudges the risk of “Sex: Female” cases (40 points, up from 30)",
        ),
        ({"matched_gap": -0.3, "false_positive_rate": -0.1}, "No group is clearly worse off"),
    ],
)
def test_the_finding_names_the_gain_and_any_harm_to_a_group(change, said):
    assert said in finding(trained("penalty_1", **change))


def test_a_harm_that_is_one_test_among_many_is_only_a_caution():
    alone = trained("penalty_1", doubt=0.055, false_positive_rate=0.06)
    among = trained(
        "penalty_1", doubt=0.055, false_positive_rate=0.06, overestimate=0, matched_gap=0
    )
    assert "wrongly flags more" in finding(alone)
    assert "wrongly flags more" not in finding(among)
    assert "wrongly flags more “Sex: Female”" in " ".join(cautions(among))


@pytest.mark.parametrize(
    ("change", "arm", "women", "is_clear"),
    [
        (0.1, 0.085, 300, True),
        (0.1, 0.085, 30, False),  # three more women are flagged
        (0.1, 0.11, 300, False),  # other trainings might spare them
        (0.03, 0.018, 1000, False),  # clear among 18 only if five repeats knew their spread
        (0.03, 0.008, 30, True),
    ],
)
def test_a_large_harm_that_few_repeats_cannot_settle_is_settled_case_by_case(
    change, arm, women, is_clear
):
    row = {"measure": "false_positive_rate", "column": "sex", "group": "Female"}
    rows = [row | {"change": change, "low": change - arm, "high": change + arm}]
    rows += [row | {"measure": "overestimate", "change": 0, "low": -1, "high": 1}] * 17
    case = np.arange(women)
    repeat = SimpleNamespace(
        work=SimpleNamespace(parameters={"repeats": 5}),
        problem=SimpleNamespace(twins=pd.Series(case)),
        cases=pd.DataFrame(index=case),
        groups={("sex", "Female"): case >= 0},
        positive=case < 0,
    )
    plain = pd.DataFrame({"case": case, "is_wrong": False})
    mark_harms(rows, repeat, plain, plain.assign(is_wrong=case < change * women))
    assert [one["clear"] for one in rows[:2]] == [is_clear, False]


def test_the_page_says_when_the_simplest_wins():
    assert "No method made the plain logistic model more" in finding(trained("uniform"))
    assert "The simplest remedy won" in simplest_remedy(trained("without_protected"))
    assert "simplest" not in simplest_remedy(trained("penalty_1"))


@pytest.mark.parametrize("kind", ["audit", "frontier"])
@pytest.mark.slow
def test_a_job_that_release_1_0_left_unfinished_ends_with_the_new_method(rated, owner, kind):
    small = {"repeats": 1, "budget": "quick"} if kind == "frontier" else {}
    job = launch_job(study=rated, kind=kind, user=owner, parameters=small)
    del job.parameters["ignored"]
    job.revision = 0
    job.save()
    job.units.exclude(function="conclude").update(function="train")
    run_all_jobs()
    job.refresh_from_db()
    assert (job.state, superseded_notice(job)) == ("done", "")
    assert Result(job).tables["error_rates"]
    assert "consisten" in find_kind(kind).dashboard(Result(job)).finding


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
def test_one_button_tells_the_story(make_study, owner, owner_client, has_score, monkeypatch):
    monkeypatch.setattr(find_kind("frontier").form.base_fields["repeats"], "initial", 2)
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
    top = Result(study.jobs.get(kind="metrics")).tables["importance"][0]
    assert top["column"] == "age"
    assert "tell cases apart mostly by Age;" in page
    assert ("Its consistency beyond chance" in page) == has_score
    assert (
        owner_client.get(f"{address}pages/audit/").url
        == study.jobs.get(kind="audit").get_absolute_url()
    )
