"""Running the web server and the worker together, until one stops or a signal arrives."""

import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from likewise import processes
from survey.rules.refusal import Refusal


def serve(
    *, host: str, port: int, workers: int, only: str | None, on_ready: Callable[[], object]
) -> None:
    if only != "worker":
        require_free_port(host, port)
    processes.interrupt_on_termination()
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        running = {}
        if only != "web":
            running["worker"] = stack.enter_context(processes.worker(processes=workers))
        if only != "worker":
            running["web server"] = stack.enter_context(processes.web_server(host=host, port=port))
        announced = False
        while True:
            for name, process in running.items():
                if process.poll() is not None:
                    raise Refusal(f"The {name} stopped, with exit status {process.returncode}.")
            if not announced and (only == "worker" or _is_listening(host, port)):
                on_ready()
                announced = True
            time.sleep(0.2)


def require_free_port(host: str, port: int) -> None:
    # The server shares a port with any other that allows it, and would get half the requests.
    try:
        socket.create_server((host, port)).close()
    except (OSError, OverflowError) as error:
        raise Refusal(
            f"Port {port} cannot be used ({error}). Choose another with --port."
        ) from None


def _is_listening(host: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0
