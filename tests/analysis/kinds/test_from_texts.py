"""The analyses, on cases that are texts or pictures."""

import numpy as np
import pandas as pd
import pytest
from django.urls import reverse

from analysis.dashboards.showing import dashboard_of
from analysis.jobs.launching import launch_job
from analysis.jobs.results import Result
from analysis.jobs.work import Work
from analysis.kinds.comparisons import fitting
from analysis.kinds.shared.asked import asked_of
from analysis.kinds.shared.files import metric_content
from analysis.kinds.shared.model_scores import model_scores
from analysis.kinds.shared.panel import Panel
from analysis.kinds.training.problem import prepare
from analysis.metric_learning import Metric
from analysis.metric_learning.features import Feature
from analysis.trained import TrainedModel
from benchmarks.referee.people import on_scale, panel
from benchmarks.referee.studies import researcher, store_study
from survey.domain.design.vectors import store_vectors
from survey.rules.columns import Column
from tests.support.compared import PlantedRaters, comparing_study
from tests.support.dashboards import open_dashboard
from tests.support.pictures import import_pictures, swatches
from tests.support.texts import COLD, WARM, reviews

REVIEW = Column(name="review", type="text", label="Review")
TFIDF = {"embeddings": "tfidf"}
QUICK = {**TFIDF, "repeats": 2, "bootstraps": 20}


@pytest.fixture
def owner(db):
    (user := researcher()).is_staff = True
    user.save()
    return user


def by(rows, key="learner"):
    return {row[key]: row for row in rows}


def done(job):
    assert job.state == "done", job.note
    return Result(job)


def in_threes(count):
    """Meaningless texts, each shared by three cases and with a quirk of its own."""
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(list("abcdefghij"), 12)) for _ in range(count)]
    return pd.DataFrame({"review": texts * 3, "quirk": np.tile(random.normal(size=count), 3)})


def rated(cases, columns, felt, judged=120):
    random = np.random.default_rng(0)
    seen = panel(random, cases[:judged], 12, 30)
    ratings = on_scale(3 + felt(seen) + random.normal(0, 0.6, len(seen)))
    return store_study(cases[[one.name for one in columns]], columns, seen.assign(rating=ratings))


@pytest.mark.slow
def test_ratings_of_texts_give_a_metric_that_reaches_new_ones(run_job, owner_client):
    cases = reviews(120)
    cases["review"] += " <b>"
    job = run_job(rated(cases, [REVIEW], lambda seen: seen["warmth"]), "metrics", **QUICK)
    result = done(job)

    losses, unseen = by(result.tables["losses"]), by(result.tables["unseen"])
    assert losses["rater_model"]["symmetric"] < 0.3 < losses["pretrained"]["symmetric"]
    assert 0.8 < unseen["pooled"]["correlation"] < unseen["ceiling"]["correlation"] + 0.03
    words = pd.DataFrame(result.tables["axis_words"]).groupby("end")["word"].agg(set)
    assert words.to_dict() == {"low": {*COLD}, "high": {*WARM}}
    ends = {(row["end"], cases["warmth"][int(row["case"])]) for row in result.tables["axis_ends"]}
    assert ends == {("low", -1), ("high", 1)}

    new = pd.DataFrame({"review": ["A lovely park", "A superb zoo", "An awful park"]})
    for whose in (None, "p0"):
        ((_, warm, cold),) = Metric.from_json(metric_content(result, whose)).distances(new[:1], new)
        assert warm < cold / 2
    page = open_dashboard(owner_client, job)
    assert "The ratings can be predicted from “Review”" in page
    assert "Rated higher" in page
    assert "&lt;b&gt;" in page
    assert " <b>" not in page
    explorer = reverse("admin:job-page", args=[job.study.slug, job.public_id, "explorer"])
    assert "Nearest by Euclidean" in owner_client.get(explorer).text


