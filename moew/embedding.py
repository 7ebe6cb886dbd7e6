"""The low-dimensional description z(x, y) of each example, on which its weight depends."""

import numpy as np

from moew.models.network import require_torch
from moew.objectives.base import numbers
from moew.recipe import Embedding, Recipe
from moew.scaling import principal_components, standardize, whiten
from moew.splits import Array, Split
from moew.tabular import describe_in_numbers

# Fifty candidates cannot cover many more than a dozen dimensions.
MOST_GROUPS = 6
MOST_CLASSES_WITH_FEATURES = 4


def embed(train: Split, recipe: Recipe, seed: int, device: str | None = "cpu") -> Array:
    """One row of z for each training example. Only the autoencoder uses ``device``."""
    if recipe.embedding == "autoencoder":
        require_torch()
        from moew.autoencoder import encode  # Loads torch.

        embedding = encode(train, recipe, seed, device)
    elif recipe.embedding == "given":
        embedding = numbers(train, "embedding").reshape(len(train), -1)
    else:
        label, context = _label_columns(train), _context(train, recipe)
        products = (label[:, :, None] * context[:, None, :]).reshape(len(train), -1)
        embedding = np.hstack([label, context, products])
    if not recipe.whiten:
        return embedding
    return np.hstack([whiten(embedding), np.ones((len(train), 1))])


def _label_columns(train: Split) -> Array:
    if train.classes is None:
        # No slope in the target can put weight on both of its tails.
        target = standardize(train.y[:, None])
        return np.hstack([target, np.abs(target)])
    return (train.y[:, None] == np.arange(1, len(train.classes))).astype(float)


def context_kind(train: Split, recipe: Recipe) -> Embedding:
    """What the weights depend on beside the label."""
    if recipe.embedding != "auto":
        return recipe.embedding
    if train.classes is not None and len(train.classes) > MOST_CLASSES_WITH_FEATURES:
        return "labels"
    return "groups" if "groups" in train.side else "components"


def _context(train: Split, recipe: Recipe) -> Array:
    kind = context_kind(train, recipe)
    if kind == "groups":
        return _group_indicators(train.groups)
    if kind == "components":
        return principal_components(
            standardize(describe_in_numbers(train.given)), recipe.dimensions
        )
    return np.empty((len(train), 0))


def _group_indicators(groups: Array) -> Array:
    """A column for each of the largest groups; the remaining rows are the reference."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    largest = np.argsort(-sizes, kind="stable")[:MOST_GROUPS][:-1]
    return (codes[:, None] == largest).astype(float)
