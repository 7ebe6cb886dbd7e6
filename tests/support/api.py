import csv
import io

from django.test import Client

from likewise.accounts.tokens import create_token
from tests.support.jobs import run_all_jobs


def api_client(user, **options):
    token = create_token(user=user, name="tests", **options)
    return Client(headers={"Authorization": f"Token {token}"})


def launch(client, study="trial", kind="summary", **parameters):
    body = {"study": study, "kind": kind, "parameters": parameters}
    return client.post("/api/v1/jobs/", body, content_type="application/json")


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode(), newline="")))


def error_of(response):
    """The status, the code and the text of an error, which must have the API's one shape."""
    body = response.json()
    assert set(body) - {"field", "doubts"} == {"code", "messages"}
    return response.status_code, body["code"], " ".join(body["messages"])


def refusal_of(response):
    """Its code, and the field that would settle it."""
    assert error_of(response)[0] == 400
    return response.json()["code"], response.json()["field"]


def followed(client, response):
    """What a request comes to, once the workers have done any work that it started."""
    if response.status_code != 202:
        return response
    run_all_jobs()
    return client.get(response["Location"])
