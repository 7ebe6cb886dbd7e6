"""CPU time and peak memory to export 100,000 and a million made-up judgments.

Run: python -m benchmarks.export_scale [--formats csv jsonl xlsx]

Each figure is from a fresh process of the real command, in a throw-away installation. The peer
reads the same rows into a pandas frame and calls `to_csv`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

import psutil

from tests.support.installation import Installation

SIZES = (0, 100_000, 1_000_000)  # the empty study measures start-up, which is then subtracted

FILL = """
from datetime import timedelta
from random import Random
from django.utils import timezone
from survey.domain.design.case_sets import store_case_set
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.rules.records import CaseAnswers
from survey.management.base import admin_user
from tests.support import made_up

owner, random, now = admin_user(), Random(0), timezone.now()
cases = made_up.defendants(200)
case_set = store_case_set(name="cases", owner=owner, columns=made_up.COLUMNS, cases=cases)
for size in {sizes}:
    study = made_up.bail_study(slug=f"n{{size}}", case_set=case_set, owner=owner, cases=200)
    questions = study.protocol.instrument.questions
    def judgments():
        for position, case in enumerate(random.sample(list(cases), 200), 1):
            answers = {{asked.key: random.choice(asked.options).key for asked in questions}}
            seconds = round(random.uniform(5, 40), 3)
            yield CaseAnswers(case, answers, 1, position, seconds, now + timedelta(0, seconds))
    people = (Respondent(f"p{{number}}", list(judgments())) for number in range(size // 200))
    add_respondents(study=study, respondents=people)
"""
PEER = """
import pandas as pd
from survey.models import Judgment

rows = Judgment.objects.filter(participant__study__slug="n{size}").values(
    "participant__key", "participant__origin", "participant__condition", "case__key",
    "showing", "position", "answers", "seconds", "submitted_at",
)
frame = pd.DataFrame(rows)
if len(frame):
    frame = frame.join(pd.DataFrame(frame.pop("answers").tolist()))
frame.to_csv("peer.csv", index=False)
"""


def measure(site: Installation, *arguments: str) -> tuple[float, float]:
    """The command's CPU seconds and peak megabytes."""
    process = site.start(*arguments, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return usage.ru_utime + usage.ru_stime, peak_bytes / 1e6


def report(name: str, figures: list[tuple[float, float]]) -> None:
    (start_up, _), (small, small_peak), (large, large_peak) = figures
    small, large = small - start_up, large - start_up
    print(
        f"{name:12}{small:8.1f}{large:8.1f}{large / small:7.1f}{small_peak:9.0f}{large_peak:8.0f}",
        flush=True,
    )


def download(url: str, token: str, size: int, server: psutil.Process) -> tuple[float, float]:
    """The CPU seconds and peak megabytes of the process that serves one download."""
    address = f"{url}/api/v1/studies/n{size}/exports/judgments.csv"
    request = urllib.request.Request(address, headers={"Authorization": f"Token {token}"})
    before, lines, peak = sum(server.cpu_times()[:2]), 0, 0
    with urllib.request.urlopen(request) as response:
        while piece := response.read(2**18):
            lines += piece.count(b"\n")
            peak = max(peak, server.memory_info().rss)
    assert lines == size + 1, lines
    return sum(server.cpu_times()[:2]) - before, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formats", nargs="+", default=["csv"])
    formats = parser.parse_args().formats
    with tempfile.TemporaryDirectory() as home:
        site = Installation(Path(home), PYTHONPATH=str(Path(__file__).parents[1]))
        shell = ("shell", "--no-imports", "--command")
        site.run("setup")
        site.run(*shell, FILL.format(sizes=SIZES))
        print(f"{'':12}{'CPU seconds':>16}{'':7}{'peak MB':>17}")
        print(f"{'':12}{'100,000':>8}{'million':>8}{'ratio':>7}{'100,000':>9}{'million':>8}")
        for format in formats:
            export = ("judgments", "--format", format)
            report(format, [measure(site, "export", f"n{size}", *export) for size in SIZES])
        token = site.run("token", "admin").stdout.strip()
        with site.serving("--only", "web", stdout=subprocess.DEVNULL) as url:
            family = psutil.Process(site.server.pid).children(recursive=True)
            server = max(family, key=lambda process: process.memory_info().rss)
            report("csv, by API", [download(url, token, size, server) for size in SIZES])
        report("pandas peer", [measure(site, *shell, PEER.format(size=size)) for size in SIZES])


if __name__ == "__main__":
    main()
