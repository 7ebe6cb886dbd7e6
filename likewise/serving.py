"""Keeping the web server and the worker running until a signal arrives."""

import logging
import socket
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import partial

from likewise import processes
from survey.rules.refusal import Refusal

logger = logging.getLogger(__name__)

Launch = Callable[[], AbstractContextManager[processes.Process]]

RESTART_PAUSE = 1.0


class _Child(ExitStack):
    def __init__(self, name: str, launch: Launch) -> None:
        super().__init__()
        self.name, self.launch = name, launch
        self.process = self.enter_context(launch())

    def restart(self) -> None:
        self.close()
        time.sleep(RESTART_PAUSE)
        self.process = self.enter_context(self.launch())


def serve(
    *, host: str, port: int, workers: int, only: str | None, on_ready: Callable[[], object]
) -> None:
    """Once ready, restart whichever stops: a worker's death must not end anyone's session."""
    launchers: dict[str, Launch] = {}
    if only != "web":
        launchers["worker"] = partial(processes.worker, processes=workers)
    if only != "worker":
        require_free_port(host, port)
        launchers["web server"] = partial(processes.web_server, host=host, port=port)
    processes.interrupt_on_termination()
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        children = [stack.enter_context(_Child(*launcher)) for launcher in launchers.items()]
        ready = False
        while True:
            for child in children:
                if (status := child.process.poll()) is None:
                    continue
                if not ready:
                    raise Refusal(f"The {child.name} stopped, with exit status {status}.")
                logger.warning("The %s stopped with status %s. Restarting it.", child.name, status)
                child.restart()
            if not ready and (only == "worker" or _is_listening(host, port)):
                on_ready()
                ready = True
            time.sleep(0.2)


def require_free_port(host: str, port: int) -> None:
    # The server shares a port with any other that allows it, and would get half the requests.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        raise Refusal(
            f"Port {port} cannot be used ({error}). Choose another with --port."
        ) from None


def _is_listening(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False
