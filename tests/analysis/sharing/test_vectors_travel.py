import io

import numpy as np
import pytest

from analysis.jobs import embedding
from analysis.jobs.kinds import KINDS
from analysis.sharing.package.importing import import_package
from analysis.sharing.package.rerunning import launch_reruns
from analysis.sharing.package.writing import write_package
from likewise.backups.restoring import restore_backup
from likewise.backups.saving import save_backup
from survey.domain.design.vectors import read_vectors, store_vectors
from survey.models import Vector, VectorSet
from survey.rules.refusal import Refusal
from tests.support.jobs import run_all_jobs
from tests.support.texts import MadeUpNetwork, cv_study, cvs
from tests.support.zips import rewritten

VECTORS = "frozen/cases-1-vectors-1.npy"


@pytest.fixture
def package(owner, run_job, monkeypatch, settings):
    """Afterwards no model can be run, and the usual one is another."""
    monkeypatch.setitem(KINDS, "sums", "tests.support.texts.SUMS")
    monkeypatch.setattr(embedding, "load_network", MadeUpNetwork().load)
    study, file = cv_study(owner, cvs(20)), io.BytesIO()
    for model in ("used", "unused"):
        vectors = {key: np.array([case["years"], 0.1]) for key, case in cvs(20).items()}
        store_vectors(case_set=study.case_set, column="cv", model=model, vectors=vectors)
    job = run_job(study, "sums", embeddings="english,tfidf,used")
    write_package(snapshot=job.snapshot, user=owner, file=file)
    monkeypatch.setattr(embedding, "load_network", None)
    settings.TEXT_MODEL = "another"
    return file.getvalue()


def with_array(package, array):
    np.save(file := io.BytesIO(), array)
    return io.BytesIO(rewritten(package, {VECTORS: file.getvalue()}))


def test_a_package_reruns_without_the_model(package, make_researcher):
    reader = make_researcher("reader")
    rebuilt = import_package(file=io.BytesIO(package), user=reader, slug="again")
    (rerun,) = launch_reruns(rebuilt=rebuilt, user=reader)
    run_all_jobs()
    rerun.job.refresh_from_db()
    assert str(rerun.compare()) == "all 108 values are identical"
    models = rebuilt.study.case_set.vector_sets.values_list("model", "revision")
    assert dict(models).keys() == {"sentence-transformers/all-MiniLM-L6-v2", "used"}
    assert models[0][1] == "a1"


def test_other_vectors_never_join_a_case_set_that_stands(package, owner):
    own = VectorSet.objects.first().case_set
    assert import_package(file=io.BytesIO(package), user=owner, slug="a").study.case_set == own
    changed = import_package(file=with_array(package, np.ones((12, 4))), user=owner, slug="b")
    assert changed.study.case_set != own
    assert read_vectors(changed.study.case_set.vector_sets.first())["c000"].tolist() == [1] * 4
    for faulty in (np.ones((11, 4)), np.full((12, 4), np.nan), np.array(["x"] * 12)):
        with pytest.raises(Refusal, match="does not hold a vector for each case"):
            import_package(file=with_array(package, faulty), user=owner, slug="c")


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
@pytest.mark.postgresql_too
def test_a_backup_keeps_every_bit(owner):
    vectors = dict(zip(cvs(12), np.random.default_rng(0).normal(size=(12, 5)), strict=True))
    case_set, file = cv_study(owner, cvs(12)).case_set, io.BytesIO()
    stored = store_vectors(case_set=case_set, column="cv", model="mine", vectors=vectors)
    save_backup(file=file)
    Vector.objects.all().delete()
    restore_backup(file=file, replace=True)
    restored = read_vectors(stored)
    assert all(np.array_equal(restored[key], one.astype("f4")) for key, one in vectors.items())