def test_a_text_that_nobody_heeds_is_one_column_and_is_not_named(run_job):
    cases = reviews(120).assign(stars=np.arange(120) % 5, price=np.arange(120) % 7)
    cases.loc[:5, "review"] = None
    columns = [REVIEW, *(Column(name=name, type="number") for name in ("stars", "price"))]
    result = done(run_job(rated(cases, columns, lambda s: s["stars"] / 2 - 1), "metrics", **QUICK))

    importance = by(result.tables["importance"], "column")
    assert {name: row["clear"] for name, row in importance.items()} == {
        "stars": True,
        "review": False,
        "price": False,
    }
    assert importance["review"]["share"] < 0.02
    assert "Review" not in dashboard_of(result).finding
    assert result.tables["axis_ends"] == []


def test_random_ratings_of_texts_give_no_metric(run_job):
    result = done(run_job(rated(reviews(120), [REVIEW], lambda seen: 0), "metrics", **QUICK))
    assert dashboard_of(result).finding.startswith("No metric could be learned")


@pytest.mark.slow
def test_triplets_of_pictures_are_tested_on_pictures_that_no_fit_saw(
    owner, run_job, owner_client, monkeypatch
):
    monkeypatch.setattr("analysis.kinds.comparisons.kind.CURVE", (0.5, 1))
    case_set, _ = import_pictures(owner, swatches(48))
    (column,), study = case_set.columns, comparing_study(owner, case_set)
    vectors = np.random.default_rng(0).normal(size=(48, 6))
    truth = PlantedRaters(study, points=4 * vectors[:, :1])
    truth.add(**{key: truth.answers(150) for key in "abcde"})
    by_case = dict(zip(truth.keys, vectors, strict=True))
    store_vectors(case_set=case_set, column=column.name, model="mine", vectors=by_case)
    job = run_job(study, "comparisons", bootstraps=0)
    result = done(job)

    accuracy = by(result.tables["accuracy"])
    assert accuracy["metric"]["unseen_low"] > accuracy["pretrained"]["unseen"] > 0.5
    assert accuracy["embedding"]["unseen"] is None
    assert "about cases that it never saw" in dashboard_of(result).finding
    ends = pd.DataFrame(result.tables["axis_ends"]).query("axis == 1")
    heeded = ends["case"].map(lambda key: by_case[key][0])
    assert abs(heeded.corr(ends["place"])) > 0.95
    assert result.tables["axis_words"] == []
    assert open_dashboard(owner_client, job).count('<img class="picture"') >= len(ends) == 8

    work = Work(job)
    seen = ~fitting.held_out_cases(work, 0)
    X = fitting.fit_metric(work, slice(None), case_fold=0).X
    covariance = np.cov(X[seen].T, bias=True)
    assert covariance == pytest.approx(np.diag(covariance.diagonal()), abs=1e-5)


@pytest.mark.slow
def test_a_metric_that_only_memorises_cases_is_at_chance_on_unseen_ones(
    owner, run_job, monkeypatch
):
    monkeypatch.setattr("analysis.kinds.comparisons.kind.CURVE", (0.5, 1))
    random, cases = np.random.default_rng(0), reviews(32)[["review"]]
    study = store_study(cases, [REVIEW], questions=[], comparisons={"triplets": 10})
    truth = PlantedRaters(study, points=4 * random.normal(size=(32, 1)))
    truth.add(one=truth.answers(1500))
    vectors = dict(zip(truth.keys, random.normal(size=(32, 40)), strict=True))
    store_vectors(case_set=study.case_set, column="review", model="noise", vectors=vectors)

    metric = by(done(run_job(study, "comparisons", bootstraps=0)).tables["accuracy"])["metric"]
    assert metric["low"] > 0.7
    assert metric["unseen_low"] < 0.5 < metric["unseen_high"] < metric["low"]


