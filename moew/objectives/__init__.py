"""Scores to maximise. Those named ``Neg...`` are minus an error, as in scikit-learn."""

from moew.objectives.base import Objective, Predict, Scorer, WeightedSum
from moew.objectives.classification import (
    Accuracy,
    CostPerWrongImpression,
    NegFPRGap,
    NegWorstClassError,
    PositiveRate,
    Precision,
    TruePositiveRate,
)
from moew.objectives.decisions import Coverage, Recall, Rule, ShiftedThresholds, Threshold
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
    "Precision",
    "PrecisionAtRecall",
    "Predict",
    "Recall",
    "Rule",
    "Scorer",
    "ShiftedThresholds",
    "SubjectTo",
    "Threshold",
    "TopShareGrade",
    "TruePositiveRate",
    "WeightedSum",
    "WithTrainingRows",
]
