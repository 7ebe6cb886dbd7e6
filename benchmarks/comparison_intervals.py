"""Do the intervals on what matters, and the agreement ceiling, hold a planted truth?

Run: python -m benchmarks.comparison_intervals
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from analysis.metric_learning.comparison_evidence import ComparisonEvidence
from analysis.metric_learning.comparison_measures import Refits, agreement_ceiling
from analysis.metric_learning.comparisons import triplet_margins
from analysis.metric_learning.features import Feature
from analysis.metric_learning.metric import column_shares
from analysis.metric_learning.mixed import MixedMetric
from tests.support.simulated_comparisons import (
    answered_pairs,
    answered_triplets,
    ordered,
    random_questions,
)

WEIGHTS = np.array([2, 1.2, 0.6, 0.3, 0, 0])
SPREADS = {str(column): np.diag(row) for column, row in enumerate(np.eye(len(WEIGHTS)))}
FEATURES = [Feature(column=column, value="number") for column in SPREADS]


class Design(NamedTuple):
    kind: str
    n_people: int
    each: int
    weights: np.ndarray = WEIGHTS
    spread: float = 0  # of the log of each participant's own factor on each weight
    n_studies: int = 40


DESIGNS = [
    Design("triplets", 10, 30, n_studies=60),
    Design("triplets", 20, 60, spread=0.4),
    Design("pairs", 20, 60),
    Design("triplets", 20, 30, np.array([1, 1, 1, 1, 1, 0])),
    Design("triplets", 20, 30, np.array([3, 0, 0, 0, 0, 0])),
]


def study(random: np.random.Generator, X: np.ndarray, design: Design) -> tuple[np.ndarray, ...]:
    """The questions, their likeness, and who answered each."""
    kind, n_people, each, weights, spread, _ = design
    own = [X * weights * random.lognormal(0, spread, len(weights)) for _ in range(n_people)]
    who = np.arange(n_people).repeat(each)
    if kind == "triplets":
        triplets = np.vstack([answered_triplets(random, points, each) for points in own])
        return triplets, np.full(len(who), np.nan), who
    given = [answered_pairs(random, points, each, random.normal(0, 0.7))[:2] for points in own]
    pairs, alike = (np.concatenate(column) for column in zip(*given, strict=True))
    return np.c_[pairs, np.full(len(who), -1)], alike.astype(float), who


def shares(design: Design, seed: int) -> None:
    random = np.random.default_rng(seed)
    X = random.normal(size=(200, len(WEIGHTS)))
    planted = np.diag(design.weights)
    if design.spread:
        # Where people differ, the truth is the metric of a very large panel.
        answers = study(random, X, design._replace(n_people=1000))
        planted = MixedMetric().fit(X, *answers).components_
    truth = np.array(list(column_shares(planted, SPREADS).values())) * (design.weights > 0)
    truth /= truth.sum()
    found = []
    for _ in range(design.n_studies):
        questions, alike, who = study(random, X, design)
        evidence = ComparisonEvidence.of(FEATURES, X, questions, alike, who)
        counted = np.isin(list(SPREADS), evidence.counted)
        fitted = MixedMetric().fit(X, questions, alike, who, counted)
        refits = Refits.of(fitted, X, questions, alike, participants=who, n_resamples=60)
        estimates = column_shares(fitted.components_, SPREADS)
        intervals = refits.intervals(estimates, SPREADS, evidence.clear)
        found.append(list(intervals.values()))
    estimate, low, high = np.transpose(found, (2, 0, 1))
    print(design)
    held = (low <= truth) & (truth <= high + 1e-9)
    rows = {"estimate": estimate, "held": held, "width": high - low, "above 0": low > 0}
    for name, values in {"truth": [truth], **rows}.items():
        print(f"  {name:9}", np.mean(values, axis=0).round(2), flush=True)


def ceilings() -> None:
    print("answers each  lapses  true  estimate  held  own majority  agreement")
    random = np.random.default_rng(0)
    points = random.normal(size=(200, len(WEIGHTS))) * WEIGHTS

    def chances(triplets: np.ndarray, lapses: float) -> np.ndarray:
        return lapses / 2 + (1 - lapses) * expit(triplet_margins(points, triplets))

    for each, lapses in [(2, 0), (5, 0), (2, 0.3), (5, 0.3)]:
        truth = 0.5 + np.abs(chances(random_questions(random, 200, 10**5), lapses) - 0.5).mean()
        found = []
        for _ in range(400):
            asked = random_questions(random, 200, 200).repeat(each, axis=0)
            answers = ordered(random, asked, chances(asked, lapses))
            kept = (answers == asked).all(axis=1).reshape(-1, each).mean(axis=1)
            best, agreement, _ = agreement_ceiling(answers)
            majority = np.maximum(kept, 1 - kept).mean()
            found.append(
                [truth, best.estimate, best.low <= truth <= best.high, majority, agreement]
            )
        print(each, lapses, *np.mean(found, axis=0).round(3), sep="\t")


if __name__ == "__main__":
    with threadpool_limits(1):
        ceilings()
        for seed, design in enumerate(DESIGNS, 1):
            shares(design, seed)
