import html
import io
import re

import numpy as np
import pytest

from analysis.fairness.called_alike import JudgedPairs
from analysis.jobs.launching import launch_job
from analysis.jobs.results import Result
from analysis.kinds.comparisons.dashboard import dashboard
from analysis.kinds.story.kind import STORY
from analysis.metric_learning import Metric
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.rerunning import launch_reruns
from analysis.sharing.report.rendering import render_report
from analysis.statistics.two_way import mean_by_question
from survey.domain.design.case_sets import case_frame, store_case_set
from survey.domain.fieldwork.erasure import erase_participant
from survey.domain.taking_part.simulation import simulate
from survey.rules.columns import Column
from survey.rules.comparisons import Compared
from survey.rules.refusal import Refusal
from tests.analysis.kinds.test_audit import predictions
from tests.analysis.sharing.test_package_importing import package_of
from tests.support.api import api_client, launch
from tests.support.compared import PlantedRaters, comparing_study
from tests.support.dashboards import open_dashboard
from tests.support.jobs import run_all_jobs
from tests.support.raters import add_rater
from tests.support.templates import from_template

FEW = {"features": "age,priors_count,sex", "linear": "priors_count", "bootstraps": 0}


def by(rows, key="learner"):
    return {row[key]: row for row in rows}


@pytest.fixture(autouse=True)
def short_curve(monkeypatch):
    monkeypatch.setattr("analysis.kinds.comparisons.kind.CURVE", (0.5, 1))


@pytest.fixture
def one_penalty(monkeypatch):
    """The search for one takes half of a job's time."""
    monkeypatch.setattr("analysis.metric_learning.comparison_model.PENALTIES", (3.0,))


@pytest.fixture
def bare(owner):
    """A study of 30 cases that have no columns."""
    cases = store_case_set(
        name="bare", owner=owner, columns=[], cases={f"c{n}": {} for n in range(30)}
    )
    return comparing_study(owner, cases)


@pytest.mark.slow
def test_a_known_metric_is_recovered(owner, case_set, run_job, owner_client):
    truth = PlantedRaters(comparing_study(owner, case_set), age=6, priors_count=3)
    shared, people = truth.draw(25), {}
    for key in ["guesser", *"abcdefg"]:
        own, careless = truth.draw(70), key == "guesser"
        people[key] = [
            *(truth.answer(cases, careless) for cases in own),
            *(truth.answer(cases, careless, "shared") for cases in shared),
            *(truth.answer(cases[[0, 2, 1]], careless, showing=2) for cases in own[:20]),
        ]
    guesser, *_ = truth.add(**people)
    job = run_job(truth.study, "comparisons", bootstraps=30)
    result = Result(job)

    accuracy, shares = by(result.tables["accuracy"]), by(result.tables["importance"], "column")
    assert list(accuracy) == ["metric", "embedding", "euclidean"]
    assert accuracy["metric"]["low"] > accuracy["euclidean"]["accuracy"]
    assert by(result.tables["differences"][:2], "baseline")["euclidean"]["low"] > 0.05
    assert shares["age"]["low"] < 6**2 / (6**2 + 3**2) < shares["age"]["high"]
    assert shares["priors_count"]["share"] == pytest.approx(3**2 / (6**2 + 3**2), abs=0.03)
    assert shares["priors_count"]["low"] > 0
    assert [row["low"] for row in result.tables["importance"][2:]].count(0) >= 4  # of five idle
    assert result.facts["logged"] == []
    ceilings = by(result.tables["ceiling"], "between")
    assert ceilings["repeats"]["questions"] == 160
    assert result.facts["ceiling"]["ceiling"] == pytest.approx(ceilings["people"]["ceiling"])
    assert ceilings["people"]["low"] < accuracy["metric"]["accuracy"] < ceilings["people"]["high"]
    each = by(result.tables["participants"], "participant")
    worst = each.pop("guesser")
    assert worst["reliability"] < 0.4 < 0.8 < min(row["reliability"] for row in each.values())
    assert worst["consistency"] < 0.75 < np.mean([row["consistency"] for row in each.values()])
    stored = Metric.from_json(result.file("metric-pooled.json"))
    assert stored.importance(case_frame(case_set)[:60])["age"] == pytest.approx(
        shares["age"]["share"]
    )
    page = open_dashboard(owner_client, job)
    assert "participants give most weight to “Age”" in page
    assert "under a half for 1 of 8" in page
    explorer = owner_client.get(f"{job.get_absolute_url()}pages/explorer/", {"case": "3"}).text
    assert explorer.count("at distance") == 10

    erase_participant(participant=guesser, user=owner)
    job.refresh_from_db()
    assert b"guesser" not in Result(job).file("result.json")
    assert "under a half for 0 of 7" in open_dashboard(owner_client, job)


