import sys

import numpy as np
import pytest

from analysis.dashboards.showing import dashboard_of
from analysis.embedding.pretrained import load_network
from analysis.jobs import embedding
from analysis.jobs.ending import cancel_job
from analysis.jobs.kinds import KINDS
from analysis.jobs.launching import launch_job
from analysis.jobs.results import Result
from analysis.jobs.running import run_unit
from analysis.jobs.work import Work
from analysis.models import Job, Unit
from survey.domain.design.vectors import store_vectors
from survey.models import Vector, VectorSet
from survey.rules.refusal import Refusal
from tests.support.jobs import run_all_jobs
from tests.support.texts import MadeUpNetwork, cv_study, cvs

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@pytest.fixture(autouse=True)
def sums_kind(monkeypatch):
    monkeypatch.setitem(KINDS, "sums", "tests.support.texts.SUMS")
    monkeypatch.setattr(embedding, "MOST_CASES_IN_A_STEP", 5)


@pytest.fixture
def network(monkeypatch):
    monkeypatch.setattr(embedding, "load_network", (network := MadeUpNetwork()).load)
    return network


@pytest.fixture
def study(owner):
    return cv_study(owner, cvs(30))


@pytest.fixture
def launch(study, owner):
    return lambda **given: launch_job(study=study, kind="sums", user=owner, parameters=given)


def sums(job, model):
    assert job.state == Job.State.DONE, job.note
    return {row["case"]: row["sum"] for row in Result(job).tables["sums"] if row["model"] == model}


def test_a_job_embeds_its_judged_cases_once_and_stores_the_model(owner, network, run_job):
    cases = cvs(30)
    cases["c003"]["cv"] = None
    study = cv_study(owner, cases)
    job = run_job(study, "sums")

    assert job.parameters["embeddings"] == [f"cv:{ENGLISH}", "cv:tfidf"]
    texts = {key: case["cv"] for key, case in [*cases.items()][:12] if case["cv"]}
    expected = {key: network.vector(text).sum() for key, text in texts.items()} | {"c003": 0}
    assert sums(job, ENGLISH) == pytest.approx(expected)
    assert [key for key, total in sums(job, "TF-IDF").items() if not total] == ["c003"]
    stored = VectorSet.objects.get()
    assert (stored.model, stored.revision, stored.dimensions) == (ENGLISH, "a1", 4)
    assert sums(run_job(study, "sums"), ENGLISH) == sums(job, ENGLISH)
    assert network.embedded == list(texts.values())


def test_it_shows_progress_and_resumes_at_the_same_revision(network, launch, owner, lapse):
    job = launch()
    first, second, _ = job.units.filter(function=embedding.EMBED).order_by("pk")
    run_unit(first.pk)
    run_unit(second.pk)
    job.refresh_from_db()
    assert job.note == f"Embedding “CV” with {ENGLISH}: 5 of 12 cases done."
    assert job.progress() == 0.5

    # The second's worker died after storing its vectors, and the model has moved on since.
    Unit.objects.filter(pk=second.pk).update(state=Unit.State.RUNNING)
    lapse()
    network.latest = "b2"
    run_all_jobs()
    job.refresh_from_db()
    assert len(sums(job, ENGLISH)) == len(network.embedded) == 12
    assert set(network.loaded) == {(ENGLISH, "a1")}


def test_a_cancelled_job_leaves_its_vectors_to_the_next(network, launch, owner):
    job = launch()
    run_unit(job.units.earliest("pk").pk)
    cancel_job(job=job, user=owner)
    steps = launch().units.filter(function=embedding.EMBED)
    assert [len(step.arguments["keys"]) for step in steps.order_by("pk")] == [5, 2]


def test_a_job_that_builds_on_a_metric_gets_its_vectors_for_all_cases(study, network, run_job):
    learned = run_job(study, "sums")
    assert Work(learned).cases[f"cv:{ENGLISH}"].notna().sum() == 12
    audit = Job(study=study, case_set=study.case_set, parameters={"metric": learned.public_id})
    steps = embedding.embedding_stage(audit, None)
    assert [key for step in steps for key in step.arguments["keys"]] == [*cvs(30)][12:]


