"""How long `make run` takes in a new clone, beside release 1.1's. It installs what is committed.

Run, in a clone: python -m benchmarks.installing
"""

import io
import os
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tests.support.deployment import ROOT
from tests.support.installation import free_port, is_healthy, wait_until

VERSIONS = {"1.1": "db646e4", "now": "HEAD"}


def measure(commit: str, clone: Path) -> tuple[float, float]:
    """Seconds until the installation ends, and until the demo serves a page."""
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(clone, filter="data")
    environment = os.environ | {
        "LIKEWISE_HOME": str(clone / "home"),
        "XDG_CACHE_HOME": str(clone / "cache"),  # so neither gains from the other's downloads
        "PYTHONPATH": "",
        "BROWSER": "true",
    }
    port, start = free_port(), time.monotonic()
    command = ["make", "run", f"PORT={port}", f"PYTHON={Path(sys.executable).resolve()}"]
    with (clone / "log").open("w") as log:
        make = subprocess.Popen(
            command, cwd=clone, env=environment, stdout=log, stderr=log, process_group=0
        )

    def seconds_until(is_so: Callable[[], bool]) -> float:
        wait_until(lambda: make.poll() is not None or is_so(), seconds=1800)
        if make.poll() is not None:
            sys.exit((clone / "log").read_text())
        return time.monotonic() - start

    try:
        stamps = [clone / ".venv" / name for name in ("installed", "runnable")]
        return (
            seconds_until(lambda: any(stamp.exists() for stamp in stamps)),
            seconds_until(lambda: is_healthy(f"http://127.0.0.1:{port}")),
        )
    finally:
        if make.poll() is None:
            os.killpg(make.pid, signal.SIGTERM)
        make.wait()


def main() -> None:
    print(f"On {os.cpu_count()} cores, with a load of {os.getloadavg()[0]:.1f} beforehand")
    times = {}
    for name, commit in VERSIONS.items():
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            installed, served = times[name] = measure(commit, Path(folder))
        print(
            f"{name}: installed after {installed:.0f} s, serving after {served:.0f} s", flush=True
        )
    ratios = [now / then for now, then in zip(times["now"], times["1.1"], strict=True)]
    print(f"Ratio to 1.1: {ratios[0]:.2f} to install, and {ratios[1]:.2f} to the first page")


if __name__ == "__main__":
    main()
