"""A throw-away installation on loopback, and what its processes spend."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

from tests.support.deployment import ROOT, Deployment, family
from tests.support.services import Postgres, Redis
from tests.support.visitor import Visitor

DATABASES = ("sqlite", "postgresql")
STUDY = "trial"


@contextmanager
def site(database: str, **study: Any) -> Iterator[tuple[Deployment, list[subprocess.Popen]]]:
    """An installation with an open bail study, by default of 200 cases, and its services."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        variables, services = {"PYTHONPATH": str(ROOT)}, []
        if database == "postgresql":
            postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
            services = [postgres.process, redis.process]
            variables |= {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
            variables |= {"LIKEWISE_WEB_PROCESSES": "2"}  # as in docker-compose.yml
        deployment = Deployment(home, **variables)
        deployment.password = deployment.run("setup").stdout.split()[-1]
        deployment.make_study(STUDY, **{"cases": 200, **study})
        yield deployment, services


def reach_first_case(visitor: Visitor) -> None:
    status = visitor.open()
    while status == 200 and 'name="bail"' not in visitor.html:
        status = visitor.submit()
    assert status == 200, (status, visitor.html)


def cpu_seconds(processes: Sequence[subprocess.Popen]) -> float:
    """User and system time of these processes and all their descendants, dead ones included."""
    total = 0.0
    for process in processes:
        for member in family(process):
            with suppress(psutil.NoSuchProcess):
                total += sum(member.cpu_times()[:4])
    return total


def print_table(rows: Sequence[dict[str, Any]]) -> None:
    print(pd.DataFrame(rows).round(2).to_string(index=False))
    print(f"{os.cpu_count()} cores; load average over the last minute {os.getloadavg()[0]:.1f}")
