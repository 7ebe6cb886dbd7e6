"""Server CPU per answer, answers per second and first-load size, beside oTree.

python -m benchmarks.serving.per_answer [--otree FOLDER]
"""

import argparse
import re
import subprocess
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import requests

from benchmarks.serving import otree_peer
from benchmarks.serving.harness import (
    DATABASES,
    STUDY,
    cpu_seconds,
    print_table,
    reach_first_case,
    site,
)
from tests.support.installation import wait_until
from tests.support.visitor import Visitor

PARTICIPANTS = 20
WARM_UP = 3
ANSWERS_EACH = 50


def answer(visitor: Visitor, count: int) -> None:
    for _ in range(count):
        before = visitor.html
        assert visitor.submit() == 200
        assert visitor.html != before, "the page did not advance"


def first_load_bytes(visitor: Visitor) -> int:
    """A case page, with the scripts, styles and icons that it names, uncompressed."""
    origin = f"http://127.0.0.1:{visitor.connection.port}"
    assets = set(re.findall(r'(?:src|href)="(/static/[^"]+)"', visitor.html))
    sizes = (len(requests.get(origin + asset, timeout=60).content) for asset in assets)
    return len(visitor.html.encode()) + sum(sizes)


def is_idle(processes: Sequence[subprocess.Popen]) -> bool:
    before = cpu_seconds(processes)
    time.sleep(3)
    return cpu_seconds(processes) - before < 0.1


def measure(processes: Sequence[subprocess.Popen], visitors: list[Visitor]) -> dict[str, Any]:
    def warm_up(visitor: Visitor) -> None:
        reach_first_case(visitor)
        answer(visitor, WARM_UP)

    with ThreadPoolExecutor(len(visitors)) as pool:
        list(pool.map(warm_up, visitors))
        # A worker's start-up is no part of an answer's cost, though its idling is.
        wait_until(lambda: is_idle(processes))
        cpu, start = cpu_seconds(processes), time.monotonic()
        list(pool.map(lambda visitor: answer(visitor, ANSWERS_EACH), visitors))
        seconds, cpu = time.monotonic() - start, cpu_seconds(processes) - cpu
    answers = len(visitors) * ANSWERS_EACH
    return {
        "CPU ms an answer": 1000 * cpu / answers,
        "answers a second": round(answers / seconds),
        "first load kB": round(first_load_bytes(visitors[0]) / 1000),
    }


def likewise(database: str) -> dict[str, Any]:
    with site(database) as (deployment, services), deployment.serving() as url:
        wait_until(lambda: deployment.value("SELECT count(*) FROM work_worker"))
        visitors = [Visitor(url, STUDY) for _ in range(PARTICIPANTS)]
        return measure([deployment.server, *services], visitors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--otree", type=Path, help="keep oTree's environment here, to reuse it")
    with tempfile.TemporaryDirectory() as folder:
        environment = (parser.parse_args().otree or Path(folder)).resolve()
        otree_peer.install(environment)
        with otree_peer.session(environment, PARTICIPANTS) as (server, visitors):
            rows = [{"server": f"oTree {otree_peer.VERSION}", **measure([server], visitors)}]
    rows += [{"server": f"Likewise, {name}", **likewise(name)} for name in DATABASES]
    for row in rows:
        row["share of oTree's CPU"] = row["CPU ms an answer"] / rows[0]["CPU ms an answer"]
    print_table(rows)


if __name__ == "__main__":
    main()