@pytest.mark.slow
def test_a_score_on_texts_is_audited_and_retrained(run_job, owner_client):
    cases, random = reviews(400), np.random.default_rng(1)
    cases["group"] = np.where(is_north := random.random(400) < 0.5, "North", "South")
    cases.loc[is_north, "review"] += " Aye."
    cases["fair"] = cases["warmth"] + random.normal(0, 0.5, 400)
    cases["unfair"] = cases["fair"] - is_north
    cases["returned"] = (cases["warmth"] + random.normal(size=400) > 0).astype(int)
    columns = [
        REVIEW,
        Column(name="group", type="category", role="detail", protected=True),
        *(Column(name=name, type="number", role="score") for name in ("fair", "unfair")),
        Column(name="returned", type="number", role="outcome"),
    ]
    study = rated(cases, columns, lambda seen: seen["warmth"])
    metric = run_job(study, "metrics", **QUICK).public_id
    settings = {"embeddings": "tfidf", "repeats": 2, "methods": "penalty,smoothed"}
    trained = run_job(study, "frontier", metric=metric, **settings)

    assert by(done(trained).tables["frontier"], "point")["uniform"]["auc"] > 0.75
    new = pd.DataFrame({"review": ["A lovely soup", "An awful soup"]})
    for file in ("model-uniform.json", "model-smoothed.json"):
        warm, cold = TrainedModel.from_json(Result(trained).file(file)).output(new)
        assert warm > 0.5 > cold
    audit = run_job(study, "audit", metric=metric, model=trained.public_id)
    gaps = by(done(audit).tables["matched_gaps"], "scorer")
    assert [gaps[name]["clear"] for name in ("fair", "unfair")] == [False, True]
    assert "Aye." in open_dashboard(owner_client, audit)


def test_a_text_that_several_cases_share_is_not_tested_after_training_on_it(run_job):
    """Each text has a rating of its own, which nothing in another text foretells."""
    study = rated(in_threes(40), [REVIEW], lambda seen: seen["quirk"])
    result = done(run_job(study, "metrics", **QUICK))
    assert by(result.tables["unseen"])["pooled"]["correlation"] < 0.4
    assert dashboard_of(result).finding.startswith("No metric could be learned")


def test_a_column_that_differs_between_twins_is_not_credited_with_each_ones_quirk():
    random, twins = np.random.default_rng(0), np.arange(60) // 2
    case, X = np.tile(np.arange(60), 8), (np.arange(60) % 2)[:, None].astype(float)

    def is_clear(effect):
        ratings = (effect * X[:, 0] + random.normal(size=60))[case] + random.normal(0, 0.3, 480)
        rated = Panel(pd.DataFrame(X), [*"abcdefgh"], np.arange(480) // 60, case, ratings, twins)
        fitted = rated.fit_metric(X, features=[Feature(column="sex", value="number")], quick=True)
        return fitted.evidence_.clear == ["sex"]

    assert sum(is_clear(0) for _ in range(12)) <= 2
    assert is_clear(1.5)


def test_twins_are_held_out_of_comparisons_together(owner):
    cases = in_threes(20)
    study = store_study(cases[["review"]], [REVIEW], questions=[], comparisons={"triplets": 10})
    truth = PlantedRaters(study, points=cases[["quirk"]].to_numpy())
    truth.add(one=truth.answers(400))
    work = Work(launch_job(study=study, kind="comparisons", user=owner, parameters=TFIDF))
    texts = asked_of(work).cases["review"]
    for fold in range(3):
        is_out = fitting.held_out_cases(work, fold)
        assert is_out.any()
        assert not texts[is_out].isin(texts[~is_out]).any()


@pytest.mark.slow
def test_a_model_is_never_tested_or_asked_about_a_twin_of_a_training_case(run_job):
    cases = in_threes(120).assign(stars=np.arange(360) % 7)
    cases["returned"] = (cases["quirk"] > 0).astype(int)
    stars, returned = (Column(name=name, type="number") for name in ("stars", "returned"))
    columns = [REVIEW, stars, returned.changed(role="outcome")]
    study = rated(cases, columns, lambda seen: seen["stars"] / 2 - 1.5, judged=30)
    metric = run_job(study, "metrics", features="stars", repeats=2, bootstraps=0).public_id
    job = run_job(study, "frontier", metric=metric, methods="smoothed", repeats=1, **TFIDF)
    problem = prepare(Work(job), 0)
    train, validation, test = (
        {*problem.cases["review"].iloc[split.side["row"]]}
        for split in (problem.train, problem.validation, problem.test)
    )
    assert len(train | validation | test) == len(train) + len(validation) + len(test)

    advice = model_scores(user=job.created_by, case_set=study.case_set, model=job.public_id)
    assert np.corrcoef([advice[str(key)] for key in cases.index], cases["returned"])[0, 1] < 0.4

    audit = done(run_job(study, "audit", metric=metric, model=job.public_id))
    assert {row["cases"] for row in audit.tables["accuracy"]} == {3 * len(test)}
