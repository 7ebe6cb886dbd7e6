"""Importance weights π: how much likelier an example is in validation than in training."""

from collections.abc import Callable

import numpy as np
from sklearn.linear_model import LogisticRegression

from moew.scaling import standardize
from moew.splits import Array, Split
from moew.tabular import Features, describe_in_numbers, stack_rows

Importance = str | Callable[[Array, Array], Array] | None

TARGET_BINS = 5
LARGEST_DENSITY_RATIO = 20.0


def importance_weights(importance: Importance, train: Split, validation: Split) -> Array:
    """One weight for each training example, with mean 1."""
    if importance is None:
        weights = np.ones(len(train))
    elif callable(importance):
        weights = importance(train.X, train.labels)
    elif importance == "labels":
        weights = label_ratio(train, validation)
    elif importance == "covariates":
        weights = density_ratio(train.given, validation.given)
    elif importance == "given":
        weights = train.column("importance")
    else:
        raise ValueError(
            "importance must be 'labels', 'covariates', 'given', a function of (X, y) or None, "
            f"not {importance!r}."
        )
    weights = np.asarray(weights, dtype=float)
    if weights.shape != (len(train),):
        raise ValueError(f"Expected {len(train)} importance weights, got shape {weights.shape}.")
    if not np.isfinite(weights).all() or weights.min() < 0 or weights.max() == 0:
        raise ValueError("Importance weights must be finite, not negative and not all zero.")
    return weights / weights.mean()


def label_ratio(train: Split, validation: Split) -> Array:
    """Each label's share in validation over its share in training.

    A numeric target is cut into bins first. A label that validation lacks keeps a ratio of 1,
    since a ratio of 0 would remove it from the model.
    """
    labels, wanted = train.y, validation.y
    if train.classes is None:
        edges = np.quantile(labels, np.linspace(0, 1, TARGET_BINS + 1)[1:-1])
        labels, wanted = np.searchsorted(edges, labels), np.searchsorted(edges, wanted)
    training_share = np.bincount(labels)[labels] / len(labels)
    validation_share = np.bincount(wanted, minlength=labels.max() + 1)[labels] / len(wanted)
    return np.where(validation_share > 0, validation_share / training_share, 1.0)


def density_ratio(X: Features, X_val: Features) -> Array:
    """Estimate p_validation(x) / p_training(x) from a classifier that tells the two apart.

    It sees each feature and its square, so it finds shifts in both location and spread.
    """
    features, size = standardize(describe_in_numbers(stack_rows(X, X_val))), X.shape[0]
    features = np.hstack([features, standardize(features**2)])
    from_validation = np.arange(len(features)) >= size
    classifier = LogisticRegression(C=0.1, max_iter=1000).fit(features, from_validation)
    log_ratio = classifier.decision_function(features[:size]) + np.log(size / X_val.shape[0])
    return np.exp(np.minimum(log_ratio, np.log(LARGEST_DENSITY_RATIO)))
