"""A real installation in a folder of its own, used through the `likewise` command."""

import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=90):
    start = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - start
        assert waited < seconds, f"gave up waiting for {condition}"
        time.sleep(min(0.05 + waited / 10, 0.5))
    return value


def stop(process, ending=signal.SIGTERM):
    """Ask it to end. If it does not, kill it and fail."""
    process.send_signal(ending)
    try:
        process.wait(60)
    finally:
        process.kill()


def is_healthy(url):
    with suppress(OSError), urllib.request.urlopen(f"{url}/healthz", timeout=5) as response:
        return response.status == 200
    return False


class Installation:
    def __init__(self, home, command=(sys.executable, "-m", "likewise"), **environment):
        home.mkdir(parents=True, exist_ok=True)
        self.home, self.command, self.started = home, list(command), []
        own = {"LIKEWISE_HOME": str(home), "DATABASE_URL": "", "REDIS_URL": ""}
        self.environment = {**os.environ, **own, **environment}
        if data := self.environment.get("LIKEWISE_DATA"):
            self.environment["LIKEWISE_DATA"] = os.path.abspath(data)  # noqa: PTH100

    def run(self, *arguments, check=True, timeout=600):
        finished = subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.environment,
            cwd=self.home,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert not (check and finished.returncode), finished.stderr
        return finished

    def start(self, *arguments, **options):
        command = [*self.command, *map(str, arguments)]
        process = subprocess.Popen(command, env=self.environment, cwd=self.home, **options)
        self.started.append(process)
        return process

    def close(self):
        """Kill whatever a test that failed has left running."""
        for process in self.started:
            process.kill()

    @contextmanager
    def serving(self, *arguments, command="serve", **options):
        """Yield the server's address, and stop it afterwards as Ctrl-C would."""
        port = free_port()
        url = f"http://127.0.0.1:{port}"
        self.server = self.start(command, "--port", port, *arguments, **options)
        try:
            wait_until(lambda: self.server.poll() is not None or is_healthy(url), seconds=180)
            assert self.server.poll() is None, "the server stopped"
            yield url
        finally:
            stop(self.server, signal.SIGINT)

    @contextmanager
    def demo(self):
        """Run a first `likewise demo`, and yield its address and the lines that it printed."""
        with self.serving("--no-browser", command="demo", stdout=subprocess.PIPE, text=True) as url:
            lines = [self.server.stdout.readline() for _ in range(4)]
            yield url, dict(line.strip().split(": ", 1) for line in lines)
