"""Each term as a `moew` objective. The cases that participants judged are never trained on."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from analysis.fairness import Consistency
from analysis.kinds.training.problem import Problem
from analysis.kinds.training.terms import rule_name
from analysis.metric_learning.features import encode
from moew import Split, objectives
from moew.comparison import HELD_BACK_SHARE
from moew.objectives import Objective
from moew.objectives.base import Predict, Scorer
from survey.rules.refusal import Refusal

FEWEST_RATED_CASES = 20


def accuracy(problem: Problem) -> Objective:
    return objectives.Accuracy(_rule_if_binary(problem))


def auc(problem: Problem) -> Objective:
    return objectives.AUC()


def fpr_gap(problem: Problem) -> Objective:
    return objectives.NegFPRGap(decision_rule(problem), among=problem.compared)


def positive_rate(problem: Problem) -> Objective:
    return objectives.PositiveRate(decision_rule(problem))


def exact_precision(problem: Problem) -> Objective:
    return objectives.PrecisionAtRecall(problem.parameters["recall"], exact=True)


def recall(problem: Problem) -> Objective:
    return objectives.TruePositiveRate(decision_rule(problem))


def worst_class_error(problem: Problem) -> Objective:
    return objectives.NegWorstClassError(_rule_if_binary(problem))


def precision_at_recall(problem: Problem) -> Objective:
    return objectives.PrecisionAtRecall(problem.parameters["recall"])


def cost_per_impression(problem: Problem) -> Objective:
    return objectives.CostPerWrongImpression(problem.parameters["coverage"])


def top_grade(problem: Problem) -> Objective:
    return objectives.TopShareGrade(problem.parameters["coverage"])


def squared_error(problem: Problem) -> Objective:
    return objectives.NegMeanSquaredError()


def worst_relative_error(problem: Problem) -> Objective:
    return objectives.NegWorstRelativeError(
        np.quantile(problem.train.y, [0.25, 0.5, 0.75]).tolist()
    )


def decision_rule(problem: Problem) -> objectives.Rule:
    """How cases are flagged. A search that tunes its threshold stands it in for even odds."""
    parameters = problem.parameters
    match rule_name(parameters):
        case "recall":
            return objectives.Recall(parameters["recall"])
        case "coverage":
            return objectives.Coverage(parameters["coverage"])
        case "shifted":
            return objectives.ShiftedThresholds(parameters["coverage"])
    return objectives.Threshold()


def _rule_if_binary(problem: Problem) -> objectives.Rule | None:
    return decision_rule(problem) if problem.task == "binary" else None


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
    return Consistency()


def rating_agreement(problem: Problem) -> Objective:
    """Half of the rated cases choose the weights, and the other half test them."""
    work = problem.work
    ratings = work.answers.numbers(work.answers.instrument.with_role("rating"))
    means = ratings.groupby("case")["value"].mean()
    if len(means) < FEWEST_RATED_CASES or means.nunique() < 2:
        raise Refusal(
            f"Agreement with ratings needs {FEWEST_RATED_CASES} rated cases whose ratings differ, "
            f"and {len(means)} were rated."
        )
    sign = 1 if problem.parameters["higher_rating"] == "higher" else -1
    rated = Split(encode(problem.features, work.cases.loc[means.index]), sign * means.to_numpy())
    order = np.random.default_rng(work.seed("rated", problem.repeat)).permutation(len(rated))
    parts = np.array_split(order, 2)
    if problem.is_trial:
        parts = np.split(parts[0], [round(len(parts[0]) * (1 - HELD_BACK_SHARE))])
    halves = zip(("validation", "test"), parts, strict=True)
    return Agreement({name: rated.take(rows, name) for name, rows in halves})
