"""Each term as a `moew` objective, with the job's settings."""

import numpy as np

from analysis.kinds.moew.problem import Problem
from moew import objectives
from moew.objectives import Objective


def accuracy(problem: Problem) -> Objective:
    return objectives.Accuracy(_rule(problem) if problem.task == "binary" else None)


def auc(problem: Problem) -> Objective:
    return objectives.AUC()


def fpr_gap(problem: Problem) -> Objective:
    return objectives.NegFPRGap(_rule(problem), among=problem.compared)


def positive_rate(problem: Problem) -> Objective:
    return objectives.PositiveRate(_rule(problem))


def worst_class_error(problem: Problem) -> Objective:
    return objectives.NegWorstClassError()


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


def _rule(problem: Problem) -> objectives.Rule:
    """How cases are flagged. An objective with a share of its own is measured at that share."""
    share = problem.parameters.get("coverage")
    decisions = problem.parameters.get("decisions", "coverage" if share else "threshold")
    if decisions == "threshold":
        return objectives.Threshold()
    rule = objectives.ShiftedThresholds if decisions == "shifted" else objectives.Coverage
    return rule(problem.parameters["coverage"])
