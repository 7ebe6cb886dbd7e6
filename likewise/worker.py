"""Workers: Celery's pool with a thread that feeds it, or a plain loop that serves one command."""

import logging
import os
import signal
import socket
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from celery import signals
from celery.exceptions import SecurityWarning, SoftTimeLimitExceeded
from celery.worker import state
from django.conf import settings
from django.db import connection

from analysis.jobs import running
from analysis.jobs.dispatching import Dispatcher
from analysis.models import Job
from likewise.celery import app, run_errand, run_unit
from survey.domain.asking.dispatching import RunDispatcher
from work import errands
from work.dispatching import SPARE_PLACES, BaseDispatcher, ErrandDispatcher
from work.workers import note_alive, note_stopped

logger = logging.getLogger(__name__)

BUSY_PAUSE = 0.05
IDLE_PAUSE = 0.5
FAULT_PAUSE = 2.0
PAUSE_SHARE = 0.05  # of the time that the latest step has taken so far
STUCK_LEASES = 6  # long enough for a process to start on a busy machine


def run_worker(*, processes: int) -> None:
    """Work until a signal says to stop."""
    # Its advice is about pickled messages, and names an option that this command lacks.
    warnings.simplefilter("ignore", SecurityWarning)
    dispatchers = [  # errands go first
        ErrandDispatcher(name=_name(), capacity=processes, publish=run_errand.delay),
        Dispatcher(name=_name(), capacity=processes, publish=run_unit.delay),
        RunDispatcher.for_worker(_name()),
    ]
    stopping = threading.Event()
    thread = threading.Thread(target=_dispatch, args=(dispatchers, stopping), daemon=True)
    signals.worker_ready.connect(lambda **_: thread.start(), weak=False)
    if not settings.REDIS_URL:
        threading.Thread(target=_end_if_stuck, args=[stopping], daemon=True).start()
    signals.worker_shutting_down.connect(lambda **_: stopping.set(), weak=False)
    try:
        app.Worker(
            concurrency=processes + SPARE_PLACES,
            pool="threads" if sys.platform == "win32" else "prefork",
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()
    finally:
        stopping.set()
        note_stopped(_name())


def work_through(jobs: Sequence[int]) -> None:
    """Run these jobs' units one by one. It takes no others, so it does not say that it is alive."""
    taken: list[Callable[[], None]] = []

    def taking(run: Callable[[int], None]) -> Callable[[int], None]:
        return lambda pk: taken.append(partial(run, pk))

    steps = Dispatcher(_name(), 1, taking(running.run_unit), only_jobs=jobs)
    subjects = [Job(pk=pk) for pk in jobs]
    freezing = ErrandDispatcher(_name(), 0, taking(errands.run_errand), only_about=subjects)
    last_step = time.monotonic()
    while steps.tick():
        if not taken:
            freezing.tick()
        if not taken:
            time.sleep(_busy_pause(last_step))
        while taken:
            with _time_limit():
                taken.pop()()
            last_step = time.monotonic()


def _busy_pause(since: float) -> float:
    """Short steps must follow each other closely. During a long one, asking only takes its CPU."""
    return min(max(PAUSE_SHARE * (time.monotonic() - since), BUSY_PAUSE), IDLE_PAUSE)


@contextmanager
def _time_limit() -> Iterator[None]:
    """As in Celery's pool, which has none on Windows either."""
    if sys.platform == "win32":
        yield
        return
    signal.signal(signal.SIGALRM, _run_out_of_time)
    signal.alarm(settings.UNIT_TIME_LIMIT_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)


def _run_out_of_time(*_: object) -> None:
    raise SoftTimeLimitExceeded


def _end_if_stuck(stopping: threading.Event) -> None:
    """Without Redis the pool's processes share a lock, which one that is killed may take with it.

    The others then wait for ever, so the worker ends, and `serve` starts another.
    """
    begun, idle_leases = 0, 0
    while not stopping.wait(settings.UNIT_LEASE_SECONDS):
        before, begun = begun, state.total_count.total()
        is_stalled = state.reserved_requests and not state.active_requests and begun == before
        idle_leases = idle_leases + 1 if is_stalled else 0
        if idle_leases == STUCK_LEASES:
            logger.error("This worker’s processes have stopped taking work, so it is ending.")
            os._exit(1)


def _name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def _dispatch(dispatchers: Sequence[BaseDispatcher], stopping: threading.Event) -> None:
    pause = next_heartbeat = last_step = 0.0

    @signals.after_task_publish.connect
    def note_step(**_: object) -> None:
        nonlocal last_step
        last_step = time.monotonic()

    while not stopping.wait(pause):
        try:
            if time.monotonic() >= next_heartbeat:
                note_alive(_name())
                errands.schedule_recurring()
                next_heartbeat = time.monotonic() + settings.UNIT_LEASE_SECONDS / 4
            are_busy = [dispatcher.tick() for dispatcher in dispatchers]
            pause = _busy_pause(last_step) if any(are_busy) else IDLE_PAUSE
        except Exception as error:  # the database or the broker is away, and will be back
            logger.warning("Could not dispatch: %s", error)
            connection.close()
            pause = FAULT_PAUSE
