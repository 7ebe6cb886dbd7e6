"""The audit's cost on the published study and on a large case set.

Run: python -m benchmarks.fairness_scale
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from analysis.fairness.neighbours import nearest_cases
from benchmarks.fairness import SEED, quick_metric
from survey.datasets import compas_table
from tests.support.installation import Installation

LARGE = 100_000

# One process runs every unit, so its peak is the most that any worker could need.
AUDIT_IN_ONE_PROCESS = """
import resource, time
from analysis.jobs.dispatching import Dispatcher
from analysis.jobs.launching import launch_job
from analysis.jobs.running import run_unit
from survey.management.base import admin_user, find_study

job = launch_job(study=find_study("{slug}"), kind="audit", user=admin_user(),
                 parameters={{"metric": "{metric}"}})
dispatcher, start = Dispatcher("benchmark", 99, run_unit, [job.pk]), time.process_time()
while dispatcher.tick():
    pass
job.refresh_from_db()
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
seconds = time.process_time() - start
print(f"{{job.case_set.size:,}} cases: {{job.state}}, {{seconds:.1f}} CPU s, {{peak:.0f}} MB")
"""


def large_study(installation: Installation) -> None:
    """Defendants drawn with replacement, their ages shaken so that few are identical."""
    cases = compas_table().sample(LARGE, replace=True, random_state=SEED)
    cases = cases.assign(id=range(LARGE), age=cases["age"] + np.random.default_rng(0).random(LARGE))
    cases.round(2).to_csv(installation.home / "large.csv", index=False)
    installation.run("import_cases", "large", "large.csv", "--id=id", "--outcome=two_year_recid")
    installation.run("create_study", "large", "--template=bail", "--cases=large")
    installation.run("simulate", "large", "-n", 20)


def neighbour_search() -> None:
    table = pd.get_dummies(compas_table()[["sex", "age", "race", "priors_count"]], dtype=float)
    points = ((table - table.mean()) / table.std()).to_numpy()
    seconds = []
    for search in (nearest_cases, lambda points: cdist(points, points).argpartition(11)[:, :11]):
        start = time.process_time()
        search(points)
        seconds.append(time.process_time() - start)
    print(
        f"Neighbours of {len(points):,}: {seconds[1] / seconds[0]:.0f} times faster than all pairs"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(Path(folder))
        installation.run("demo", "--no-serve")
        large_study(installation)
        print("The whole audit, with 20 participants' own metrics")
        for slug in ("wang-2019", "large"):
            script = AUDIT_IN_ONE_PROCESS.format(slug=slug, metric=quick_metric(installation, slug))
            print(installation.run("shell", "-v0", "-c", script).stdout.strip(), flush=True)
    neighbour_search()


if __name__ == "__main__":
    main()
