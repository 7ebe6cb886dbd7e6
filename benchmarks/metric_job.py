"""How long the default `metrics` job takes on the published study, beside release 1.0's.

Run, in a clone: python -m benchmarks.metric_job
"""

import io
import os
import statistics
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path

from tests.support.deployment import ROOT, Deployment
from tests.support.installation import wait_until

ROUNDS = 3
RELEASE = "ad68373"
UNFINISHED = "SELECT count(*) FROM analysis_job WHERE finished_at IS NULL"


def median_seconds(deployment: Deployment) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.monotonic()
        deployment.run("analyze", "wang-2019", "metrics")
        times.append(time.monotonic() - start)
    return statistics.median(times)


def measure(source: Path, home: Path) -> tuple[float, float]:
    """Seconds with a server running, and without."""
    deployment = Deployment(home, PYTHONPATH=str(source))
    deployment.run("demo", "--no-serve")
    alone = median_seconds(deployment)
    with deployment.serving():
        wait_until(lambda: not deployment.value(UNFINISHED), seconds=600)  # the demo's own jobs
        return median_seconds(deployment), alone


def main() -> None:
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(released := Path(folder, "released"), filter="data")
        then, now = measure(released, Path(folder, "then")), measure(ROOT, Path(folder, "now"))
    for name, (served, alone) in {"1.0": then, "now": now}.items():
        print(f"{name}: {served:.1f} s with a server, and {alone - served:+.1f} s without one")
    print(f"Ratio with a server: {now[0] / then[0]:.2f}, on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
