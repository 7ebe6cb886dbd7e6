"""Scores to maximise. Those named ``Neg...`` are minus an error, as in scikit-learn."""

from moew.objectives.base import Objective, Predict, Scorer, WeightedSum
from moew.objectives.classification import (
    Accuracy,
    CostPerWrongImpression,
    NegFPRGap,
    NegWorstClassError,
    PositiveRate,
)
from moew.objectives.decisions import Coverage, Rule, ShiftedThresholds, Threshold
from moew.objectives.ranking import AUC, PrecisionAtRecall, TopShareGrade
from moew.objectives.regression import NegMeanSquaredError, NegWorstRelativeError
from moew.objectives.wrappers import SubjectTo, WithTrainingRows

__all__ = [
    "AUC",
    "Accuracy",
    "CostPerWrongImpression",
    "Coverage",
    "NegFPRGap",
    "NegMeanSquaredError",
    "NegWorstClassError",
    "NegWorstRelativeError",
    "Objective",
    "PositiveRate",
    "PrecisionAtRecall",
    "Predict",
    "Rule",
    "Scorer",
    "ShiftedThresholds",
    "SubjectTo",
    "Threshold",
    "TopShareGrade",
    "WeightedSum",
    "WithTrainingRows",
]
