"""Servers and models that misbehave, and runs that are stopped."""

import threading
import time
from dataclasses import replace

import pytest

from survey.domain.asking import sending
from survey.domain.asking.reporting import RunReport
from survey.domain.asking.runs import cancel_run, remove_run
from survey.domain.design.deletion import delete_study
from survey.domain.fieldwork.erasure import erase_participant
from survey.models import Judgment, ModelRequest, ModelRun, Participant
from survey.rules.refusal import Refusal
from tests.support import chat
from tests.support.chat import Response, ask, completion
from tests.support.installation import free_port
from tests.support.templates import short_advice_study

pytestmark = pytest.mark.postgresql_too

KEY = "sk-made-up-key-for-the-stand-in"


def outcomes(run):
    return dict(RunReport(run).outcomes)


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [
        (chat.TOO_MANY, "busy"),
        (chat.BUSY, "busy"),
        (chat.BROKEN, "error"),
        (chat.HANG, "error"),
        (chat.BROKEN_OFF, "error"),
        (Response(content={"choices": []}), "error"),
        (Response(content=b"[" * 3_000_000), "error"),
        (chat.CUT, "cut"),
    ],
    ids=["429", "503", "500", "hang", "broken off", "no choice", "huge", "cut"],
)
def test_a_passing_fault_loses_nothing(fault, outcome, make_study, server, settings):
    if fault.hangs:
        settings.MODEL_TIMEOUT_SECONDS = 0.5
    server.faults.append(fault)

    run = ask(make_study(cases=1), server)

    assert (run.state, Judgment.objects.count()) == ("done", 2)
    assert outcomes(run)[outcome] >= 1
    assert run.sent == sum(outcomes(run).values()) == len(server.requests)


def test_a_reply_that_is_no_answer_is_counted_and_never_asked_again(make_study, server):
    study = make_study(cases=3)
    server.faults += [chat.REFUSAL, completion(chat.PROSE), completion(None), chat.CUT, chat.CUT]
    server.faults.append(completion("\x00 Likely"))

    ask(study, server, at_once=1)
    run = ask(study, server)

    assert outcomes(run) == {"refused": 1, "invalid": 3, "cut": 2, "answered": 1}
    assert [one.body["max_tokens"] for one in server.requests[3:6]] == [400, 1600, 400]
    assert Judgment.objects.count() == 1
    assert "no valid answer in 6 of its 7 replies" in RunReport(run).finding
    assert ModelRequest.objects.filter(reply=chat.PROSE, replied_as="stand-in-1").exists()


def test_a_server_that_takes_requests_in_turn_is_not_taken_to_hang(make_study, server, settings):
    settings.MODEL_TIMEOUT_SECONDS, turn = 1, threading.Lock()

    def in_turn(request):
        with turn:
            time.sleep(0.15)
        return chat.blind(request)

    server.rater = in_turn
    assert outcomes(ask(make_study(cases=4), server)) == {"answered": 8}


def test_retry_after_holds_every_request_back(make_study, server):
    server.faults.append(replace(chat.TOO_MANY, headers={"Retry-After": "0.4"}))
    start = time.monotonic()

    ask(make_study(cases=1), server, at_once=1)

    assert time.monotonic() - start > 0.4


def test_a_wrong_key_stops_the_run_and_is_never_stored(study, server):
    server.key = KEY

    run = ask(study, server, key="sk-the-wrong-key", at_once=2)

    assert (run.state, len(server.requests)) == ("failed", 2)
    assert run.note.startswith("Check the key.")
    assert "wrong-key" not in f"{run.note}{list(ModelRequest.objects.values())}"
    assert (ask(study, server).state, Judgment.objects.count()) == ("done", 12)


@pytest.mark.parametrize(
    ("reply", "note", "most"),
    [
        (Response(400, {"error": "Too long"}), "10 requests in a row have failed", 10),
        (chat.BUSY, "The server stays busy", 1),
        (Response(307, headers={"Location": "/elsewhere"}), "Give the address", 1),
    ],
)
def test_a_lasting_fault_stops_the_run(reply, note, most, study, server, monkeypatch):
    monkeypatch.setattr(sending, "PATIENCE", 0)
    server.rater = lambda request: reply

    run = ask(study, server, at_once=1)

    assert (run.state, len(server.requests)) == ("failed", most)
    assert run.note.startswith(note)


def test_one_case_that_the_server_rejects_holds_up_no_other(study, server):
    server.faults.append(Response(400, {"error": "Longer than the context"}))

    run = ask(study, server)

    assert (run.state, Judgment.objects.count()) == ("failed", 11)
    assert "Longer than the context" in run.note
    assert (ask(study, server).state, len(server.requests)) == ("done", 13)


def test_a_server_that_is_not_running_is_named_at_once(study, server):
    server.url = f"http://127.0.0.1:{free_port()}/v1"
    assert ask(study, server).note.startswith(f"Nothing answers at {server.url}.")


def test_the_caps_hold_with_second_tries_counted(study, server, settings):
    server.faults += [chat.BUSY, chat.BUSY]

    run = ask(study, server, max_requests=5, at_once=3)

    assert (len(server.requests), Judgment.objects.count()) == (5, 3)
    assert run.note == "It reached its cap of 5 requests."
    assert server.most_in_flight <= 3
    settings.MODEL_MAX_REQUESTS = 8
    with pytest.raises(Refusal, match="more than 8 requests"):
        ask(study, server, max_requests=100)


def test_a_run_resumes_in_the_middle_of_a_conversation(owner, case_set, server):
    study = short_advice_study(owner, case_set, sample={"method": "random", "size": 2})
    server.rater = lambda request: "70%" if "first" in request.properties else "55"

    ask(study, server, max_requests=1, at_once=1)
    ask(study, server)

    assert len(server.requests) == 4
    assert [one.answers for one in Judgment.objects.all()] == 2 * [{"first": "70", "final": "55"}]


@pytest.mark.parametrize("how", ["cancelled", "erased"])
def test_a_run_that_is_stopped_sends_no_more(how, study, server, owner, monkeypatch):
    wait = sending._Sender._wait

    def stop_meanwhile(sender):
        if Judgment.objects.count() == 3 and how == "cancelled":
            cancel_run(run=ModelRun.objects.get(), user=owner)
        elif Judgment.objects.count() == 3:
            erase_participant(participant=Participant.objects.get(), user=owner)
        return wait(sender)

    monkeypatch.setattr(sending._Sender, "_wait", stop_meanwhile)
    run = ask(study, server, at_once=1)

    assert (run.state, run.sent) == ("failed", 4)
    assert how in run.note
    assert ModelRequest.objects.count() == (3 if how == "cancelled" else 0)


def test_prompts_and_replies_go_with_their_model_or_study(make_study, server, owner):
    study = make_study(cases=1)
    first, _ = ask(study, server, "first"), ask(study, server, "second")

    remove_run(run=first, user=owner)
    assert set(ModelRequest.objects.values_list("participant__key", flat=True)) == {"second"}
    delete_study(study=study, user=owner)
    assert not ModelRequest.objects.exists()
    assert not ModelRun.objects.exists()
