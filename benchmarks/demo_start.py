"""How long a first `likewise demo` takes to finish every analysis, with and without public data.

Run: python -m benchmarks.demo_start
"""

import os
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from analysis.apps import ANALYSES
from tests.support.deployment import ROOT, Deployment, family
from tests.support.installation import wait_until

UNFINISHED = "SELECT count(*) FROM analysis_job WHERE finished_at IS NULL"
DONE = "SELECT DISTINCT kind FROM analysis_job WHERE state = 'done'"


def cpu_seconds(server: subprocess.Popen[bytes]) -> float:
    total = 0.0
    for process in family(server):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])  # its own, and its ended children's
    return total


def measure(name: str, **environment: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        own = {"PYTHONPATH": str(ROOT), "XDG_CACHE_HOME": str(Path(folder, "cache"))}
        site = Deployment(Path(folder), **own, **environment)
        quietly = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        start = time.monotonic()
        with site.serving("--no-browser", command="demo", **quietly):
            served = time.monotonic() - start
            wait_until(lambda: not site.value(UNFINISHED), seconds=600)
            finished, cpu = time.monotonic() - start, cpu_seconds(site.server)
        print(
            f"{name}: serving after {served:.0f} s, and {len(site.rows(DONE))} of {len(ANALYSES)} "
            f"analyses done after {finished:.0f} s, for {cpu:.0f} s of CPU",
            flush=True,
        )


def main() -> None:
    print(f"On {os.cpu_count()} cores, with a load of {os.getloadavg()[0]:.1f} beforehand")
    measure("No network", LIKEWISE_DATA="", LIKEWISE_OFFLINE="1", PIP_NO_INDEX="1")
    measure("Only the package index", LIKEWISE_DATA="", LIKEWISE_OFFLINE="1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        proxy = f"http://127.0.0.1:{silent.getsockname()[1]}"
        hanging = {"https_proxy": proxy, "no_proxy": "", "NO_PROXY": "", "PIP_NO_INDEX": "1"}
        measure("A network that never answers", LIKEWISE_DATA="", LIKEWISE_OFFLINE="0", **hanging)
    if os.environ.get("LIKEWISE_DATA"):
        measure("The published data, in LIKEWISE_DATA")


if __name__ == "__main__":
    main()
