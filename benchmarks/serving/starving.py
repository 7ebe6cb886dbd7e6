"""How a job and the pages share one core, when participants keep it busy.

python -m benchmarks.serving.starving [--niceness N ...]

The server and its worker are held to one core, on Linux. After the worker's own priority, it is
measured at each further niceness. Only root can lower that again, so give them in rising order.
"""

import argparse
import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import psutil

from benchmarks.serving.harness import STUDY, print_table, reach_first_case, site
from tests.support.deployment import family
from tests.support.installation import wait_until
from tests.support.visitor import Visitor

PARTICIPANTS = 10
SECONDS = 10
# Each participant's pause between answers. The first is as much as 750 people at a human pace.
LOADS = {"heavy": 0.2, "flood": 0.0}


def answer(visitor: Visitor, pause: float, end: float) -> list[float]:
    waits = []
    while (start := time.monotonic()) < end:
        assert visitor.submit() == 200
        waits.append(time.monotonic() - start)
        time.sleep(pause)
    return waits


def cpu(processes: Sequence[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def measure(
    visitors: list[Visitor], web: list[psutil.Process], worker: list[psutil.Process], pause: float
) -> dict[str, Any]:
    before, end = np.array([cpu(web), cpu(worker)]), time.monotonic() + SECONDS
    with ThreadPoolExecutor(len(visitors)) as pool:
        waits = np.concatenate(list(pool.map(lambda one: answer(one, pause, end), visitors)))
    pages, job = np.array([cpu(web), cpu(worker)]) - before
    return {
        "answers": len(waits),
        "web CPU s": pages,
        "worker CPU s": job,
        "worker's share": job / (job + pages),
        **{f"p{q} ms": round(1000 * np.percentile(waits, q)) for q in (50, 95)},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--niceness", type=int, nargs="*", default=[19])
    others = parser.parse_args().niceness
    first, *rest = sorted(os.sched_getaffinity(0))
    rows = []
    with site("sqlite", cases=2_000) as (deployment, _):
        deployment.make_study("analysed", cases=100)
        deployment.run("simulate", "analysed", "-n", 30)
        [job] = deployment.launch({"repeats": 100}, kind="metrics", slug="analysed")
        os.sched_setaffinity(0, {first})
        with deployment.serving("--workers", 1) as url:
            os.sched_setaffinity(0, rest or {first})
            wait_until(lambda: deployment.value("SELECT max(output) FROM analysis_unit"))
            visitors = [Visitor(url, STUDY) for _ in range(PARTICIPANTS)]
            for visitor in visitors:
                reach_first_case(visitor)
            children = psutil.Process(deployment.server.pid).children()
            worker, web = map(family, sorted(children, key=lambda one: "granian" in one.cmdline()))
            print("The worker's processes have the niceness", [one.nice() for one in worker])
            for niceness in (None, *others):
                if niceness is not None:
                    for thread in (thread for one in worker for thread in one.threads()):
                        os.setpriority(os.PRIO_PROCESS, thread.id, niceness)
                for load, pause in LOADS.items():
                    row = {"niceness": "own" if niceness is None else niceness, "load": load}
                    rows.append(row | measure(visitors, web, worker, pause))
            assert deployment.state(job) == "running", "the job did not last"
    print_table(rows)


if __name__ == "__main__":
    main()
