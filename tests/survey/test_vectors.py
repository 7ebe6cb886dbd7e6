"""Vectors that the researcher brings."""

import io

import numpy as np
import pandas as pd
import pytest
from django.urls import reverse

from survey.domain.design.vectors import read_vectors
from survey.domain.imports.vector_imports import import_vectors
from survey.importers.reader import RawFile
from survey.importers.vectors import read_vector_file
from survey.models import CaseSet, Vector
from survey.rules.refusal import Refusal
from tests.support.imports import refusal, run, saved, upload
from tests.support.jobs import run_all_jobs

IDS = ["007", "b", "c"]
ARRAY = np.array([[0.5, -1.25], [2e-5, 3], [4, 1_500.5]], np.float32)
WIDE = pd.DataFrame(ARRAY, pd.Index(IDS, name="id"))
LISTS = pd.DataFrame({"id": IDS, "cv": ["[draft] A", "B", "C"], "embedding": ARRAY.tolist()})


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def read(content):
    content = content if isinstance(content, bytes) else content.encode()
    return read_vector_file(RawFile("vectors", content), IDS)


@pytest.mark.parametrize(
    "content",
    [
        npy(ARRAY),
        npy(np.asfortranarray(ARRAY, dtype=">f8")),
        WIDE.to_csv(),
        WIDE.rename_axis(None).to_csv(),
        WIDE[::-1].reset_index().to_csv(),
        WIDE.to_csv(sep=";", decimal=",").encode("utf-8-sig"),
        LISTS.to_csv(),
        LISTS.assign(embedding=list(ARRAY)).to_csv(index=False),
        LISTS.to_json(orient="records", lines=True),
    ],
    ids=range(9),
)
def test_every_usual_file_gives_the_same_vectors(content):
    vectors = read(content)
    assert np.array([vectors[key] for key in IDS]) == pytest.approx(ARRAY)


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (npy(ARRAY[:2]), "has 2 rows, and there are 3 cases"),
        (npy(ARRAY[:, 0]), "one array of numbers"),
        (npy(np.array([[{}], [{}], [{}]])), "one array of numbers"),
        (npy(ARRAY)[:-4], "one array of numbers"),
        (npy(ARRAY.astype(float) * 1e36), "infinite in the vectors of “c”"),
        (npy(np.ones((3, 8_193))), "1 to 8,192 numbers"),
        ("id,x,y\nb,1,\nc,1,2", "missing or infinite in the vectors of “b”"),
        ("id,x\nb,1\nb,2", "also the id of a row above"),
        ("id,x\nz,1\nb,2", "not the id of a case"),
        ("id,x\nb,1\nc,high", "not a number"),
        ('id,x\nb,"[1, 2]"\nc,"[1]"', "same count of numbers"),
        ('id,x\nb,"[1 2 ... 3]"\nc,"[1]"', "was shortened"),
        ("id\nb\nc", "same count of numbers"),
    ],
    ids=range(13),
)
def test_a_faulty_file_is_refused(content, why):
    with pytest.raises(Refusal, match=why):
        read(content)


@pytest.fixture
def cv_set(owner, tmp_path):
    table = "id,cv,age\n007,A nurse,1\nb,,2\nc,A baker,3\n"
    run("import_cases", "cvs", saved(tmp_path, table), "--type=cv=text", "--role=cv=feature")
    return CaseSet.objects.get()


def test_the_command_stores_them_once_and_never_changes_them(cv_set, tmp_path):
    def command(table, column="CV", model="mine"):
        return "import_vectors", "cvs", column, model, saved(tmp_path, table)

    for _ in range(2):
        assert "2 vectors of 2 numbers for “cv”" in run(*command(WIDE.to_csv()))
    assert "already has other vectors" in refusal(*command((WIDE + 1).to_csv()))
    assert "has none for “c”" in refusal(*command(WIDE[:2].to_csv(), model="other"))
    assert "Choose from “cv”" in refusal(*command(WIDE.to_csv(), column="age"))
    assert "cannot name" in refusal(*command(WIDE.to_csv(), model="tfidf"))
    stored = read_vectors(cv_set.vector_sets.get())
    assert {key: list(one) for key, one in stored.items()} == {
        "007": [0.5, -1.25],
        "c": [4, 1500.5],
    }
    cv_set.delete()
    assert not Vector.objects.exists()


def test_only_its_owner_adds_them_in_the_admin(cv_set, owner_client, client_of, make_researcher):
    url, other = reverse("admin:case-set-vectors", args=[cv_set.public_id]), make_researcher("eve")
    posted = {"column": "cv", "model": "<mine>"}
    assert client_of(other).post(url, posted | {"file": upload(WIDE.to_csv())}).status_code == 404
    with pytest.raises(Refusal, match="Only the researcher who uploaded"):
        import_vectors(case_set=cv_set, file=RawFile("x", npy(ARRAY)), user=other, **posted)
    assert "not a number" in owner_client.post(url, posted | {"file": upload("id,x\nb,y")}).text
    page = owner_client.post(url, posted | {"file": upload(WIDE.to_csv())}, follow=True).text
    assert '<td>&lt;mine&gt; <span class="hint">(imported)' in page


def test_a_worker_reads_a_large_file_for_the_admin(cv_set, owner_client, monkeypatch):
    monkeypatch.setattr("survey.domain.imports.sizes.MOST_BYTES", 0)
    posted = {"column": "cv", "model": "mine", "file": upload(WIDE.to_csv())}
    waiting = owner_client.post(reverse("admin:case-set-vectors", args=[cv_set.public_id]), posted)
    assert not Vector.objects.exists()
    run_all_jobs()
    assert "Stored 2 vectors" in owner_client.get(waiting.url, follow=True).text
