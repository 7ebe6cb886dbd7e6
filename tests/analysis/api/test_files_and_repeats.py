"""A job with a file, reports and packages, and requests that arrive twice."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connections
from django.utils import timezone

from analysis.jobs.files import read_file
from analysis.jobs.uploads import uploads_of
from analysis.models import Job, Snapshot
from survey.domain.fieldwork.erasure import erase_participant
from survey.models import CaseSet, Study
from tests.support.api import api_client, error_of, followed, launch, refusal_of
from tests.support.imports import held_files, upload
from tests.support.jobs import run_all_jobs
from tests.support.participants import take_part
from tests.support.raters import add_rater
from tests.support.zips import unzipped
from work.models import Errand

SCORES = "case,score\n1,0.1\n2,0.7\n3,0.4\n"
REPORT, PACKAGE = (f"/api/v1/studies/trial/{name}" for name in ("report.html", "package.zip"))


@pytest.fixture
def study(make_study):
    study = make_study(cases=40)
    for key in "ab":
        add_rater(study, key, range(1, 41))
    return study


@pytest.fixture
def api(owner, study):
    return api_client(owner)


def audit(api, text=SCORES, **fields):
    form = {"study": "trial", "kind": "audit", "predictions": upload(text), **fields}
    return api.post("/api/v1/jobs/", form)


def test_a_form_gives_a_job_its_file_and_settings(api):
    launched = audit(api, neighbours=3, set=["seed=4"], parameters=json.dumps({"scores": []}))
    job = Job.objects.get(public_id=launched.json()["id"])
    assert launched.status_code == 201
    assert [job.parameters[name] for name in ("neighbours", "seed", "scores")] == [3, 4, []]
    assert read_file(uploads_of(job)["predictions"]).decode() == SCORES


def test_a_refused_job_names_the_parameter(api):
    for reply, field in [
        (audit(api, predictions="/etc/hostname"), "predictions"),
        (launch(api, kind="audit", predictions="/etc/hostname"), "predictions"),
        (audit(api, predictions=[upload(SCORES), upload(SCORES)]), "parameters"),
        (audit(api, group=upload(SCORES)), "group"),
        (audit(api, neighbors=3), "neighbors"),
        (audit(api, set="seed"), "set"),
        (audit(api, parameters="[]"), "parameters"),
    ]:
        assert refusal_of(reply) == ("invalid", field)
    assert not Job.objects.exists()


def test_a_bad_file_of_predictions_has_a_code_and_the_field_that_settles_it(api):
    for reply, expected in [
        (audit(api, SCORES + "absent,1\n"), ("unknown_case", "predictions")),
        (audit(api, SCORES + "1,1\n"), ("repeated_case", "predictions")),
        (audit(api, SCORES + "4,high\n"), ("bad_cell", "predictions")),
        (audit(api, "person,score\n1,0.5\n"), ("unknown_column", "predictions")),
        (audit(api, "case,note\n1,fine\n"), ("no_scores", "predictions")),
        (audit(api, "case,score\n1,0.5\n"), ("too_few_cases", "predictions")),
        (audit(api, prediction_columns="other"), ("unknown_column", "prediction_columns")),
    ]:
        assert refusal_of(reply) == expected

    many = "case,a,b,c,d,e\n" + "".join(f"{case},1,2,3,4,{case}\n" for case in "123")
    doubted = audit(api, many, neighbours=0)
    assert refusal_of(doubted) == ("score_columns", "prediction_columns")
    assert "neighbours: " in error_of(doubted)[2]
    (way,) = doubted.json()["doubts"][0]["ways"]
    assert audit(api, many, **{way["field"]: way["values"]}).status_code == 201


def test_a_repeated_audit_learns_no_second_metric(api):
    first, again, other = (
        audit(api, text).json()["id"] for text in (SCORES, SCORES, SCORES + "4,1")
    )
    assert first == again != other
    assert Job.objects.filter(kind="audit").count() == 2
    assert not Job.objects.filter(state="cancelled")


@pytest.mark.parametrize("many", [10_000, 0])
def test_a_job_serves_again_only_while_it_is_the_answer(api, study, monkeypatch, many):
    monkeypatch.setattr("survey.models.participant.MANY_JUDGMENTS", many)
    seen = {launch(api).json()["id"]}

    def is_new():
        before = len(seen)
        seen.add(launch(api).json()["id"])
        return len(seen) > before

    take_part(study, stop_after=2)
    assert not is_new()
    run_all_jobs()
    assert launch(api, seed=0).json()["id"] in seen
    add_rater(study, "c", range(1, 41))
    assert is_new()
    Job.objects.update(state="failed")
    assert is_new()
    Job.objects.update(state="done", finished_at=timezone.now() - timedelta(minutes=61))
    assert is_new()


def test_a_report_is_made_once_until_it_is_fetched(api, study, owner):
    first, again = api.get(REPORT), api.get(REPORT)
    assert (first.status_code, first["Location"]) == (202, again.json()["url"])
    run_all_jobs()
    report = api.get(REPORT)
    assert (report["Content-Type"], Errand.objects.count()) == ("text/html", 1)
    assert report.getvalue() == api.get(first["Location"]).getvalue()
    assert (third := api.get(REPORT))["Location"] != first["Location"]
    erase_participant(participant=study.participants.first(), user=owner)
    assert error_of(api.get(third["Location"]))[:2] == (400, "no_file")


def test_a_read_only_token_packages_only_what_is_frozen(api, owner):
    reader = api_client(owner, read_only=True)
    for query in ("", "?snapshot=now"):
        assert error_of(reader.get(PACKAGE + query))[:2] == (403, "forbidden")
    assert not Snapshot.objects.exists()
    files = unzipped(followed(api, api.get(PACKAGE)).getvalue())
    named = reader.get(f"{PACKAGE}?snapshot={Snapshot.objects.get()}")
    assert unzipped(followed(reader, named).getvalue()).keys() == files.keys() > {"README.md"}
    answers = upload("participant,case,likelihood\nsome-model,1,2\n")
    api.post("/api/v1/studies/trial/imports/", {"file": answers, "origin": "model"})
    assert (
        "language models" in error_of(reader.get(f"{PACKAGE}?snapshot={Snapshot.objects.get()}"))[2]
    )


def test_a_refused_package_names_the_parameter(api):
    assert refusal_of(api.get(f"{PACKAGE}?job=a&job=b")) == ("unknown_job", "job")
    refused = followed(api, api.get(f"{PACKAGE}?snapshot=zz"))
    assert refusal_of(refused) == ("unknown_snapshot", "snapshot")


def test_an_owners_files_are_withheld_once_they_are_no_owner(api, study):
    asked = [api.get(address)["Location"] for address in (REPORT, PACKAGE)]
    study.memberships.update(role="analyst")
    assert [api.get(address).status_code for address in asked] == [403, 403]


def test_requests_that_arrive_together_make_one_of_each(transactional_db, study, owner):
    clients, together = [api_client(owner) for _ in range(3)], Barrier(3)
    wide = "likelihood_1,likelihood_2\n1,2\n3,4\n"
    requests = [
        lambda api: api.post("/api/v1/case-sets/", {"name": "mine", "file": upload(SCORES)}),
        lambda api: api.post("/api/v1/studies/", {"slug": "new", "template": "conjoint"}),
        lambda api: api.patch("/api/v1/studies/trial/", {"state": "closed"}, "application/json"),
        lambda api: api.post(
            "/api/v1/studies/trial/imports/", {"file": upload(wide), "unnamed": "different"}
        ),
        audit,
        lambda api: api.get(REPORT),
    ]

    def send_all(api):
        statuses = set()
        with closing(connections["default"]):
            for send in requests:
                together.wait(60)
                statuses.add(send(api).status_code)
        return statuses

    with ThreadPoolExecutor(3) as pool:
        assert set().union(*pool.map(send_all, clients)) == {200, 201, 202}
    assert (CaseSet.objects.count(), Study.objects.count()) == (3, 2)
    assert study.activity.filter(text="Closed the study.").count() == 1
    assert (study.imports.count(), study.participants.count(), held_files()) == (1, 4, [])
    assert sorted(Job.objects.values_list("kind", flat=True)) == ["audit", "metrics"]
    assert Errand.objects.filter(kind="report").count() == 1