def test_no_question_is_both_learned_from_and_tested(bare, run_job):
    """Each question has an arbitrary answer that everyone gives, which only a leak can predict."""
    truth = PlantedRaters(bare, points=np.zeros((30, 1)))
    fixed = truth.answers(90, selection="shared")
    swapped = [
        one._replace(
            left=one.right, right=one.left, answer={"left": "right"}.get(one.answer, "left")
        )
        for one in fixed
    ]
    chosen = [one._replace(selection="adaptive") for one in fixed]
    truth.add(a=fixed + [one._replace(showing=2) for one in swapped], b=swapped, c=chosen)
    result = Result(run_job(bare, "comparisons"))
    (row,) = result.tables["accuracy"]
    assert (row["learner"], row["answers"]) == ("embedding", 270)
    assert row["low"] < 0.5 < row["high"]
    assert result.facts["ceiling"]["ceiling"] > 0.95
    assert "no better than guessing, so it shows nothing yet" in dashboard(result).finding


@pytest.mark.slow
def test_cases_without_columns_are_embedded(bare, run_job, owner, owner_client):
    truth = PlantedRaters(bare, points=np.linspace(0, 30, 30)[:, None])
    truth.add(only=truth.answers(400, selection="imported"))
    job = run_job(bare, "comparisons")
    result = Result(job)
    assert result.tables["accuracy"][0]["low"] > 0.8
    assert abs(np.corrcoef(result.frame("map")["x"], range(30))[0, 1]) > 0.95
    assert "More answers would help." in open_dashboard(owner_client, job)
    explorer = owner_client.get(f"{job.get_absolute_url()}pages/explorer/", {"case": "c0"}).text
    assert len(re.findall(r"Case c\d, at distance", explorer)) == 5
    for parameters, why in [({}, "these have none"), ({"metric": job.public_id}, "but no metric")]:
        with pytest.raises(Refusal, match=why):
            launch_job(study=bare, kind="audit", user=owner, parameters=parameters)


@pytest.mark.slow
def test_adaptive_answers_are_learned_from_and_never_tested(owner, case_set, run_job, owner_client):
    truth = PlantedRaters(comparing_study(owner, case_set), age=8)
    truth.add(a=truth.answers(300, selection="adaptive"))
    job = run_job(truth.study, "comparisons", **FEW)
    assert Result(job).tables["accuracy"] == []
    assert "Too few questions were drawn at random" in open_dashboard(owner_client, job)

    truth.add(b=truth.answers(30))
    tables = Result(run_job(truth.study, "comparisons", **FEW)).tables
    assert {row["answers"] for row in tables["accuracy"]} == {30}
    assert tables["learning_curve"][-1]["answers"] == 324


