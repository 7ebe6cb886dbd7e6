"""One `metrics` job on one worker and on two, with PostgreSQL and Redis.

python -m benchmarks.serving.two_workers
"""

import time
from contextlib import ExitStack

from benchmarks.serving.harness import STUDY, cpu_seconds, print_table, site
from tests.support.installation import wait_until

PARTICIPANTS = 40
ALIVE = "SELECT count(*) FROM work_worker"


def main() -> None:
    rows, results = [], []
    with site("postgresql") as (deployment, _), ExitStack() as stack:
        deployment.run("simulate", STUDY, "-n", PARTICIPANTS)
        workers = []
        for count in (1, 2):
            workers.append(stack.enter_context(deployment.working()))
            wait_until(lambda: deployment.value(ALIVE) == len(workers))
            cpu = cpu_seconds(workers)
            [job] = deployment.launch({}, kind="metrics")
            while deployment.state(job) in ("queued", "running"):
                time.sleep(1)  # seldom, to leave the cores to the workers
            results.append(deployment.outcome(job))
            took = f"SELECT finished_at - created_at FROM analysis_job WHERE id = {job}"
            seconds = deployment.value(took).total_seconds()
            rows.append(
                {"workers": count, "seconds": seconds, "CPU seconds": cpu_seconds(workers) - cpu}
            )
    assert results[0]["losses"], results[0]
    assert results[0] == results[1], "the numbers depend on the number of workers"
    print_table([row | {"speed-up": rows[0]["seconds"] / row["seconds"]} for row in rows])


if __name__ == "__main__":
    main()
