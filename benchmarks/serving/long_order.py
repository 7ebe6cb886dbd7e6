"""The CPU time of enrolling someone with 5,000 triplets, beside release 1.1's.

Run, in a clone: python -m benchmarks.serving.long_order

Enrolment holds the write lock throughout, so other participants wait for as long.
"""

import tempfile
from pathlib import Path

from benchmarks.against_release import unpack_release
from benchmarks.serving.harness import print_table
from tests.support.deployment import ROOT, Deployment

TRIPLETS = 5_000
MEASURE = """
import time
from survey.domain.taking_part.enrolment import enrol
from survey.management.base import find_study

study = find_study("{slug}")
enrol(study=study)
start = time.process_time()
enrol(study=study)
print(time.process_time() - start)
"""


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, source in {"1.1": unpack_release(Path(folder)), "now": ROOT}.items():
            deployment = Deployment(Path(folder, name), PYTHONPATH=str(source))
            deployment.run("setup")
            for repeats in (0, TRIPLETS):
                slug, design = f"repeats-{repeats}", {"triplets": TRIPLETS, "repeats": repeats}
                bare = {"questions": [], "attention_checks": [], "recruiter": "anonymous"}
                deployment.make_study(slug, cases=200, comparisons=design, **bare)
                seconds = float(deployment.python(MEASURE.format(slug=slug)))
                rows.append({"release": name, "repeats": repeats, "CPU ms": 1000 * seconds})
    print_table(rows)


if __name__ == "__main__":
    main()