@pytest.mark.slow
@pytest.mark.parametrize("design", [{}, {"pair_scale": list("abcde"), "triplets": 5}])
@pytest.mark.usefixtures("one_penalty")
def test_pairs_are_learned_from_and_audited(design, owner, case_set, run_job, owner_client):
    truth = PlantedRaters(comparing_study(owner, case_set, pairs=5, **design), age=5)
    triplets = 40 * ("triplets" in design)
    truth.add(**{key: truth.answers(70, 2) + truth.answers(triplets) for key in "abcde"})
    job = run_job(truth.study, "comparisons", **FEW | {"bootstraps": 20})
    result = Result(job)
    metric, shares = result.tables["accuracy"][0], result.tables["importance"]
    assert metric["low"] > max(result.facts["guessing"], 0.7)
    assert ("pairs" in metric and "triplets" in metric) == bool(triplets)
    assert [row["column"] for row in shares if row["low"]] == ["age"]
    open_dashboard(owner_client, job)

    upload = predictions(
        truth.study, age=lambda case: case["age"], sex=lambda case: int(case["sex"] == "Female")
    )
    audit = run_job(truth.study, "audit", metric=job.public_id, predictions=upload)
    found = by(Result(audit).tables["called_alike"], "scorer")
    assert found["age"]["share"] < found["sex"]["low"]
    assert found["age"]["high"] < found["age"]["unlike_share_low"]
    assert found["sex"]["low"] < found["sex"]["unlike_share"] < found["sex"]["high"]
    assert "Of the pairs that people called alike" in open_dashboard(owner_client, audit)


