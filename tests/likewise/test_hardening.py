import logging

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.urls import reverse

from survey.importers.reader import MAX_BYTES
from tests.support.browser import PASSWORD
from tests.support.installation import Installation
from tests.support.participants import take_part


def log_in(client, password, forwarded):
    form = {"username": "admin", "password": password}
    return client.post(reverse("admin:login"), form, headers={"X-Forwarded-For": forwarded})


def as_logged(records):
    """The text that the product's own handler, which the root logger was given first, writes."""
    return "\n".join(map(logging.getLogger().handlers[0].format, records))


@pytest.mark.slow
def test_the_deployment_checks_pass_behind_a_proxy(tmp_path):
    site = Installation(
        tmp_path, LIKEWISE_URL="https://a.example.org", DJANGO_ALLOW_ASYNC_UNSAFE=""
    )
    assert "no issues" in site.run("check", "--deploy", "--fail-level", "WARNING").stdout


def test_an_address_without_its_scheme_is_refused(tmp_path):
    refused = Installation(tmp_path, LIKEWISE_URL="study.example.org").run("setup", check=False)
    assert refused.stderr.startswith("LIKEWISE_URL must be an address")


def test_wrong_passwords_lock_out_one_address_behind_the_proxy(client, owner, settings):
    settings.TRUSTED_PROXIES = 1
    for attempt in range(settings.AXES_FAILURE_LIMIT):
        log_in(client, "wrong", f"10.0.0.{attempt}, 192.0.2.1")
    locked_out = log_in(client, PASSWORD, "192.0.2.1")
    assert locked_out.status_code == 429
    assert "for 15 minutes" in locked_out.text
    assert log_in(client, PASSWORD, "192.0.2.2").status_code == 302


def test_without_a_proxy_the_forwarded_address_is_ignored(client, owner, settings):
    for attempt in range(settings.AXES_FAILURE_LIMIT):
        log_in(client, "wrong", f"192.0.2.{attempt}")
    assert log_in(client, PASSWORD, "192.0.2.99").status_code == 429


def test_only_researchers_may_send_a_large_body(client, owner_client):
    def upload(client):
        return client.post(
            reverse("admin:index"), {"file": SimpleUploadedFile("a", b"0" * 6_000_000)}
        )

    assert upload(client).status_code == 413
    assert upload(owner_client).status_code == 200


def test_a_file_past_the_limit_is_refused_unread(owner_client):
    refused = owner_client.post(reverse("admin:index"), CONTENT_LENGTH=str(2 * MAX_BYTES))
    assert refused.status_code == 413
    assert "up to 250 MB" in refused.text


def test_a_participants_pages_keep_the_guards_of_the_others(client, study):
    path = take_part(study, stop_after=1).resume_path
    usual = client.get(reverse("admin:login")).headers
    guards = ("Content-Security-Policy", "X-Frame-Options", "X-Content-Type-Options")
    assert client.get(path, headers={"Host": "elsewhere.example"}).status_code == 400
    assert client.post(path, {"file": SimpleUploadedFile("a", b"0" * 6_000_000)}).status_code == 413

    shown = client.get(path)
    study.participants.update(pages_done=999)
    client.raise_request_exception = False
    for response in (shown, client.get(path), client.get("/s/trial/")):
        assert [response[name] for name in guards] == [usual[name] for name in guards]


def test_a_failing_request_logs_no_resume_link(client, study, caplog):
    participant = take_part(study, stop_after=1)
    study.participants.update(pages_done=999)
    client.raise_request_exception = False
    assert client.get(participant.resume_path).status_code == 500
    assert participant.token in caplog.text
    assert "/s/trial/[hidden]/" in as_logged(caplog.records)
    assert participant.token not in as_logged(caplog.records)


@pytest.mark.parametrize(
    "message",
    [
        "GET /s/bail/?PROLIFIC_PID={}&STUDY_ID=1",
        "GET /s/bail?PROLIFIC_PID={}",
        "Not found: /s/bail/{}/withdraw/",
        "Authorization: Token {}",
        "duplicate key\nDETAIL:  Key (study_id, recruiter_id)=(1, {}) already exists.",
        "Cannot connect to redis://:{}@redis:6379/0",
    ],
)
def test_secrets_are_hidden_in_tracebacks_too(message, caplog):
    secret = "5f3a9c0e7b1d2468ace01357"
    logging.error("Failed", exc_info=ValueError(message.format(secret)))
    assert "[hidden]" in as_logged(caplog.records)
    assert secret not in as_logged(caplog.records)


def test_health_depends_on_the_database(client, db):
    def down(*query):
        raise OperationalError

    assert client.get("/healthz").text == "ok\n"
    with connection.execute_wrapper(down):
        assert client.get("/healthz").status_code == 503
