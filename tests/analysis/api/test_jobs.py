import gzip
import hashlib

import pytest

from analysis.jobs.results import Result
from analysis.metric_learning import Metric
from analysis.models import Job
from survey.domain.fieldwork.erasure import erase_participant
from survey.domain.taking_part.simulation import simulate
from tests.support.api import api_client, csv_rows, error_of, launch
from tests.support.jobs import run_all_jobs


@pytest.fixture
def api(owner, study):
    simulate(study=study, count=3)
    return api_client(owner)


@pytest.mark.slow
@pytest.mark.postgresql_too
def test_launch_then_read_the_result(api):
    launched = launch(api, seed=7)
    queued = launched.json()
    assert (launched.status_code, queued["state"]) == (201, "queued")
    assert "tables" not in queued
    table = f"{launched['Location']}tables/accuracy"
    assert "“queued”" in error_of(api.get(f"{table}.csv"))[2]

    run_all_jobs()
    done = api.get(launched["Location"]).json()
    assert (done["state"], done["progress"], done["simulated"]) == ("done", 1, True)
    assert done["parameters"]["seed"] == 7
    assert done["tables"] == Result(Job.objects.get()).tables
    assert len(csv_rows(api.get(f"{table}.csv").getvalue())) == len(done["tables"]["accuracy"])
    assert b"\\toprule" in api.get(f"{table}.tex").getvalue()
    chart = next(iter(done["charts"].values()))
    assert b"<svg" in api.get(chart).getvalue()
    assert api.get(chart.replace(".svg", ".pdf")).getvalue().startswith(b"%PDF")
    for absent in ("tables/absent.csv", "charts/absent.svg", "files/absent"):
        assert error_of(api.get(launched["Location"] + absent))[:2] == (404, "not_found")


def test_a_learned_metric_can_be_fetched(make_study, api):
    simulate(study=make_study("larger", cases=40), count=2)
    launched = launch(api, "larger", "metrics", learners=["euclidean", "ordinal"], repeats=1)
    run_all_jobs()
    files, result = api.get(launched["Location"]).json()["files"], Result(Job.objects.get())
    assert all(api.get(files[name]).getvalue() == result.file(name) for name in result.file_names)
    # A personal metric's file is made when it is asked for.
    (name,) = {"metric-participant-sim-001.json"} - set(result.file_names)
    own = Metric.from_json(api.get(files[name]).getvalue())
    assert own.description.startswith("The metric of participant sim-001")
    assert "simulated" in own.description


def test_cancel_and_filter(api):
    first, second = (launch(api, seed=seed).json()["id"] for seed in range(2))
    assert api.post(f"/api/v1/jobs/{first}/cancel/").json()["state"] == "cancelled"
    again = error_of(api.post(f"/api/v1/jobs/{first}/cancel/"))
    assert again == (400, "invalid", "This job has already ended.")

    def ids(query):
        return [job["id"] for job in api.get(f"/api/v1/jobs/?{query}").json()["results"]]

    assert ids("study=trial&kind=summary") == [first, second]
    assert ids("state=queued") == [second]
    assert ids("study=other") == ids("kind=metrics") == []


def test_snapshot_matches_its_digest_until_it_is_withdrawn(api, study, owner):
    address = f"/api/v1/snapshots/{launch(api).json()['snapshot']}/"
    snapshot = api.get(address).json()
    assert api.get("/api/v1/snapshots/?study=trial").json()["results"] == [snapshot]
    content = gzip.decompress(api.get(f"{address}answers.json.gz").getvalue())
    assert hashlib.sha256(content).hexdigest() == snapshot["digest"]
    assert snapshot["judgment_count"] == 18
    erase_participant(participant=study.participants.first(), user=owner)
    assert api.get(address).json()["withdrawn_at"]
    assert "erased" in error_of(api.get(f"{address}answers.json.gz"))[2]


def with_parameters(text):
    return f'{{"study": "trial", "kind": "summary", "parameters": {text}}}'


def test_bad_requests_launch_nothing(api):
    for body, message in {
        "{": "JSON parse error",
        "[]": "Expected a dictionary",
        "[" * 100_000: "nested too deeply",
        '{"study": "trial"}': "kind: This field is required.",
        '{"study": "trial", "kind": "other"}': "Choose from summary",
        '{"study": "trial", "kind": "summary", "seed": 1}': "go inside “parameters”",
        with_parameters('{"seed": -1}'): "seed: Ensure this value",
        with_parameters('{"seed": 1e999}'): "seed: Enter a whole number",
        with_parameters('{"seed": {}}'): "parameters: seed: Use text",
        with_parameters(r'{"group": "\u0000"}'): "Null characters",
        with_parameters(r'{"\ud800": 1}'): "There is no parameter",
    }.items():
        status, _, text = error_of(api.post("/api/v1/jobs/", body, "application/json"))
        assert status == 400
        assert message in text
    assert not Job.objects.exists()
