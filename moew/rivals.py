"""What a practitioner would try before MOEW, each as an estimator with the same budget."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from moew.embedding import context_kind
from moew.estimators import BaseMOEW, objective_of
from moew.recipe import as_recipe
from moew.splits import Split, encode_labels
from moew.thresholds import can_tune

BASELINES = ("uniform", "importance")
SIMPLEST_FIRST = (
    *BASELINES,
    "threshold",
    "group_thresholds",
    "class_weights",
    "group_weights",
    "moew",
)


def with_weighting(estimator: BaseMOEW, weighting: str) -> BaseMOEW:
    """A copy with the same model and budget, that trains by one of ``SIMPLEST_FIRST``."""
    if weighting not in SIMPLEST_FIRST:
        raise ValueError(f"weighting must be one of {SIMPLEST_FIRST}, not {weighting!r}.")
    recipe = as_recipe(estimator.recipe)
    unweighted = {"recipe": replace(recipe, radius=0.0), "importance": None}
    # The paper's recipe sizes its ball for an autoencoder, so these take the default's.
    by_cell = replace(recipe, guided=False, whiten=True, start_at_zero=True, radius=None)
    changes: dict[str, dict[str, Any]] = {
        "uniform": unweighted | {"threshold": "fixed"},
        "importance": {"recipe": unweighted["recipe"], "threshold": "fixed"},
        "threshold": unweighted | {"threshold": "tuned"},
        "group_thresholds": unweighted | {"threshold": "by_group"},
        "class_weights": {"recipe": replace(by_cell, embedding="labels")},
        "group_weights": {"recipe": replace(by_cell, embedding="groups")},
        "moew": {},
    }
    return clone(estimator).set_params(**changes[weighting])


def weightings_for(estimator: BaseMOEW, train: Split, group_thresholds: bool = False) -> list[str]:
    """The baselines, MOEW, and the rivals that could change this objective's score."""
    objective, found = objective_of(estimator), [*BASELINES, "moew"]
    train = encode_labels(train, np.unique(train.y) if is_classifier(estimator) else None, "")
    if can_tune(objective, "tuned", train):
        found.append("threshold")
    by_groups = context_kind(train, as_recipe(estimator.recipe)) == "groups"
    found.append("group_weights" if by_groups else "class_weights")
    is_allowed = group_thresholds or estimator.threshold == "by_group"
    if is_allowed and can_tune(objective, "by_group", train):
        found.append("group_thresholds")
    return found
