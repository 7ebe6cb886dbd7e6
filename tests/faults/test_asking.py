"""Killing whatever is asking a language model."""

import json
from collections import Counter

import pytest

from tests.support.chat import HANG, ChatServer, blind
from tests.support.deployment import family, kill_all
from tests.support.installation import wait_until

pytestmark = pytest.mark.slow

AT_ONCE, REQUESTS = 4, 40


def test_a_worker_takes_over_from_a_killed_command_and_repeats_only_what_was_in_flight(embedded):
    with ChatServer() as server:
        server.rater = lambda request: blind(request) if len(server.requests) < 15 else HANG
        embedded.environment["LIKEWISE_MODEL_URL"] = server.url
        command = embedded.start("ask", "trial", "stand-in", "--yes", "--at-once", AT_ONCE)
        wait_until(lambda: len(server.requests) >= 15 and server.in_flight == AT_ONCE)
        kill_all(family(command))
        command.wait()

        server.rater = blind
        with embedded.working():
            wait_until(lambda: embedded.value("SELECT state FROM survey_modelrun") == "done")

    sent = Counter(json.dumps(one.body) for one in server.requests)
    assert (len(sent), sent.total()) == (REQUESTS, REQUESTS + AT_ONCE)
    assert embedded.value("SELECT sent FROM survey_modelrun") == sent.total()
    assert embedded.value("SELECT count(*) FROM survey_judgment") == REQUESTS
