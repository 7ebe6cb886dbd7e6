"""How long the default `metrics` job takes on the published study, from the command.

python -m benchmarks.metric_job
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.deployment import ROOT, Deployment
from tests.support.installation import wait_until

ROUNDS = 3
UNFINISHED = "SELECT count(*) FROM analysis_job WHERE finished_at IS NULL"


def median_seconds(deployment: Deployment) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.monotonic()
        deployment.run("analyze", "wang-2019", "metrics")
        times.append(time.monotonic() - start)
    return statistics.median(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        deployment = Deployment(Path(home), PYTHONPATH=str(ROOT))
        deployment.run("demo", "--no-serve")
        alone = median_seconds(deployment)
        with deployment.serving():
            wait_until(lambda: not deployment.value(UNFINISHED), seconds=600)  # the demo's own jobs
            served = median_seconds(deployment)
    print(f"With a server running: {served:.1f} s. Starting a worker of its own: {alone:.1f} s.")
    print(f"{os.cpu_count()} cores")


if __name__ == "__main__":
    main()
