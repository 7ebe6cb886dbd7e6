"""A crowd that answers at a human pace while a job keeps every worker process busy.

python -m benchmarks.serving.crowd sqlite|postgresql [--participants N] [--arrivals-a-second N]
"""

import argparse
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http.client import HTTPException
from random import Random

import numpy as np

from benchmarks.serving.harness import DATABASES, STUDY, print_table, reach_first_case, site
from tests.support.deployment import family
from tests.support.installation import wait_until
from tests.support.visitor import Visitor

PACE_SECONDS = (10, 20)
STEADY_SECONDS = 45
PAGES_STORED = "SELECT (SELECT count(*) FROM survey_judgment) + count(*) FROM survey_pageanswer"


@dataclass
class Session:
    visitor: Visitor
    arrival: float
    # For each answer: when it was due, and how long the POST and the next page then took.
    waits: list[tuple[float, float]] = field(default_factory=list)
    errors: int = 0

    def run(self, end: float) -> None:
        random, due = Random(self.visitor.pid), self.arrival
        try:
            time.sleep(max(due - time.monotonic(), 0))
            reach_first_case(self.visitor)
            # From the schedule, so that a slow server cannot lighten its own load.
            while (due := due + random.uniform(*PACE_SECONDS)) < end:
                time.sleep(max(due - time.monotonic(), 0))
                self.errors += self.visitor.submit() != 200
                self.waits.append((due, time.monotonic() - due))
        except (OSError, HTTPException, AssertionError):
            self.errors += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=DATABASES)
    parser.add_argument("--participants", type=int, default=1_000)
    # Enrolment is limited to 20 a second.
    parser.add_argument("--arrivals-a-second", type=float, default=18)
    options = parser.parse_args()
    count = options.participants
    arrival_seconds = count / options.arrivals_a_second
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 10_000), most))

    with site(options.database) as (deployment, _):
        deployment.environment["LIKEWISE_WEB_PROCESSES"] = "2"  # as advised for a rush
        deployment.run("simulate", STUDY, "-n", 30)
        [job] = deployment.launch({"repeats": 100}, kind="metrics")
        with deployment.serving() as url, ThreadPoolExecutor(count) as pool:
            wait_until(lambda: deployment.state(job) == "running")
            before, start = deployment.value(PAGES_STORED), time.monotonic() + 2
            steady = start + arrival_seconds
            sessions = [
                Session(Visitor(url, STUDY), start + arrival_seconds * number / count)
                for number in range(count)
            ]
            list(pool.map(lambda session: session.run(steady + STEADY_SECONDS), sessions))
            assert deployment.state(job) == "running", "the job did not last"
            stored = deployment.value(PAGES_STORED) - before
            memory = sum(process.memory_info().rss for process in family(deployment.server))

    waits = np.array([wait for session in sessions for wait in session.waits])
    periods = {"arriving": waits[:, 0] < steady, "all at work": waits[:, 0] >= steady}
    rows = [
        {"period": period, "answers": chosen.sum()}
        | {f"p{q} ms": round(1000 * np.percentile(waits[chosen, 1], q)) for q in (50, 95, 99)}
        for period, chosen in periods.items()
        if chosen.any()
    ]
    acknowledged = sum(len(session.visitor.acknowledged) for session in sessions)
    errors = sum(session.errors for session in sessions)
    print(f"{count:,} participants on {options.database}; Likewise held {memory / 1e6:,.0f} MB")
    print(f"{errors} errors; {acknowledged:,} pages acknowledged and {stored:,} stored")
    print_table(rows)


if __name__ == "__main__":
    main()
