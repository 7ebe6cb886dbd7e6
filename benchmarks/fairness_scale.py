"""How each step of an audit grows with the cases, against n log n.

Run: python -m benchmarks.fairness_scale

The cases are made up, and few are identical. Raters heed one thing in the first study, and split
over several in the second, whose metric so has more axes.
"""

import os
import time
from collections import Counter

import django
import numpy as np
import pandas as pd
from django.core.management import call_command

os.environ["DJANGO_SETTINGS_MODULE"] = "benchmarks.referee.settings"
django.setup()

from analysis.jobs.launching import launch_job  # noqa: E402
from analysis.jobs.running import run_unit  # noqa: E402
from analysis.models import Job, Unit  # noqa: E402
from benchmarks.referee import people, redlining  # noqa: E402
from benchmarks.referee.studies import researcher, store_study  # noqa: E402
from survey.rules.columns import Column  # noqa: E402

SIZES = (5_000, 10_000, 20_000, 50_000)
TOO_QUICK = 0.05  # CPU seconds, under which a step's growth is noise
COLUMNS = (
    *people.COLUMNS,
    redlining.DISTRICT,
    *(Column(name=name, type="number") for name in ("income", "luck")),
    Column(name="score", type="number", role="score"),
    Column(name="reoffended", type="number", role="outcome"),
)


def seconds_by_step(size: int, split: float) -> Counter[str]:
    random = np.random.default_rng(0)
    cases = redlining.residents(random, size)
    cases["age"] += random.random(size)
    cases["income"] = random.normal(size=size)
    cases["score"] = redlining.by_record(cases) + random.normal(0, 0.5, size)
    cases["reoffended"] = (cases["score"] + random.logistic(size=size) > 1).astype(int)
    seen = people.panel(random, cases[:200], 20, 60)
    felt = 2 + redlining.by_record(seen) - 0.02 * (seen["age"] - 35) + people.noise(random, seen)
    for cue in (seen["income"], seen["luck"], (seen["age"] - 35) / 12):
        felt += people.by_person(random, seen, split) * cue
    stored = cases[[column.name for column in COLUMNS]]
    study = store_study(stored, COLUMNS, seen.assign(rating=people.on_scale(felt)))
    job = launch_job(study=study, kind="audit", user=researcher())
    seconds: Counter[str] = Counter()
    for unit in Unit.objects.filter(job__study=study).order_by("pk"):
        start = time.process_time()
        run_unit(unit.pk)
        if unit.job_id == job.pk:
            seconds[unit.function] += time.process_time() - start  # type: ignore[assignment]
    job.refresh_from_db()
    assert job.state == Job.State.DONE, job.note
    return seconds


def main() -> None:
    call_command("migrate", verbosity=0)
    seconds_by_step(1_000, 0)  # so that no step is charged for imports
    allowed = SIZES[-1] * np.log(SIZES[-1]) / (SIZES[0] * np.log(SIZES[0]))
    for title, split in {"Raters agree": 0, "Raters split": 0.35}.items():
        table = pd.DataFrame({size: seconds_by_step(size, split) for size in SIZES})
        table = table[table[SIZES[-1]] > TOO_QUICK]
        table.loc["the whole audit"] = table.sum()
        table["growth"] = table[SIZES[-1]] / table[SIZES[0]]
        verdict = "met" if table["growth"].max() <= allowed else "MISSED"
        print(f"\n{title}: CPU seconds\n{table.round(2).to_string()}")
        print(f"n log n grows {allowed:.1f} times: target {verdict}", flush=True)


if __name__ == "__main__":
    main()
