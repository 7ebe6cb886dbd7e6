"""How long `likewise import_judgments` takes, and how that grows with the file.

    python benchmarks/import_scale.py [--judgments 1000000]

Each import is the real command, in a new installation, on made-up answers. Its peer is the least
that any importer must do: pandas reading the same file and writing it, unchecked, to SQLite.
"""

import argparse
import csv
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from typing import NamedTuple

import pandas as pd

CASES = 200
QUESTIONS = ["likelihood", "bail", "confidence"]
BAIL = ["--template", "bail"]
Rows = Iterator[list[object]]


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def answers(random: Random) -> list[object]:
    return [random.randint(1, 5), random.choice(["yes", "no"]), random.randint(1, 5)]


def long_rows(people: int) -> Rows:
    """Shaped like the `judgments` export, with a time of its own on every row."""
    random, moment = Random(0), datetime(2024, 1, 1, tzinfo=UTC)
    yield ["participant", "case", "position", *QUESTIONS, "seconds", "submitted_at"]
    for person in range(people):
        for position, case in enumerate(random.sample(range(CASES), CASES), start=1):
            seconds = round(random.uniform(2, 60), 3)
            moment += timedelta(seconds=seconds)
            yield [f"r{person}", case, position, *answers(random), seconds, moment.isoformat()]


def wide_rows(people: int) -> Rows:
    random = Random(0)
    names = [*QUESTIONS, "Timing_Page Submit"]
    yield ["participant", *(f"Case_{case}_{name}" for case in range(CASES) for name in names)]
    for person in range(people):
        pages = ([*answers(random), round(random.uniform(2, 60), 3)] for _ in range(CASES))
        yield [f"r{person}", *(cell for page in pages for cell in page)]


def write(path: Path, rows: Rows) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def likewise(home: Path, *arguments: object) -> Cost:
    environment = {**os.environ, "LIKEWISE_HOME": str(home), "DATABASE_URL": ""}
    command = [sys.executable, "-m", "likewise", *map(str, arguments)]
    started = time.perf_counter()
    with (home.parent / "log").open("w+") as log:
        child = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        log.seek(0)
        if status:
            raise SystemExit(log.read())
    per_megabyte = 10**6 if sys.platform == "darwin" else 10**3
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(cpu, time.perf_counter() - started, usage.ru_maxrss / per_megabyte)


def peer_seconds(file: Path) -> float:
    started = time.process_time()
    with closing(sqlite3.connect(file.with_suffix(".sqlite3"))) as database:
        pd.read_csv(file).to_sql("judgments", database, index=False)
    return time.process_time() - started


def measure(rows: Callable[[int], Rows], judgments: int) -> tuple[Cost, float]:
    """The cost of an import, and the peer's CPU time."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        home = folder / "home"
        cases = [["id", "age", "outcome"], *([n, 18 + n % 50, n % 2] for n in range(CASES))]
        likewise(home, "setup")
        likewise(home, "import_cases", "cases", write(folder / "cases.csv", iter(cases)))
        file = write(folder / "judgments.csv", rows(judgments // CASES))
        cost = likewise(home, "import_judgments", "scale", file, "--cases", "cases", *BAIL)
        with closing(sqlite3.connect(home / "likewise.sqlite3")) as database:
            (stored,) = database.execute("SELECT count(*) FROM survey_judgment").fetchone()
        if stored != judgments:
            raise SystemExit(f"{stored:,} judgments were stored, and not {judgments:,}.")
        # Apart, since a command's peak memory starts from that of the process that launched it.
        with ProcessPoolExecutor(1) as pool:
            return cost, pool.submit(peer_seconds, file).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--judgments", type=int, default=1_000_000, help="a multiple of 2,000")
    most = parser.parse_args().judgments
    print("| Layout | Judgments | CPU s | Wall s | Peak MB | Against the peer |")
    print("|---|--:|--:|--:|--:|--:|")
    growth = {}
    for layout, rows in (("long", long_rows), ("wide", wide_rows)):
        costs = []
        for size in (most // 10, most):
            cost, peer = measure(rows, size)
            costs.append(cost.cpu)
            print(
                f"| {layout} | {size:,} | {cost.cpu:.1f} | {cost.wall:.1f} "
                f"| {cost.megabytes:.0f} | {cost.cpu / peer:.1f}× |",
                flush=True,
            )
        growth[layout] = costs[1] / costs[0]
    for layout, ratio in growth.items():
        print(f"Ten times the rows, {layout}: {ratio:.1f} times the CPU time.")


if __name__ == "__main__":
    main()
