"""What the heaviest requests cost the web process, in a study of a million judgments.

Run: python -m benchmarks.heavy_requests [JUDGMENTS]

Each request is made twice at once, as by a double click. Meanwhile another connection takes and
frees SQLite's write lock as often as it can, and so finds the longest that anyone held it.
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
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener

import psutil

from benchmarks.export_scale import FILL
from tests.support.deployment import ROOT, Deployment
from tests.support.installation import wait_until

UNFINISHED = "SELECT count(*) FROM analysis_errand WHERE study_id AND finished_at IS NULL"
FAILED = "SELECT note FROM analysis_errand WHERE state = 'failed' AND note NOT LIKE '%erased%'"
REQUESTS = {
    "launch": ("analyses/start/summary/", {}),
    "report": ("report/", {}),
    "package": ("package/", {"snapshot": "now"}),
    "workbook": ("exports/judgments.xlsx", None),
    "removal": ("simulated/remove/", {}),
}


@contextmanager
def watching(site: Deployment, web: psutil.Process) -> Iterator[dict[str, float]]:
    """The web process's greatest gain in megabytes, and the longest wait for the lock, so far."""
    worst, done, before = {"gain": 0.0, "lock": 0.0}, threading.Event(), web.memory_info().rss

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

    (thread := threading.Thread(target=watch)).start()
    try:
        yield worst
    finally:
        done.set()
        thread.join()


def main(size: int) -> None:
    browser = build_opener(HTTPCookieProcessor(CookieJar()))

    def visit(address: str, fields: dict[str, str] | None = None) -> str:
        with browser.open(address, fields and urlencode(fields).encode()) as response:
            return response.read().decode()

    def token(address: str) -> dict[str, str]:
        found = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', visit(address))
        return {"csrfmiddlewaretoken": found[0]}

    with tempfile.TemporaryDirectory() as home:
        site = Deployment(Path(home), PYTHONPATH=str(ROOT), LIKEWISE_WEB_PROCESSES="1")
        (password,) = re.findall(r"Password: (\w+)", site.run("setup").stdout)
        site.python(FILL.format(sizes=(size,)))
        site.rows("UPDATE survey_participant SET origin = 'simulated'")
        with site.serving() as url:
            login, study = f"{url}/admin/login/", f"{url}/admin/studies/n{size}/"
            visit(login, {**token(login), "username": "admin", "password": password})
            family = psutil.Process(site.server.pid).children(recursive=True)
            web = [process for process in family if "granian" in process.cmdline()][-1]
            print("request    seconds  MB gained  lock ms | on the worker: seconds  lock ms")
            for name, (path, fields) in REQUESTS.items():
                posted = None if fields is None else fields | token(study)
                start = time.monotonic()
                with watching(site, web) as own, ThreadPoolExecutor(2) as pool:
                    list(pool.map(visit, [study + path] * 2, [posted] * 2))
                answered = time.monotonic()
                with watching(site, web) as later:
                    wait_until(lambda: not site.value(UNFINISHED), seconds=900)
                print(
                    f"{name:10}{answered - start:8.2f}{own['gain']:11.0f}{own['lock']:9.0f} |"
                    f"{time.monotonic() - answered:23.0f}{later['lock']:9.0f}",
                    flush=True,
                )
                assert not site.rows(FAILED), site.rows(FAILED)
                assert site.value("SELECT count(*) FROM analysis_job") == 1
                site.outcome(1, seconds=900)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
