"""The workers that `likewise analyze` starts when it finds none."""

import os
import signal

import pytest

from tests.support.deployment import family, is_gone
from tests.support.installation import wait_until

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("victim", "blow", "state"),
    [
        ("command", "SIGINT", "cancelled"),
        ("command", "SIGKILL", "running"),
        ("child", "SIGKILL", "failed"),
    ],
)
def test_a_commands_own_workers_end_with_it(embedded, gate, victim, blow, state):
    settings = [f"--set={name}={value}" for name, value in gate.job().items()]
    command = embedded.start("analyze", "trial", "toy", *settings)
    [child] = wait_until(lambda: gate.starts(0))
    everyone = family(command)
    os.kill(child if victim == "child" else command.pid, getattr(signal, blow))
    assert command.wait(60) != 0
    wait_until(lambda: all(map(is_gone, everyone)))
    assert embedded.state(1) == state


def test_a_commands_own_workers_keep_the_time_limit(embedded):
    embedded.environment["LIKEWISE_UNIT_SECONDS"] = "2"
    ended = embedded.run("analyze", "trial", "toy", "--set=mischief=hang", check=False)
    assert "past the limit of 2 seconds" in ended.stderr
