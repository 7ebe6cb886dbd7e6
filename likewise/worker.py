"""A worker: Celery's pool, and a thread that feeds it from the database."""

import logging
import os
import socket
import sys
import threading
import time
import warnings
from collections.abc import Sequence

from celery import signals
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import connection

from analysis.jobs.dispatching import Dispatcher
from analysis.jobs.workers import note_alive, note_stopped
from likewise.celery import app, run_unit
from survey.domain.imports.pending import discard_stale_uploads

logger = logging.getLogger(__name__)

BUSY_PAUSE = 0.1
IDLE_PAUSE = 0.5
FAULT_PAUSE = 2.0
SWEEP_EVERY = 3600


def run_worker(*, processes: int, only_jobs: Sequence[int] = ()) -> None:
    """Work until a signal says to stop."""
    # Its advice is about pickled messages, and names an option that this command lacks.
    warnings.simplefilter("ignore", SecurityWarning)
    if sys.platform != "win32" and not only_jobs:
        os.nice(19)  # when the cores are all busy, participants come first
    dispatcher = Dispatcher(
        name=f"{socket.gethostname()}:{os.getpid()}",
        capacity=processes + 1,
        publish=run_unit.delay,
        only_jobs=only_jobs,
    )
    stopping = threading.Event()
    thread = threading.Thread(target=_dispatch, args=(dispatcher, stopping), daemon=True)
    signals.worker_ready.connect(lambda **_: thread.start(), weak=False)
    signals.worker_shutting_down.connect(lambda **_: stopping.set(), weak=False)
    try:
        app.Worker(
            concurrency=processes,
            pool="threads" if sys.platform == "win32" else "prefork",
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()
    finally:
        stopping.set()
        note_stopped(dispatcher.name)


def _dispatch(dispatcher: Dispatcher, stopping: threading.Event) -> None:
    pause = next_heartbeat = next_sweep = 0.0
    while not stopping.wait(pause):
        try:
            # A worker that serves one command will not take anyone else's job, so it keeps quiet.
            if not dispatcher.only_jobs and time.monotonic() >= next_heartbeat:
                note_alive(dispatcher.name)
                next_heartbeat = time.monotonic() + settings.UNIT_LEASE_SECONDS / 4
            if time.monotonic() >= next_sweep:
                next_sweep = time.monotonic() + SWEEP_EVERY
                discard_stale_uploads()
            pause = BUSY_PAUSE if dispatcher.tick() else IDLE_PAUSE
        except Exception as error:  # the database or the broker is away, and will be back
            logger.warning("Could not dispatch: %s", error)
            connection.close()
            pause = FAULT_PAUSE