@pytest.mark.slow
def test_ratings_and_comparisons_are_set_side_by_side(make_study, run_job, owner_client):
    def agreement(slug, column, pairs):
        study = make_study(slug, cases=60, comparisons={"triplets": 5, "pairs": 5})
        for key in "abc":
            add_rater(study, key, range(1, 61), rule=lambda case: 1 + (case["age"] - 18) // 11)
        truth = PlantedRaters(study, **{column: 6})
        truth.add(d=truth.answers(120) + truth.answers(pairs, 2))
        job = run_job(study, "comparisons", **FEW)
        assert "Do ratings and comparisons agree?" in open_dashboard(owner_client, job)
        return study, by(Result(job).tables["agreement"], "metric")

    _, same = agreement("same", "age", 0)
    study, other = agreement("other", "priors_count", 50)
    assert same["ratings"]["same_order"] > 0.9 > same["euclidean"]["same_order"]
    assert other["ratings"]["same_order"] < 0.65
    audit = run_job(study, "audit")
    assert audit.sources.get().kind == "metrics"
    assert Result(audit).tables["called_alike"][0]["pairs"] > 10


@pytest.mark.slow
@pytest.mark.usefixtures("charts_left_blank", "one_penalty")
def test_the_template_is_audited_trained_on_reported_and_rerun(owner, case_set, run_job):
    study = from_template("triplets", owner, case_set, sample={"method": "random", "size": 40})
    simulate(study=study, count=4)
    assert launch(api_client(owner), kind="audit").status_code == 201
    run_all_jobs()
    audit = study.jobs.get(kind="audit")
    metric = audit.sources.get()
    assert (audit.state, metric.kind) == ("done", "comparisons")
    assert Result(audit).file("metric.json") == Result(metric).file("metric-pooled.json")
    report = html.unescape(render_report(study=study, user=owner, with_pay=False, jobs=[metric]))
    assert dashboard(Result(metric)).finding in report

    rebuilt = import_package(file=io.BytesIO(package_of(study, owner)), user=owner, slug="copy")
    reruns = list(launch_reruns(rebuilt=rebuilt, user=owner))
    run_all_jobs()
    assert [rerun.obstacle for rerun in reruns] == ["", ""]
    for rerun in reruns:
        rerun.job.refresh_from_db()
        assert rerun.compare().matches

    quick = {"metric": metric.public_id, "budget": "quick", "repeats": 1}
    frontier = run_job(study, "frontier", **quick)
    moew = run_job(study, "moew", objective="consistency", **quick)
    parts = {"metric": metric, "audit": audit, "training": frontier}
    story = run_job(study, "story", **{name: job.public_id for name, job in parts.items()})
    assert {job.state for job in (frontier, moew, story)} == {"done"}
    assert dashboard(Result(metric)).finding in STORY.dashboard(Result(story)).sections[0].text


@pytest.mark.slow
def test_users_text_stays_text_and_values_may_be_missing(owner, run_job, owner_client):
    nasty = "=<x-nasty>$"
    kinds = [f"{nasty}a", f"{nasty}b", "_c", None]
    cases = store_case_set(
        name="odd",
        owner=owner,
        columns=[Column(name="kind", label=nasty, type="category", role="feature")],
        cases={f"{nasty}{n}": {"kind": kinds[n % 4]} for n in range(20)},
    )
    truth = PlantedRaters(comparing_study(owner, cases), points=9 * np.eye(4)[np.arange(20) % 4])
    truth.add(**{nasty: truth.answers(60)})
    job = run_job(truth.study, "comparisons", bootstraps=0)
    explorer = owner_client.get(f"{job.get_absolute_url()}pages/explorer/").text
    for page in (open_dashboard(owner_client, job), explorer):
        assert html.escape(nasty) in page
        assert "<x-nasty" not in page


@pytest.mark.filterwarnings("ignore::analysis.metric_learning.NothingToLearn")
@pytest.mark.slow
def test_what_cannot_be_learned_from_is_named(owner, case_set, study, run_job, owner_client):
    add_rater(study, "a", range(1, 7))
    with pytest.raises(Refusal, match="needs answers to pairs or triplets"):
        run_job(study, "comparisons")
    truth = PlantedRaters(comparing_study(owner, case_set, "pairs", pairs=5), age=1)
    all_alike = [Compared(None, "1", str(other), "yes") for other in range(2, 20)]
    truth.add(a=all_alike[:9])
    with pytest.raises(Refusal, match="needs 10 comparisons, and has 9"):
        run_job(truth.study, "comparisons")
    with pytest.raises(Refusal, match="only compared cases"):
        run_job(truth.study, "metrics")
    truth.add(b=all_alike[9:])
    job = run_job(truth.study, "comparisons", features="age")
    assert "Every pair was called equally alike" in open_dashboard(owner_client, job)
    assert "equally alike" in run_job(truth.study, "audit").note


@pytest.mark.slow
def test_an_audit_needs_no_pairs_to_have_been_answered(make_study, run_job):
    study = make_study(cases=20, comparisons={"pairs": 5})
    add_rater(study, "a", range(1, 21))
    assert Result(run_job(study, "audit")).tables["called_alike"] == []


def test_a_pair_is_called_alike_by_most_people_and_counts_once():
    answers = [
        *[(0, 1, 1, "a"), (0, 1, 1, "b"), (0, 1, 0, "c")],
        *[(0, 2, 1, "a"), (0, 2, 1, "a"), (0, 2, 0, "b")],  # a tie, since a repeat is no vote
        *[(1, 2, 0.75, "a"), (2, 3, 0, "b")],
    ]
    *ends, likeness, rater = map(np.array, zip(*answers, strict=True))
    pairs, flagged = JudgedPairs(np.column_stack(ends), likeness, rater), np.array([1, 0, 0, 1])
    assert pairs.called(alike=True).mean_gap(flagged).estimate == pytest.approx(0.5)
    assert pairs.called(alike=False).mean_gap(flagged).estimate == 1


def test_intervals_allow_for_people_who_differ_and_questions_that_they_share():
    random, covered = np.random.default_rng(0), 0
    rater = np.arange(12).repeat(20)
    question = np.where(np.arange(240) % 20 < 8, np.arange(240) % 20, 20 + np.arange(240))
    for _ in range(200):
        chance = 0.7 + random.uniform(-0.15, 0.15, 12)[rater]
        hits = random.uniform(size=260)[question] < chance
        _, low, high = mean_by_question(hits * 1.0, question, rater).share_interval()
        covered += low < 0.7 < high
    assert 0.93 < covered / 200 < 0.995
