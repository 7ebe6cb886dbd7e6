"""What the errand costs an installation that has no adaptive study.

python -m benchmarks.adaptive.idle
"""

import time

from benchmarks.serving.harness import cpu_seconds, site
from tests.support.installation import wait_until

SECONDS = 60
HAS_RUN = "SELECT id FROM analysis_errand WHERE kind = 'choosing' AND state = 'running'"
PUT_OFF = """UPDATE analysis_unit SET due_at = '2999-01-01 00:00:00'
WHERE function = 'choosing' AND state = 'waiting' RETURNING id"""

if __name__ == "__main__":
    with site("sqlite") as (deployment, _), deployment.working(start_new_session=True) as worker:
        for label, condition in (("with the errand", HAS_RUN), ("without", PUT_OFF)):
            wait_until(lambda query=condition: deployment.rows(query), 300)
            time.sleep(SECONDS / 2)  # until every process has started
            before = cpu_seconds([worker])
            time.sleep(SECONDS)
            print(f"{label}: {(cpu_seconds([worker]) - before) / SECONDS:.1%} of a core")
