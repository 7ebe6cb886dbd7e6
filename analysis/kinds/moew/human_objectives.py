"""Objectives that come from participants' judgments. The judged cases are never trained on."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from analysis.fairness import consistency
from analysis.fairness.neighbours import nearest_cases
from analysis.kinds.moew.problem import Problem
from analysis.kinds.shared.chosen_metric import ChosenMetric
from analysis.metric_learning.features import encode
from moew import Split
from moew.objectives import Objective
from moew.objectives.base import Predict, Scorer
from survey.rules.refusal import Refusal

FEWEST_RATED_CASES = 20


@dataclass(frozen=True, eq=False)
class Consistency(Objective):
    """Among a split's own cases. `points` places every case of the problem under the metric."""

    points: np.ndarray

    score_range = (0.0, 1.0)

    def bind(self, split: Split, train: Split) -> Scorer:
        neighbours = nearest_cases(self.points[split.column("row")])
        return lambda predict: consistency(predict(split), neighbours)


@dataclass(frozen=True, eq=False)
class Agreement(Objective):
    """Spearman's correlation with mean ratings, on rated cases of its own for each split."""

    rated: dict[str, Split]

    score_range = (-1.0, 1.0)

    def bind(self, split: Split, train: Split) -> Scorer:
        own = self.rated[split.name]
        ranks = stats.rankdata(own.y)

        def score(predict: Predict) -> float:
            output = predict(own)
            return np.corrcoef(stats.rankdata(output), ranks)[0, 1] if np.ptp(output) else np.nan

        return score


def learned_consistency(problem: Problem) -> Objective:
    return Consistency(ChosenMetric(problem.work).in_use().transform(problem.cases))


def rating_agreement(problem: Problem) -> Objective:
    """Half of the rated cases choose the weights, and the other half test them."""
    work = problem.work
    means = work.answers.numbers("rating").groupby("case")["value"].mean()
    if len(means) < FEWEST_RATED_CASES or means.nunique() < 2:
        raise Refusal(
            f"Agreement with ratings needs {FEWEST_RATED_CASES} rated cases whose ratings differ, "
            f"and {len(means)} were rated."
        )
    sign = 1 if problem.parameters["higher_rating"] == "higher" else -1
    rated = Split(encode(problem.features, work.cases.loc[means.index]), sign * means.to_numpy())
    order = np.random.default_rng(work.seed("rated", problem.repeat)).permutation(len(rated))
    halves = zip(("validation", "test"), np.array_split(order, 2), strict=True)
    return Agreement({name: rated.take(rows, name) for name, rows in halves})
