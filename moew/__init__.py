"""Metric-optimised example weights: train a model for any objective by weighting its examples."""

from moew import objectives
from moew.comparison import Comparison, Interval, compare, final_scores
from moew.decision_rule import DecisionRule
from moew.estimators import MOEWClassifier, MOEWRegressor
from moew.models import DenseModel, Linear, Network
from moew.recipe import PAPER, Recipe
from moew.rivals import with_weighting
from moew.run import ObjectiveError, Run
from moew.search import Search
from moew.splits import Split, random_splits

__all__ = [
    "PAPER",
    "Comparison",
    "DecisionRule",
    "DenseModel",
    "Interval",
    "Linear",
    "MOEWClassifier",
    "MOEWRegressor",
    "Network",
    "ObjectiveError",
    "Recipe",
    "Run",
    "Search",
    "Split",
    "compare",
    "final_scores",
    "objectives",
    "random_splits",
    "with_weighting",
]
