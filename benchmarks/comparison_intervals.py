"""Do the intervals on what matters, and the agreement ceiling, hold a planted truth?

Run: python -m benchmarks.comparison_intervals [studies]
"""

import sys

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from analysis.metric_learning import PairMetric, TripletMetric
from analysis.metric_learning.comparison_measures import agreement_ceiling, importance_intervals
from analysis.metric_learning.comparisons import triplet_margins
from analysis.metric_learning.metric import column_shares
from tests.support.simulated_comparisons import (
    answered_pairs,
    answered_triplets,
    ordered,
    random_questions,
)

# The last two features do not matter at all.
WEIGHTS = np.array([2, 1.2, 0.6, 0.3, 0, 0])
SPREADS = {str(column): np.diag(row) for column, row in enumerate(np.eye(len(WEIGHTS)))}
# The kind of question, participants, answers each, and how far participants' weights differ.
DESIGNS = [("triplets", 10, 30, 0), ("triplets", 20, 60, 0.4), ("pairs", 20, 60, 0)]


def study(
    random: np.random.Generator, X: np.ndarray, kind: str, n_people: int, each: int, sd: float
) -> tuple[TripletMetric | PairMetric, list[np.ndarray], np.ndarray]:
    own = [X * WEIGHTS * random.lognormal(0, sd, len(WEIGHTS)) for _ in range(n_people)]
    who = np.arange(n_people).repeat(each)
    if kind == "triplets":
        triplets = np.vstack([answered_triplets(random, points, each) for points in own])
        return TripletMetric().fit(X, triplets, who), [triplets], who
    given = [answered_pairs(random, points, each, random.normal(0, 0.7))[:2] for points in own]
    answers = [np.concatenate(column) for column in zip(*given, strict=True)]
    return PairMetric().fit(X, *answers, who), answers, who


def shares(n_studies: int) -> None:
    random = np.random.default_rng(1)
    X = random.normal(size=(200, len(WEIGHTS)))
    for kind, n_people, each, sd in DESIGNS:
        # Where people differ, the truth is the metric of a very large panel.
        planted = study(random, X, kind, 1000, each, sd)[0].components_ if sd else np.diag(WEIGHTS)
        truth = np.array(list(column_shares(planted, SPREADS).values())) * (WEIGHTS > 0)
        truth /= truth.sum()
        found = []
        for _ in range(n_studies):
            fitted, answers, who = study(random, X, kind, n_people, each, sd)
            intervals = importance_intervals(
                fitted, X, *answers, spreads=SPREADS, participants=who, n_resamples=60
            )
            found.append(list(intervals.values()))
        estimate, low, high = np.transpose(found, (2, 0, 1))
        print(f"{kind}, {n_people} people with {each} each, weights' spread {sd}")
        held = (low <= truth) & (truth <= high)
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
        shares(int(sys.argv[1]) if sys.argv[1:] else 60)
