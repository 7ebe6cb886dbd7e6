import os
import signal
import time
from pathlib import Path

import numpy as np
from billiard.connection import Connection
from django.db import OperationalError

from analysis.jobs.results import Findings
from survey.rules.refusal import Refusal


def wait_at_gate(work):
    while not Path(work.parameters["folder"], "gate-open").exists():
        time.sleep(0.05)


def hang_unstoppably(work):
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)  # as code in C does not hear the soft limit
    # As on a busy machine, it is slow to let go of the pool's pipe after any last message.
    send = Connection.send_bytes
    Connection.send_bytes = lambda *arguments: (send(*arguments), time.sleep(1))
    time.sleep(3600)


def raising(error):
    def mischief(work):
        raise error

    return mischief


MISCHIEF = {
    "gate": wait_at_gate,
    "dawdle": lambda work: time.sleep(0.5),
    "hang": lambda work: time.sleep(3600),
    "hang unstoppably": hang_unstoppably,
    "crash": lambda work: os.kill(os.getpid(), signal.SIGKILL),
    "refuse": raising(Refusal("Too few ratings differ.")),
    "bug": raising(KeyError("age")),
    "exhaust memory": raising(MemoryError()),
    "lose database": raising(OperationalError("the server closed the connection")),
}


def draw(work, stage, number):
    if folder := work.parameters["folder"]:
        with Path(folder, "starts").open("a") as starts:
            starts.write(f"{number} {os.getpid()}\n")
    if work.parameters["mischief"] and number >= work.parameters["from_unit"]:
        MISCHIEF[work.parameters["mischief"]](work)
    earlier = sum(output.sum() for output in work.outputs("draw", stage=stage - 1))
    return np.random.default_rng(work.seed(stage, number)).random(3) + earlier


def conclude(work):
    tables = {"draws": [{"total": output.sum()} for output in work.outputs("draw")]}
    if source := work.parameters["source"]:
        tables["source"] = work.source(source).tables["draws"]
    return Findings(tables=tables)
