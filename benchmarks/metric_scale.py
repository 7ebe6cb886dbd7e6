"""Time and peak memory for many cases and for many participants, on simulated ratings.

Run: python -m benchmarks.metric_scale
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from analysis.learners import DEFAULT_LEARNERS, LEARNERS
from analysis.metric_learning import RaterMetric
from analysis.metric_learning.protocol import held_out_losses
from benchmarks.metric_study import defendants, split

SIZES = [(1, 2000), (20, 200), (200, 200)]


def measure(n_participants: int, n_cases: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes for one split: the default learners, pooled and personal."""
    cases = defendants().sample(n_cases, random_state=0)
    _, X, train = split(cases, seed=0)
    noise = np.random.default_rng(0).normal(size=(n_participants, n_cases))
    panel = np.clip(np.round(cases["decile_score"].to_numpy() / 2 + noise), 1, 5)
    start = time.process_time()
    with threadpool_limits(1):
        rater, case = np.nonzero(np.broadcast_to(train, panel.shape))
        pooled = RaterMetric().fit(X[case], panel[rater, case], rater, case)
        for number, ratings in enumerate(panel):
            seen = X[train], ratings[train]
            fits = [LEARNERS[key].build(random_state=0).fit(*seen) for key in DEFAULT_LEARNERS]
            for fitted in [*fits, pooled, pooled.for_participant(number)]:
                held_out_losses(fitted, X, ratings, train)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, peak / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    print("participants  cases  CPU s  s each  peak MB")
    # A fresh process for each size, so that one peak does not hide the next.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for n_participants, n_cases in SIZES:
            seconds, peak = pool.submit(measure, n_participants, n_cases).result()
            each = seconds / n_participants
            print(f"{n_participants:12} {n_cases:6} {seconds:6.1f} {each:7.3f} {peak:8.0f}")


if __name__ == "__main__":
    main()
