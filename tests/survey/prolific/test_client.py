import socket

import pytest

from survey.prolific import client
from survey.prolific.client import Prolific, ProlificError
from tests.support.prolific import BUSY, PAY, TOKEN, WORKSPACE

INNER = {"status": 400, "error_code": 1, "title": "Bad request"}


def failure(call):
    with pytest.raises(ProlificError) as raised:
        call()
    return raised.value


@pytest.mark.parametrize("count", [0, 20, 21, 250])
@pytest.mark.parametrize("most_per_page", [20, 100])
def test_lists_every_submission_once(prolific, api, count, most_per_page):
    prolific.most_per_page, study = most_per_page, prolific.add_study()["id"]
    made = [prolific.add_submission(study, "TIMED-OUT")["id"] for _ in range(count)]
    prolific.add_submission(prolific.add_study()["id"])

    entries, missing = api.submissions(study)

    assert ([(one.id, one.status) for one in entries], missing) == (
        [(id, "timed out") for id in made],
        0,
    )
    assert "192.0.2.7" not in repr(entries)


def test_a_list_that_is_short_is_read_again_and_then_reported(prolific, api):
    study = prolific.add_study()["id"]
    first, _ = (prolific.add_submission(study) for _ in range(2))
    prolific.fail("v1/submissions/", reply=(200, {"results": []}))
    assert len(api.submissions(study)[0]) == 2

    prolific.unlisted.add(first["id"])
    assert api.submissions(study)[1] == 1


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"error": INNER | {"detail": "Too low"}}, "“Bad request. Too low.”"),
        (INNER | {"detail": ["Too low.", "Too late."]}, "“Bad request. Too low. Too late.”"),
        ({"message": "No", "detail": {"reward": ["Too low"]}}, "“No. reward: Too low.”"),
        ({"detail": f"{TOKEN} and {'5f' * 12}"}, "“[hidden] and [id].”"),
        (b"<html>Bad request</html>", "(status 400)."),
    ],
)
def test_each_shape_of_error_becomes_a_sentence(prolific, api, body, said):
    prolific.fail("users/me/", reply=(400, body))
    assert str(failure(api.check_token)).endswith(said)


@pytest.mark.parametrize(
    ("fault", "words", "did_nothing"),
    [
        ({"reply": (401, {})}, "wrong or has been revoked", True),
        ({"reply": (500, {})}, "a fault of its own", False),
        ({"reply": (504, b"")}, "a fault of its own", False),
        ({"reply": (307, {})}, "status 307", False),
        ({}, "connection to Prolific broke", False),
        ({"holds": True}, "did not answer", False),
    ],
)
def test_paying_is_tried_once_and_says_whether_it_may_have_happened(
    prolific, monkeypatch, fault, words, did_nothing
):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.2 if "holds" in fault else 20)
    prolific.fail("/pay/", **fault)
    with prolific.client() as api:
        error = failure(lambda: api.pay_bonuses("ab" * 12))
    assert (words in str(error), error.did_nothing) == (True, did_nothing)
    assert prolific.count("/pay/") <= 1


def test_a_connection_that_was_never_made_did_nothing():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with Prolific(base=f"http://127.0.0.1:{deaf.getsockname()[1]}/api/v1/", token=TOKEN) as api:
            assert failure(lambda: api.pay_bonuses("ab" * 12)).did_nothing


def test_reading_outlasts_a_brief_fault_but_not_a_long_one(prolific, api):
    prolific.fail("workspaces/", reply=(503, {}), times=2)
    assert len(api.workspaces()) == 1
    prolific.fail("workspaces/", reply=(503, {}), times=3)
    assert "status 503" in str(failure(api.workspaces))


def test_a_busy_service_is_asked_again_after_ever_longer_pauses(prolific, api, monkeypatch):
    monkeypatch.setattr(client, "PAUSES_WHEN_BUSY", (1, 2, 4))
    monkeypatch.setattr(client.time, "sleep", (pauses := []).append)
    paid = prolific.add_submission(study := prolific.add_study()["id"])
    bulk = api.set_up_bonuses(study, [(paid["id"], 20)])

    prolific.fail(PAY, reply=BUSY, times=7)
    error = failure(lambda: api.pay_bonuses(bulk.id))
    assert ("Prolific is busy" in str(error), error.did_nothing) == (True, True)
    api.pay_bonuses(bulk.id)

    assert ([int(pause) for pause in pauses], paid["bonus_payments"]) == ([1, 2, 4] * 2, [20])


@pytest.mark.slow
def test_every_workspace_and_project_is_listed(prolific, api):
    for places in (prolific.workspaces, prolific.projects):
        places += [places[0] | {"id": f"{number:024x}"} for number in range(44)]
    assert (len(api.workspaces()), len(api.projects(WORKSPACE))) == (45, 45)


@pytest.mark.parametrize("body", [b"", [], {"results": [{"id": "../pay"}]}])
def test_a_reply_of_another_form_is_refused(prolific, api, body):
    prolific.fail("workspaces/", reply=(200, body))
    assert "not in the form" in str(failure(api.workspaces))


@pytest.mark.slow
def test_the_stand_in_notices_a_request_or_reply_that_the_schema_forbids(prolific, api):
    study = prolific.add_study()
    failure(lambda: api.move_study(study["id"], "EXPLODE"))
    study["status"] = "ASLEEP"
    api.study(study["id"])
    assert [method for method, *_ in prolific.violations] == ["POST", "GET"]
    prolific.violations.clear()
