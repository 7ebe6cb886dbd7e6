"""Starting and stopping the web server and the worker as child processes."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress

Process = subprocess.Popen[bytes]

GRACE_SECONDS = 4
WEB_THREADS = 4


def default_workers() -> int:
    """One process a core, up to four: each holds its own copy of the numerical libraries."""
    return min(os.cpu_count() or 1, 4)


def interrupt_on_termination() -> None:
    """Treat a closed terminal or a request to terminate like Ctrl-C, so that children stop too."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)


def web_server(*, host: str, port: int) -> AbstractContextManager[Process]:
    options = ["--interface", "wsgi", "--host", host, "--port", str(port), "--log-level", "error"]
    threads = ["--blocking-threads", str(WEB_THREADS), "--respawn-failed-workers"]
    return _child(["granian", *options, *threads, "likewise.wsgi:application"])


def worker(*, processes: int, only_jobs: Sequence[int] = ()) -> AbstractContextManager[Process]:
    jobs = [f"--job={job}" for job in only_jobs]
    environment = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "C_FORCE_ROOT": "1"}
    if only_jobs:
        environment["REDIS_URL"] = ""  # so that it takes no other job's messages
    return _child(["likewise", "worker", f"--processes={processes}", *jobs], environment)


@contextmanager
def _child(
    module_and_arguments: Sequence[str], environment: Mapping[str, str] | None = None
) -> Iterator[Process]:
    # A process group of its own lets it be stopped with all its children, and only by us.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", *module_and_arguments],
        env={**os.environ, **(environment or {})},
        stdin=subprocess.DEVNULL,
        stdout=sys.__stderr__,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
            process.wait(GRACE_SECONDS)
        if sys.platform != "win32":
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