def test_without_the_extra_it_says_how_to_get_it_and_swaps_in_nothing(study, run_job, monkeypatch):
    load_network.cache_clear()
    monkeypatch.delitem(sys.modules, "analysis.embedding.networks", raising=False)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    monkeypatch.setitem(sys.modules, "torch", None)
    job = run_job(study, "sums")
    assert job.state == Job.State.FAILED
    assert all(words in job.note for words in (ENGLISH, "make embeddings", "embeddings=tfidf"))
    assert not VectorSet.objects.exists()
    monkeypatch.delitem(sys.modules, "torch")
    assert len(sums(run_job(study, "sums", embeddings="tfidf"), "TF-IDF")) == 12


def test_only_the_operators_models_are_run(study, network, run_job, settings):
    made = {"column": "cv", "kind": "text", "revision": "c3", "vectors": {"c000": np.ones(4)}}
    store_vectors(case_set=study.case_set, model="someone/else", **made)
    assert "not set up to run it" in run_job(study, "sums", embeddings="someone/else").note
    assert not network.loaded
    settings.TEXT_MODEL = "someone/else"
    assert len(sums(run_job(study, "sums"), "someone/else")) == 12
    assert set(network.loaded) == {("someone/else", "c3")}


def test_choosing_embeddings(study, launch):
    def chosen(**given):
        return launch(**given).parameters["embeddings"]

    assert chosen(embeddings="tfidf,multilingual") == [f"cv:{MULTILINGUAL}", "cv:tfidf"]
    assert chosen(embeddings=["cv:english"]) == [f"cv:{ENGLISH}"]
    assert chosen(features="years") == []
    with pytest.raises(Refusal, match=f"“word2vec” is not one of: cv:{ENGLISH}"):
        chosen(embeddings="word2vec")
    vectors = dict.fromkeys(cvs(30), np.ones(3))
    store_vectors(case_set=study.case_set, column="cv", model="my: own", vectors=vectors)
    assert chosen() == ["cv:my: own"]
    job = launch(embeddings="my: own,tfidf")
    assert [one.name for one in Work(job).embeddings["cv"]] == ["my: own", "TF-IDF"]


@pytest.mark.parametrize(
    "text",
    [
        "Die Bewerberin hat {} Jahre in der Pflege gearbeitet, und ist sehr zuverlässig.",
        "Pelamar ini telah bekerja selama {} tahun sebagai perawat.",
        "申请人做了{}年的护士。",
    ],
)
def test_other_languages_get_the_model_for_them(owner, text):
    study = cv_study(owner, {f"c{n}": {"cv": text.format(n), "years": n} for n in range(12)})
    job = launch_job(study=study, kind="sums", user=owner)
    assert job.parameters["embeddings"] == [f"cv:{MULTILINGUAL}", "cv:tfidf"]


@pytest.mark.parametrize("role", ["feature", "detail"])
@pytest.mark.parametrize("kind", ["effects", "planning", "sensitivity", "moew"])
def test_no_kind_takes_prose_for_categories(owner, kind, role):
    study = cv_study(owner, cvs(12), role=role)
    with pytest.raises(Refusal, match="cannot use texts or pictures, so it leaves out “CV”"):
        launch_job(study=study, kind=kind, user=owner, parameters={"features": "cv,years"})


def test_a_kind_that_leaves_a_text_out_says_so(study, run_job):
    job = run_job(study, "effects")
    assert job.parameters["features"] == ["years"]
    assert any("leaves out “CV”" in line for line in dashboard_of(Result(job)).cautions)


def test_a_detail_is_embedded_when_asked_for_unless_it_is_a_label(owner):
    def chosen(study, **given):
        parameters = launch_job(study=study, kind="sums", user=owner, parameters=given).parameters
        return parameters["features"], len(parameters["embeddings"])

    prose = cv_study(owner, cvs(12), role="detail")
    assert chosen(prose) == (["years"], 0)
    assert chosen(prose, features="cv") == (["cv"], 2)
    labels = {f"c{n}": {"cv": f"Trade {n % 3}", "years": n} for n in range(12)}
    assert chosen(cv_study(owner, labels, role="detail", slug="b"), features="cv") == (["cv"], 0)
    assert chosen(cv_study(owner, labels, slug="c"), features="cv") == (["cv"], 2)


def test_a_sample_is_embedded_a_step_at_a_time(study, network):
    asked = study.case_set, study.case_set.columns[:1], ["c020", *[*cvs(7)]]
    with pytest.raises(Refusal, match="3 are left"):
        embedding.sample_with_vectors(*asked)
    cases, embeddings = embedding.sample_with_vectors(*asked)
    vectors = embeddings["cv"][0].vectors(cases)
    assert vectors.tolist() == [network.vector(text).tolist() for text in cases["cv"]]
    assert Vector.objects.count() == 8
