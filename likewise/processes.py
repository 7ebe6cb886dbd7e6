"""Starting and stopping the web server and the worker as child processes."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import django
from django.apps import apps
from django.conf import settings
from django.db import connections
from django.utils.module_loading import import_string

Process = subprocess.Popen[bytes]

GRACE_SECONDS = 4
TIDYING_SECONDS = 2  # for the process that ended a job to delete its steps' files
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
WEB_THREADS = 8
MAX_CONNECTIONS = 4096  # a browser holds one open between pages


def default_workers() -> int:
    """One process a core, up to four: each holds its own copy of the numerical libraries."""
    return min(os.cpu_count() or 1, 4)


def interrupt_on_termination() -> None:
    """Treat a closed terminal or a request to terminate like Ctrl-C, so that children stop too."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)


def web_server(*, host: str, port: int) -> AbstractContextManager[Process]:
    options = {
        "interface": "wsgi",
        "host": host,
        "port": port,
        "log-level": "error",
        "workers": settings.WEB_PROCESSES,
        "blocking-threads": WEB_THREADS,
        "blocking-threads-idle-timeout": 600,  # each thread keeps a database connection
        "backpressure": MAX_CONNECTIONS,
        # With this and a full path it ignores the current folder, where an analysis.py may lie.
        "working-dir": settings.PACKAGE.parent,
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    application = f"{settings.PACKAGE / 'wsgi.py'}:application"
    return _child(["granian", *flags, "--respawn-failed-workers", application], sys.__stderr__)


def worker(*, processes: int) -> AbstractContextManager[Process]:
    return _child(["likewise", "worker", f"--processes={processes}"], C_FORCE_ROOT="1")


@contextmanager
def own_workers(jobs: Sequence[int]) -> Iterator[list[multiprocessing.Process]]:
    """Processes that work through these jobs alone, with no broker, and then end.

    Where they are forked, they start with all that the command has imported.
    """
    connections.close_all()  # a fork must not share one
    started = [
        multiprocessing.Process(target=_work_through, args=[jobs]) for _ in range(default_workers())
    ]
    for process in started:
        process.start()
    try:
        yield started
        deadline = time.monotonic() + TIDYING_SECONDS
        for process in started:
            process.join(max(deadline - time.monotonic(), 0))
    finally:
        for process in started:
            process.kill()
            process.join()


def _work_through(jobs: Sequence[int]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command decides what Ctrl-C means
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.environ.update(ONE_THREAD)
    if not apps.ready:
        django.setup()
    # By name, because a spawned process imports this module before Django is set up.
    import_string("likewise.worker.work_through")(jobs)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def _child(
    module_and_arguments: Sequence[str], output: Any = subprocess.DEVNULL, **environment: str
) -> Iterator[Process]:
    # A process group of its own lets it be stopped with all its children, and only by us. It
    # stays in our session, because Linux ignores a worker's low priority from one to another.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "likewise.child", str(os.getpid()), *module_and_arguments],
        env={**os.environ, **ONE_THREAD, **environment},
        stdin=subprocess.DEVNULL,
        stdout=output,
        process_group=None if sys.platform == "win32" else 0,
    )
    try:
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
            process.wait(GRACE_SECONDS)
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):  # macOS raises the second
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
