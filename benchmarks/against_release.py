"""The CPU time of default jobs, beside release 1.1's on the same files.

Run, in a clone: python -m benchmarks.against_release [JOB ...]

Each time is that of the whole `analyze` command with its workers, starting Python included.
"""

import argparse
import io
import os
import resource
import subprocess
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.referee.people import COLUMNS, defendants, noise, on_scale, panel
from tests.support.deployment import ROOT
from tests.support.installation import Installation

RELEASE = "db646e4"
DATA = Path(os.environ.get("LIKEWISE_DATA", "")).resolve()
ATTRIBUTES = (
    "Education,Gender,CountryOfOrigin,ReasonForApplication,Job,JobExperience,JobPlans,PriorEntry,"
    "LanguageSkills"
)


def fogliato(site: Installation) -> list[str]:
    site.run(
        *("import_judgments", "study", DATA / "fogliato-2021" / "judgments.csv"),
        *("--cases", "new", "--case-columns", "race,advice,outcome", "--role", "advice=score"),
        *("--new-question", "first=probability", "--new-question", "final=probability"),
    )
    return ["study", "metrics"]


def immigration(site: Installation) -> list[str]:
    site.run(
        *("import_judgments", "study", DATA / "immigration" / "profiles.csv"),
        *("--cases", "new", "--case-columns", ATTRIBUTES, "--new-question", "chosen=yes_no"),
    )
    return ["study", "metrics"]


def published(site: Installation) -> list[str]:
    site.run("demo", "--no-serve")
    return ["wang-2019", "metrics"]


def planning(site: Installation) -> list[str]:
    """On a made-up pilot, in which 20 people each rate the same 400 cases."""
    random = np.random.default_rng(0)
    seen = panel(random, defendants(random, 400), people=20, each=400)
    seen["rating"] = on_scale(2 + 0.7 * np.log1p(seen["priors"]) + noise(random, seen))
    seen.to_csv(site.home / "pilot.csv", index=False)
    site.run(
        *("import_judgments", "study", "pilot.csv", "--new-question", "rating=scale"),
        *("--cases", "new", "--case-columns", ",".join(column.name for column in COLUMNS)),
    )
    return ["study", "planning", "--set", "seconds_per_case=10"]


# Each fills an installation, and returns the arguments of `analyze`.
JOBS: dict[str, Callable[[Installation], list[str]]] = {
    "fogliato": fogliato,
    "immigration": immigration,
    "published": published,
    "planning": planning,
}


def cpu_seconds(source: Path, home: Path, job: str) -> float:
    site = Installation(home, PYTHONPATH=str(source))
    site.run("setup")
    arguments = JOBS[job](site)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    site.run("analyze", *arguments, timeout=None)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def unpack_release(folder: Path) -> Path:
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder / "released", filter="data")
    return folder / "released"


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("jobs", nargs="*", help=", ".join(JOBS))
    jobs = parser.parse_args().jobs or JOBS
    with tempfile.TemporaryDirectory() as folder:
        released = unpack_release(Path(folder))
        for job in jobs:
            then, now = (
                cpu_seconds(source, Path(folder, f"{job}-{source.name}"), job)
                for source in (released, ROOT)
            )
            print(f"{job}: {now:.1f} s against {then:.1f} s, or {now / then:.3f}", flush=True)


if __name__ == "__main__":
    main()
