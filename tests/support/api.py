import csv
import io

from django.test import Client

from likewise.accounts.tokens import create_token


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
    assert set(body) == {"code", "messages"}
    return response.status_code, body["code"], " ".join(body["messages"])
