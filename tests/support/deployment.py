"""An installation that has the toy kind of job, seen from outside as its operator sees it."""

import json
import os
import sqlite3
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.installation import Installation, stop, wait_until

ROOT = Path(__file__).parents[2]
TOY_PATH = os.pathsep.join([str(ROOT / "tests/support/toy/site"), str(ROOT)])

MAKE_STUDY = """
from survey.domain.design.case_sets import store_case_set
from survey.management.base import admin_user
from tests.support import made_up
owner, cases = admin_user(), made_up.defendants(max(300, {cases}))
cases = store_case_set(name="{slug}", owner=owner, columns=made_up.COLUMNS, cases=cases)
made_up.bail_study(slug="{slug}", case_set=cases, owner=owner, cases={cases}, **{changes!r})
"""
LAUNCH = """
from analysis.jobs.launching import launch_job
from survey.management.base import admin_user, find_study
for parameters in {jobs!r}:
    job = launch_job(
        study=find_study("{slug}"), kind="{kind}", user=admin_user(), parameters=parameters
    )
    print(job.pk)
"""


class Deployment(Installation):
    def __init__(self, home, **environment):
        super().__init__(home, **{"PYTHONPATH": TOY_PATH, **environment})

    def python(self, script):
        return self.run("shell", "--no-imports", "--command", script).stdout

    def make_study(self, slug="trial", cases=20, **changes):
        self.python(MAKE_STUDY.format(slug=slug, cases=cases, changes=changes))

    def launch(self, *jobs, kind="toy", slug="trial"):
        """Queue a job for each set of parameters, and return their row numbers."""
        printed = self.python(LAUNCH.format(jobs=jobs, kind=kind, slug=slug))
        return [int(line) for line in printed.split()]

    def connect(self):
        if url := self.environment["DATABASE_URL"]:
            import psycopg

            return closing(psycopg.connect(url, autocommit=True))
        path = self.home / "likewise.sqlite3"
        return closing(sqlite3.connect(path, timeout=60, isolation_level=None))

    def rows(self, query):
        with self.connect() as connection:
            return connection.execute(query).fetchall()

    def value(self, query):
        return self.rows(query)[0][0]

    def state(self, job):
        return self.value(f"SELECT state FROM analysis_job WHERE id = {job}")

    def cancel_jobs(self):
        with self.connect() as connection:
            connection.execute(
                "UPDATE analysis_job SET state = 'cancelled' WHERE state IN ('queued', 'running')"
            )

    def outcome(self, job, seconds=180):
        """Wait for the job to end. Return its tables if it is done, and otherwise its note."""
        wait_until(lambda: self.state(job) not in ("queued", "running"), seconds)
        if self.state(job) != "done":
            return self.value(f"SELECT note FROM analysis_job WHERE id = {job}")
        files = self.value(f"SELECT CAST(result_files AS text) FROM analysis_job WHERE id = {job}")
        result = self.home / "files" / json.loads(files)["result.json"]
        return json.loads(result.read_text())["tables"]

    @contextmanager
    def working(self, processes=1, **options):
        worker = self.start("serve", "--only", "worker", "--workers", processes, **options)
        try:
            yield worker
        finally:
            stop(worker)


def family(process):
    """A process and all that descend from it."""
    head = psutil.Process(process.pid)
    return [head, *head.children(recursive=True)]


def kill_all(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True
