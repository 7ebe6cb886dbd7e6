"""How fast a worker asks a language model, and what participants and errands notice.

python -m benchmarks.asking [sqlite | postgresql]

A stand-in takes 200 ms for each reply. Participants answer, and a researcher asks for workbooks,
first with nothing else going on, and then while the worker sends 2,000 requests, 16 at a time.
"""

import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import django
import numpy as np
import psutil

from benchmarks.serving.harness import STUDY, print_table, reach_first_case, site
from tests.support.deployment import Deployment
from tests.support.installation import wait_until
from tests.support.visitor import Visitor

CASES, AT_ONCE, REPLY_SECONDS = 1_000, 16, 0.2
IDEAL = 2 * CASES / AT_ONCE * REPLY_SECONDS
PARTICIPANTS, PAUSE = 5, 0.25  # as much as 300 people at a human pace

PREPARE = """
from survey.domain.asking.runs import plan_run, start_run
from survey.domain.asking.servers import all_servers
from survey.domain.errands import send_errand
from survey.exports.exporting import make_workbook
from survey.management.base import admin_user, find_study
from survey.rules.asking import Asking
study, user = find_study("{slug}"), admin_user()
plan = plan_run(study=study, asking=Asking(model="stand-in", at_once={at_once}))
run = start_run(plan=plan, server=all_servers()[""], user=user)
study.model_runs.update(state="failed")  # until it is timed
send_errand(make_workbook, study=study, user=user, table="practice")
"""


def execute(deployment: Deployment, statement: str) -> None:
    with deployment.connect() as connection:
        connection.execute(statement)


def waits(act: Callable[[], object], pause: float, is_over: Callable[[], bool]) -> list[float]:
    found = []
    while not is_over():
        start = time.monotonic()
        act()
        found.append(1000 * (time.monotonic() - start))
        time.sleep(pause)
    return found


def noticed(
    deployment: Deployment, visitors: list[Visitor], is_over: Callable[[], bool]
) -> dict[str, Any]:
    def errand() -> None:
        again = "SET state = 'waiting', due_at = NULL WHERE kind = 'workbook'"
        execute(deployment, f"UPDATE work_errand {again}")
        state = "SELECT state FROM work_errand WHERE kind = 'workbook'"
        wait_until(lambda: deployment.value(state) == "done")

    def answering(visitor: Visitor) -> list[float]:
        def answer() -> None:
            assert visitor.submit() == 200

        return waits(answer, PAUSE, is_over)

    with ThreadPoolExecutor(len(visitors)) as pool:
        answered = pool.map(answering, visitors)
        errands = waits(errand, 1.3, is_over)
        pages = np.concatenate(list(answered))
    return {
        **{f"page p{q} ms": round(np.percentile(pages, q)) for q in (50, 95, 100)},
        "errand p50 ms": round(np.median(errands)),
    }


def main(database: str) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.support.chat import ChatServer  # which needs Django

    with site(database, cases=CASES) as (deployment, _), ChatServer(seconds=REPLY_SECONDS) as model:
        deployment.environment["LIKEWISE_MODEL_URL"] = model.url
        deployment.python(PREPARE.format(slug=STUDY, at_once=AT_ONCE))
        with deployment.serving("--workers", 1) as url:
            visitors = [Visitor(url, STUDY) for _ in range(PARTICIPANTS)]
            for visitor in visitors:
                reach_first_case(visitor)
            wait_until(lambda: deployment.value("SELECT max(file) FROM work_errand"))
            end = time.monotonic() + 15
            alone = noticed(deployment, visitors, lambda: time.monotonic() > end)

            children = psutil.Process(deployment.server.pid).children()
            (worker,) = (one for one in children if "worker" in one.cmdline())
            before = sum(worker.cpu_times()[:2])
            with ThreadPoolExecutor(1) as pool:
                start = time.monotonic()
                execute(deployment, "UPDATE survey_modelrun SET state = 'waiting'")
                state = "SELECT state FROM survey_modelrun"
                ended = pool.submit(
                    lambda: (
                        wait_until(lambda: deployment.value(state) == "done", 300)
                        and time.monotonic()
                    )
                )
                beside = noticed(deployment, visitors, ended.done)
            spent = sum(worker.cpu_times()[:2]) - before
        assert (len(model.requests), model.most_in_flight) == (2 * CASES, AT_ONCE)
    seconds = ended.result() - start
    print(f"{2 * CASES:,} requests in {seconds:.1f} s: {seconds / IDEAL:.2f} times the ideal")
    print(f"The worker spent {1000 * spent / (2 * CASES):.1f} ms of CPU on each")
    print_table([{"model": "not asked"} | alone, {"model": "being asked"} | beside])


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "sqlite")
