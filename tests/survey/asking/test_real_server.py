"""A few cases through `transformers serve`, which ignores the schema."""

import os
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import httpx
import pytest

from survey.models import Judgment, ModelRequest
from tests.support.chat import ask
from tests.support.installation import free_port, wait_until

pytestmark = pytest.mark.slow

BAIL = {
    "key": "bail",
    "text": "Should this person be granted bail?",
    "type": "yes_no",
    "options": [{"key": "yes", "label": "Yes"}, {"key": "no", "label": "No"}],
}


@pytest.fixture
def real_server(chat_model, tmp_path):
    port, log = free_port(), tmp_path / "log"
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", "--port", str(port)]
    command += ["--host", "127.0.0.1", "--dtype", "float32"]

    def is_up():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/health").is_success

    with log.open("w") as output:
        environment = os.environ | {"HF_HUB_OFFLINE": "1"}
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
    try:
        wait_until(lambda: process.poll() is not None or is_up(), seconds=180)
        assert process.poll() is None, log.read_text()
        yield SimpleNamespace(url=f"http://127.0.0.1:{port}/v1", key="")
    finally:
        process.kill()
        process.wait()


def test_every_reply_is_stored_and_only_answers_count(
    real_server, chat_model, make_study, settings
):
    settings.UNIT_LEASE_SECONDS = 3_000  # no other thread can renew it in a test's transaction
    bare = {"instructions": "", "attention_checks": [], "pay": {"base": 1}}
    study = make_study(cases=2, questions=[BAIL], **bare)

    run = ask(study, real_server, chat_model, max_tokens=16, temperature=0, at_once=1)

    requests = list(ModelRequest.objects.replies().order_by("pk"))
    assert (run.state, run.conversations_done) == ("done", 4), run.note
    assert all(one.reply and one.tokens and chat_model in one.replied_as for one in requests)
    answers = [one.reply for one in requests if one.outcome == "answered"]
    stored = Judgment.objects.order_by("position").values_list("answers", flat=True)
    assert len(stored) == len(answers) > 0
    assert all(own["bail"] in reply.lower() for own, reply in zip(stored, answers, strict=True))
