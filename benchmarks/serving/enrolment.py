"""What an enrolment costs in a small and a large study, and how a rush of arrivals is served.

python -m benchmarks.serving.enrolment cost sqlite|postgresql
python -m benchmarks.serving.enrolment rush sqlite|postgresql [--runs N] [--arrivals N]
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from typing import Any

import numpy as np

from benchmarks.serving.harness import DATABASES, STUDY, cpu_seconds, print_table, site
from tests.support.deployment import Deployment
from tests.support.visitor import Visitor

DESIGN = {"cases": 1_000, "cases_each": 200, "quota": 100_000}
SMALL, LARGE = 500, 5_000
ROUNDS, ENROLMENTS_A_ROUND = 6, 25
ARRIVALS_A_MINUTE = 1_000

# Of every ten, seven have finished, two dropped out long ago and one is at work.
FILL = """
from datetime import timedelta
from random import Random
from django.db import connection, transaction
from django.utils import timezone
from survey.domain.taking_part.allocation import Allocation
from survey.management.base import find_study
from survey.models import Identity, PageOrder, Participant

study, random, now = find_study("{slug}"), Random(0), timezone.now()
holders, dropouts = Allocation(study.protocol), Allocation(study.protocol)
with transaction.atomic():
    for number in range({count}):
        status, holds = "finished" if number % 10 < 7 else "started", number % 10 not in (7, 8)
        seen = now - timedelta(minutes=2 if number % 10 == 9 else 120)
        person = Participant.objects.create(
            study=study, protocol=study.protocol, key=number, token=f"{slug}{{number}}",
            origin="live", status=status, is_tallied=holds, started_at=seen, last_seen_at=seen,
        )
        _, slots = (holders if holds else dropouts).assign(random)
        PageOrder.objects.create(participant=person, slots=slots)
        Identity.objects.create(participant=person, study=study, recruiter_id=number)
    holders.save()
if connection.vendor == "postgresql":
    connection.cursor().execute("ANALYZE")  # as autovacuum would have, had they come one by one
"""


def fill(deployment: Deployment, count: int) -> None:
    deployment.python(FILL.format(slug=STUDY, count=count))


def cost(database: str) -> list[dict[str, Any]]:
    """Two installations take turns, so that a change in the machine's speed falls on both."""
    with site(database, **DESIGN) as small, site(database, **DESIGN) as large:
        sites, spent = {SMALL: small, LARGE: large}, {SMALL: 0.0, LARGE: 0.0}
        for size, (deployment, _) in sites.items():
            fill(deployment, size)
        with small[0].serving("--only", "web") as one, large[0].serving("--only", "web") as other:
            for round_ in range(1 + ROUNDS):
                for (size, (deployment, services)), url in zip(
                    sites.items(), (one, other), strict=True
                ):
                    processes = [deployment.server, *services]
                    visitors = [Visitor(url, STUDY) for _ in range(ENROLMENTS_A_ROUND)]
                    before = cpu_seconds(processes)
                    assert all(v.open() == v.submit() == 200 for v in visitors)
                    if round_:  # the first warms up
                        spent[size] += cpu_seconds(processes) - before
    each = {size: 1000 * spent[size] / (ROUNDS * ENROLMENTS_A_ROUND) for size in spent}
    return [
        {"participants": size, "CPU ms an arrival": each[size], "ratio": each[size] / each[SMALL]}
        for size in each
    ]


def rush(database: str, arrivals: int) -> dict[str, Any]:
    def arrive(due: float) -> float:
        """From when they were due until they have their first page. An error never ends."""
        visitor = Visitor(url, STUDY)
        time.sleep(max(due - time.monotonic(), 0))
        with suppress(OSError, HTTPException):
            if visitor.open() == visitor.submit() == 200:
                visitor.connection.close()
                return time.monotonic() - due
        return np.inf

    with site(database, **DESIGN) as (deployment, _):
        deployment.environment["LIKEWISE_WEB_PROCESSES"] = "2"  # as advised for a rush
        fill(deployment, LARGE)
        with deployment.serving("--only", "web") as url, ThreadPoolExecutor(200) as pool:
            list(pool.map(lambda _: Visitor(url, STUDY).open(), range(20)))  # warms both up
            schedule = time.monotonic() + 1 + np.arange(arrivals) * 60 / ARRIVALS_A_MINUTE
            waits = 1000 * np.array(list(pool.map(arrive, schedule)))
            enrolled = deployment.value("SELECT count(*) FROM survey_participant") - LARGE
    percentiles = {f"p{q} ms": np.percentile(waits, q, method="higher") for q in (50, 95, 99)}
    return {"enrolled": enrolled, "errors": np.isinf(waits).sum(), **percentiles}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["cost", "rush"])
    parser.add_argument("database", choices=DATABASES)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--arrivals", type=int, default=ARRIVALS_A_MINUTE)
    options = parser.parse_args()
    if options.measure == "cost":
        print_table(cost(options.database))
    else:
        print_table([rush(options.database, options.arrivals) for _ in range(options.runs)])


if __name__ == "__main__":
    main()
