"""Shares and trade-offs, for 20 raters of 200 cases, and for 100 raters of 20 out of 300."""

from collections.abc import Iterator

import numpy as np

from analysis.statistics.intervals import ConfidenceInterval
from analysis.statistics.rater_distances import Distances, share_intervals
from analysis.statistics.rater_model import RaterModel
from tests.support.simulated_ratings import simulate_ratings

DESIGNS = {"full": (20, 200, 200), "sparse": (100, 20, 300)}


def trial(random: np.random.Generator) -> Iterator[tuple[str, ConfidenceInterval, float]]:
    for design, size in DESIGNS.items():
        study = simulate_ratings(random, *size)
        model = RaterModel(study.X, study.y, raters=study.rater, cases=study.case)
        matrix = np.outer(model.coefficients, model.coefficients) + model.disagreement
        distances = Distances(model, matrix, 2_000, random)
        parts = [distances.of_change(change) for change in np.diag(study.cases.std(axis=0))]
        for share, truth in zip(share_intervals(parts), study.true_shares, strict=True):
            yield f"{design}: share {'over' if truth > 0.1 else 'under'} 10%", share, truth

        lengths = np.hypot(study.slopes, study.slope_sds)
        steps = [distances.of_change(change) for change in np.eye(len(lengths))]
        for step, length in zip(steps[1:], lengths[1:], strict=True):
            yield f"{design}: trade-off in points", step.interval(), length
            yield f"{design}: trade-off in another column", step.over(steps[0]), length / lengths[0]
