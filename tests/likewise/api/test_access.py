"""Who may call each endpoint. The addresses come from the schema, so none can be forgotten."""

import pytest
from django.test import Client
from drf_spectacular.generators import SchemaGenerator

from survey.api.studies import StudyList
from survey.domain.errands import send_errand
from survey.domain.taking_part.simulation import simulate
from survey.exports.exporting import make_workbook
from tests.support.api import api_client, error_of

STUDY = "/api/v1/studies/{slug}/"
# What they make is the caller's own, so anyone may.
FOR_ANYONE = {"POST /api/v1/studies/", "POST /api/v1/case-sets/"}
OWNERS_LIST = f"GET {STUDY}imports/"
FOR_OWNERS = {
    f"PATCH {STUDY}",
    *(f"POST {STUDY}imports/{rest}" for rest in ("", "{number}/undo/")),
    "POST /api/v1/case-sets/{id}/vectors/",
}
LAUNCHES = {"POST /api/v1/jobs/", "POST /api/v1/jobs/{id}/cancel/"}
WRITES = FOR_ANYONE | FOR_OWNERS | LAUNCHES
FOR_ANALYSTS = {
    *LAUNCHES,
    *(f"GET {STUDY}{name}" for name in ("judgments/", "comparisons/", "package.zip")),
    f"GET {STUDY}exports/{{table}}.{{extension}}",
    "GET /api/v1/snapshots/{id}/answers.json.gz",
}
LISTS = {f"GET /api/v1/{name}/" for name in ("studies", "case-sets", "jobs", "snapshots")}
OWNERS_REQUEST = "GET /api/v1/requests/{id}/"


@pytest.fixture
def call_everything(study, owner, run_job):
    simulate(study=study, count=2)
    job = run_job(study, "summary")
    errand = send_errand(make_workbook, study=study, user=owner, table="judgments")
    things = {"snapshots": job.snapshot, "case-sets": study.case_set, "requests": errand}
    names = {"tables": "accuracy", "charts": "decision-by-rating", "files": "result.json"}
    paths = SchemaGenerator().get_schema(public=True)["paths"]

    def call(client, method, path):
        address = path.format(
            slug="trial",
            table="judgments",
            number=1,
            id=things.get(path.split("/")[3], job).public_id,
            name=next((names[part] for part in names if part in path), ""),
            extension="svg" if "charts" in path else "csv",
        )
        body = '{"study": "trial", "kind": "summary"}' if method == "post" else ""
        return client.generic(method.upper(), address, body, "application/json")

    return lambda client: {
        f"{method.upper()} {path}": call(client, method, path)
        for path in paths
        for method in paths[path]
    }


def refused(responses, status):
    return {name for name, response in responses.items() if response.status_code == status}


def test_without_a_working_token_every_answer_is_401(call_everything, owner_client):
    wrong = [Client(headers={"Authorization": f"Token {token}"}) for token in ("abc", "\xff", "\0")]
    for client in (Client(), owner_client, *wrong):
        for response in call_everything(client).values():
            assert error_of(response)[:2] == (401, "unauthenticated")
            assert response["WWW-Authenticate"] == "Token"


def test_a_superuser_outside_the_study_sees_nothing(call_everything, make_researcher):
    outsider = make_researcher("outsider")
    outsider.is_superuser = True
    outsider.save()
    responses = call_everything(api_client(outsider))
    assert refused(responses, 404) == set(responses) - LISTS - FOR_ANYONE
    assert [responses[name].json()["results"] for name in LISTS] == [[], [], [], []]


def test_roles_and_read_only_tokens(call_everything, study, owner, make_researcher):
    analyst = api_client(make_researcher("analyst", study, "analyst"))
    of_owners = FOR_OWNERS | {OWNERS_LIST}
    for client, forbidden in [
        (api_client(make_researcher("viewer", study, "viewer")), FOR_ANALYSTS | of_owners),
        (api_client(owner, read_only=True), WRITES),
        (analyst, of_owners),
    ]:
        responses = call_everything(client)
        assert refused(responses, 403) == forbidden
        given = refused(responses, 200) | refused(responses, 202)
        assert given - {OWNERS_REQUEST} == set(responses) - forbidden - WRITES - {OWNERS_REQUEST}
        assert (OWNERS_REQUEST in given) == (forbidden == WRITES)
    for table in ("payments", "credit", "recruiter_ids"):
        address = f"/api/v1/studies/trial/exports/{table}.csv"
        assert error_of(analyst.get(address))[:2] == (403, "forbidden")
        assert api_client(owner).get(address).status_code == 200


@pytest.mark.parametrize("address", ["/api/", "/api/v2/studies/", "/api/v1/studies", "/api/a%0Ab"])
def test_unknown_addresses_have_the_same_error_shape(owner, client, address):
    assert error_of(client.get(address))[0] == 401
    for method in ("GET", "POST", "DELETE"):
        assert error_of(api_client(owner).generic(method, address))[:2] == (404, "not_found")


def test_other_errors_have_it_too(owner, monkeypatch, caplog):
    api = api_client(owner)
    assert error_of(api.delete("/api/v1/studies/"))[:2] == (405, "method_not_allowed")
    plain = api.post("/api/v1/jobs/", "a=1", "application/x-www-form-urlencoded")
    assert error_of(plain)[:2] == (415, "unsupported_media_type")
    assert error_of(api.get("/api/v1/jobs/?" + "a&" * 30_000))[:2] == (413, "too_large")
    monkeypatch.setattr(StudyList, "get_queryset", lambda view: {}["secret"])
    status, code, text = error_of(api.get("/api/v1/studies/"))
    assert (status, code) == (500, "server_error")
    assert "secret" in caplog.text
    assert "secret" not in text
