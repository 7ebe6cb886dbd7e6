"""The Models tab, the page of servers, and the command."""

import re

import pytest
from django.urls import reverse

from survey.domain.asking import sending
from survey.domain.asking.servers import save_server
from survey.models import Judgment, ModelRun, ModelServer
from tests.support.chat import ask, completion, follows_position
from tests.support.design import address, revise, submit
from tests.support.imports import refusal, run
from tests.support.templates import exported
from work.leases import claim

KEY = "sk-made-up-key-for-the-stand-in"
SERVERS = "/admin/model-servers/"


@pytest.fixture
def manager(make_researcher):
    manager = make_researcher("manager")
    manager.is_superuser = True
    manager.save()
    return manager


@pytest.fixture
def shared(server, manager):
    server.key = KEY
    save_server(name="Lab", url=f"{server.url}/", key=KEY, is_shared=True, user=manager)
    return server


def work(**options):
    sending.carry_out(claim(ModelRun.objects.all(), ModelRun.objects.get().pk), **options)


def agreement(page):
    """What the button that sends would post."""
    form = re.search(r'<form method="post">.*?name="agree" value="(\w+)"', page.text, re.S)
    return dict(re.findall(r'name="(\w+)" value="([^"]*)"', form[0]))


def test_only_a_superuser_sets_a_server_and_nobody_sees_its_key(
    manager, client_of, owner_client, study, settings
):
    fields = {"name": "Lab", "url": "https://models.example/v1", "key": KEY}
    owner_client.post(SERVERS, fields)
    assert not ModelServer.objects.exists()

    client = client_of(manager)
    refused = client.post(SERVERS, fields | {"url": "https://me:secret@models.example/v1"})
    assert "with no key or password in it" in refused.text
    saved = client.post(SERVERS, fields, follow=True)

    assert "https://models.example/v1" in saved.text
    assert KEY not in f"{refused.text}{saved.text}{list(ModelServer.objects.values())}"
    settings.MODEL_URL = "https://other.example/v1"
    for name in ("Lab", ""):
        asked = owner_client.post(address("model-ask", study), {"server": name, "model": "m"})
        assert "There is no server to ask" in asked.text

    client.post(SERVERS, fields | {"url": "https://elsewhere.example/v1", "key": ""})
    assert ModelServer.objects.get().sealed == ""


def test_an_owner_reads_what_would_be_sent_and_agrees_to_just_that(owner_client, study, shared):
    url = address("model-ask", study)
    review = submit(owner_client, url, {"model": "stand-in"})

    assert "This sends 24 requests, of about" in review.text
    assert f"go to {shared.url}, on this machine" in review.text
    assert "This defendant is a" in review.text
    owner_client.post(url, agreement(review) | {"cases": "all"})
    assert not shared.requests
    assert not ModelRun.objects.exists()

    page = owner_client.post(url, agreement(review), follow=True)
    assert "Waiting to start" in page.text
    work()

    assert len(shared.requests) == 24
    page = owner_client.get(page.request["PATH_INFO"]).text
    assert "gave 24 valid answers" in page
    assert "Compare it with people" in page
    assert "stand-in" in owner_client.get(address("models", study)).text


def test_a_run_is_cancelled_resumed_and_removed(owner_client, study, shared):
    url = address("model-ask", study)
    owner_client.post(url, agreement(submit(owner_client, url, {"model": "m", "draws": 2})))
    run_id = ModelRun.objects.get().public_id

    stopped = owner_client.post(address("model-cancel", study, run_id), follow=True)
    assert "It was cancelled." in stopped.text
    owner_client.post(url, agreement(submit(owner_client, f"{url}?like={run_id}")))
    work()
    assert (ModelRun.objects.get().state, len(shared.requests)) == ("done", 30)

    owner_client.post(address("model-remove", study, run_id))
    assert not ModelRun.objects.exists()
    assert not study.participants.exists()


@pytest.mark.parametrize("change", ["moved", "unshared", "no owner"])
@pytest.mark.parametrize("sent", [0, 1])
def test_a_run_stops_when_what_was_agreed_to_no_longer_holds(
    change, sent, owner_client, study, shared, monkeypatch
):
    def withdraw(*progress):
        if change == "no owner":
            study.memberships.update(role="analyst")
        elif change == "moved":
            ModelServer.objects.update(url=f"{shared.url}/other")
        else:
            ModelServer.objects.update(is_shared=False)

    monkeypatch.setattr(sending, "CHECK_EVERY", 0)
    url = address("model-ask", study)
    owner_client.post(url, agreement(submit(owner_client, url, {"model": "m", "at_once": 1})))
    if not sent:
        withdraw()

    work(on_progress=withdraw)

    assert ModelRun.objects.get().state == "failed"
    assert len(shared.requests) == Judgment.objects.count() == sent


def test_a_reply_stays_text_in_a_spreadsheet(make_study, server, owner):
    study, server.rater = make_study(cases=1), lambda request: "=1+1"
    ask(study, server)
    assert [row["reply"] for row in exported(study, owner, "model_requests")] == 2 * ["'=1+1"]


def test_the_page_shows_what_was_no_answer_and_claims_no_views_of_position(
    owner_client, study, server
):
    server.rater = follows_position
    server.faults.append(completion("<script>alert(1)</script>"))
    asked = ask(study, server)

    page = owner_client.get(asked.get_absolute_url()).text
    assert "no valid answer in 1 of its 12 replies" in page
    assert page.count("Follows position") == 3
    assert "Compare it with people" not in page
    replies = reverse("admin:model-requests", args=[study.slug, asked.public_id])
    listed = owner_client.get(replies, {"outcome": "invalid"}).text
    assert listed.count("Its prompt") == listed.count("&lt;script&gt;alert(1)") == 1


def test_the_command_sends_only_with_yes(study, server, settings, owner):
    assert "Set LIKEWISE_MODEL_URL" in refusal("ask", "trial", "m")
    settings.MODEL_URL = server.url

    said = run("ask", "trial", "m", "--cases", "all", "--change", "sex")
    assert "This sends 1,000 requests" in said
    assert "This defendant is a" in said
    assert not server.requests
    assert not study.participants.exists()

    assert "gave 12 valid answers" in run("ask", "trial", "m", "--yes")
    assert "nothing to send" in run("ask", "trial", "m", "--yes")
    assert len(server.requests) == Judgment.objects.count() == 12
    assert "its cap of 1 request" in refusal("ask", "trial", "n", "--yes", "--max-requests", 1)
    assert "draws" in refusal("ask", "trial", "m", "--draws", "many")

    revise(study, owner, vignette="Someone with {priors_count} prior offences.")
    assert "under version 1 of the design" in refusal("ask", "trial", "m", "--yes")
