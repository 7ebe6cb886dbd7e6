"""What the heaviest requests cost the web process, in a study of a million judgments.

Run: python -m benchmarks.heavy_requests [JUDGMENTS [study | imports]]

Each request is made twice at once, as by a double click. Meanwhile another connection takes and
frees SQLite's write lock as often as it can, and so finds the longest that anyone held it. A
third waits for the lock as a participant's answer does.
"""

import re
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.cookiejar import CookieJar
from pathlib import Path
from sqlite3 import OperationalError
from typing import Any
from urllib.request import HTTPCookieProcessor, Request, build_opener

import psutil
from urllib3 import encode_multipart_formdata

from benchmarks.export_scale import FILL
from benchmarks.import_scale import CASES, long_rows, write
from tests.support.deployment import ROOT, Deployment
from tests.support.forms import fields_in
from tests.support.installation import wait_until

# Those that recur have neither a study nor a researcher, and never finish.
UNFINISHED = """SELECT count(*) FROM work_errand
    WHERE finished_at IS NULL AND coalesce(subject_id, asked_by_id) IS NOT NULL"""
FAILED = "SELECT note FROM work_errand WHERE state = 'failed' AND note NOT LIKE '%erased%'"
REQUESTS = {
    "launch": ("analyses/start/summary/", {}),
    "report": ("report/", {}),
    "package": ("package/", {"snapshot": "now"}),
    "workbook": ("exports/judgments.xlsx", None),
    "removal": ("simulated/remove/", {}),
}


@contextmanager
def watching(site: Deployment, web: psutil.Process) -> Iterator[dict[str, float]]:
    """The web process's greatest gain in megabytes, and the longest hold and wait, so far."""
    worst = {"gain": 0.0, "lock": 0.0, "wait": 0.0}
    done, before = threading.Event(), web.memory_info().rss

    def watch() -> None:
        with site.connect() as connection:
            connection.execute("PRAGMA busy_timeout = 0")
            last = time.monotonic()
            while not done.wait(0.005):
                worst["gain"] = max(worst["gain"], (web.memory_info().rss - before) / 1e6)
                try:
                    connection.executescript("BEGIN IMMEDIATE; COMMIT")
                    last = time.monotonic()
                except OperationalError:
                    worst["lock"] = max(worst["lock"], 1000 * (time.monotonic() - last))

    def answer() -> None:
        with site.connect() as connection:
            while not done.wait(0.2):
                start = time.monotonic()
                connection.executescript("BEGIN IMMEDIATE; COMMIT")
                worst["wait"] = max(worst["wait"], 1000 * (time.monotonic() - start))

    with ThreadPoolExecutor(2) as pool:
        watchers = [pool.submit(watch), pool.submit(answer)]
        try:
            yield worst
        finally:
            done.set()
        for watcher in watchers:
            watcher.result()


class Researcher:
    def __init__(self, site: Deployment, url: str, password: str) -> None:
        self.site, self.admin = site, f"{url}/admin/"
        self.browser = build_opener(HTTPCookieProcessor(CookieJar()))
        self.visit("login/", self.form("login/") | {"username": "admin", "password": password})
        family = psutil.Process(site.server.pid).children(recursive=True)
        self.web = [process for process in family if "granian" in process.cmdline()][-1]

    def visit(self, path: str, fields: dict[str, Any] | None = None) -> tuple[str, bytes]:
        """Where it ends, and what is there."""
        request = Request(self.admin + path)
        if fields is not None:
            request.data, kind = encode_multipart_formdata(fields)
            request.add_header("Content-Type", kind)
        with self.browser.open(request) as response:
            return response.url.removeprefix(self.admin), response.read()

    def form(self, path: str) -> dict[str, str]:
        return fields_in(self.visit(path)[1].decode())

    def measure(self, name: str, path: str, fields: dict[str, Any] | None, clicks: int = 2) -> str:
        """Print what it costs, and return the page that it led to."""
        site, start = self.site, time.monotonic()
        with watching(site, self.web) as own, ThreadPoolExecutor(clicks) as pool:
            *_, (page, _) = pool.map(self.visit, [path] * clicks, [fields] * clicks)
        answered = time.monotonic()
        with watching(site, self.web) as later:
            wait_until(lambda: not site.value(UNFINISHED), seconds=900)
        print(
            f"{name:20}{answered - start:8.2f}{own['gain']:11.0f}{own['lock']:9.0f} |"
            f"{time.monotonic() - answered:23.0f}{later['lock']:9.0f}{later['wait']:9.0f}",
            flush=True,
        )
        assert not site.rows(FAILED), site.rows(FAILED)
        return page

    def bring(self, name: str, path: str, /, **fields: Any) -> None:
        """Upload, and confirm what is previewed. Each upload stands alone, so it is one click."""
        waiting = self.measure(f"upload {name}", path, self.form(path) | fields, clicks=1)
        review, _ = self.visit(waiting)
        self.measure(f"import {name}", review, self.form(review) | {"confirm": ""})


def in_a_study(researcher: Researcher, size: int) -> None:
    site, study = researcher.site, f"studies/n{size}/"
    site.python(FILL.format(sizes=(size,)))
    site.rows("UPDATE survey_participant SET origin = 'simulated'")
    for name, (path, fields) in REQUESTS.items():
        posted = None if fields is None else fields | researcher.form(study)
        researcher.measure(name, study + path, posted)
        assert site.value("SELECT count(*) FROM analysis_job") == 1
        site.outcome(1, seconds=900)


def imports(researcher: Researcher, size: int) -> None:
    site, people = researcher.site, size // CASES

    def table(rows: Any) -> tuple[str, bytes]:
        return "table.csv", write(site.home / "table.csv", rows).read_bytes()

    cases = ([n, 18 + n % 60, n % 17, "ABC"[n % 3]] for n in range(size // 10))
    file = table([["id", "age", "priors", "kind"], *cases])
    researcher.bring("cases", "case-sets/upload/", name="many", file=file)
    file = table(long_rows(people))
    researcher.bring("judgments", "import/", title="Brought", cases="many", judgments=file)
    assert site.value("SELECT count(*) FROM survey_judgment") == size
    file = table([["participant", "Age"], *([f"r{n}", 18 + n % 60] for n in range(people))])
    researcher.bring("demographics", "studies/brought/import/demographics/", file=file)

    site.run("export_package", "brought", "package.zip", "--snapshot", "now")
    package = {"slug": "copy", "file": ("package.zip", (site.home / "package.zip").read_bytes())}
    path = "packages/import/"
    researcher.measure("import package", path, researcher.form(path) | package)
    assert site.value("SELECT count(*) FROM survey_judgment") == 2 * size


PARTS = {"study": in_a_study, "imports": imports}


def main(size: int, parts: list[str]) -> None:
    print("request              seconds  MB gained  lock ms", end=" | ")
    print("on the worker: seconds  lock ms  wait ms")
    for part in parts:
        with tempfile.TemporaryDirectory() as home:
            site = Deployment(Path(home), PYTHONPATH=str(ROOT), LIKEWISE_WEB_PROCESSES="1")
            (password,) = re.findall(r"Password: (\w+)", site.run("setup").stdout)
            with site.serving() as url:
                PARTS[part](Researcher(site, url, password), size)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000, sys.argv[2:] or list(PARTS))
