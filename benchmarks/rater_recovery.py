"""Does the rater model recover planted shares, and does the planner's power come true?

Run: python -m benchmarks.rater_recovery
"""

import numpy as np
from threadpoolctl import threadpool_limits

from analysis.metric_learning import RaterMetric
from analysis.statistics.power import Pilot, Size
from analysis.statistics.rater_model import RaterModel
from tests.support.simulated_ratings import shares, simulate_ratings

TRIALS = 200
SIZES = [Size(20, 200, 200), Size(100, 20, 300), Size(10, 50, 50)]


def worst_error(size: Size, random: np.random.Generator) -> float:
    study = simulate_ratings(random, *size)
    L = RaterMetric().fit(study.X, study.y, study.rater, study.case).components_
    return np.abs(shares(L.T @ L, study.cases) - study.true_shares).max()


def main() -> None:
    random = np.random.default_rng(0)
    pilot = simulate_ratings(random)
    model = RaterModel(pilot.X, pilot.y, raters=pilot.rater, cases=pilot.case)
    planned = Pilot.of(model, pilot.cases, np.eye(pilot.cases.shape[1])[2], len(pilot.y))
    print("people  each  pool  worst share error: median  within 0.05  power, if planned at 0.80")
    for size in SIZES:
        errors = np.array([worst_error(size, random) for _ in range(TRIALS)])
        effect = planned.detectable(size)
        power = np.mean([planned.detects(size, effect, random) for _ in range(2 * TRIALS)])
        figures = f"{np.median(errors):27.3f}{(errors <= 0.05).mean():13.2f}{power:7.2f}"
        print("{:6}{:6}{:6}".format(*size) + figures, flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
