"""The settings that a recipe leaves open, chosen from the data, the model and the objective."""

import numpy as np
from scipy.special import ndtri

from moew.embedding import context_kind
from moew.importance import Importance
from moew.models import Linear, ModelChoice, as_model
from moew.objectives import NegFPRGap, Objective, WithTrainingRows
from moew.objectives.wrappers import is_custom, parts_of
from moew.recipe import Recipe
from moew.splits import Split

ROWS_PER_COEFFICIENT = 50  # With this many, a linear model scores its own rows much as new ones.
ZOOM = 0.05
FEWEST_ROWS_TO_SEE_A_SHIFT = 300
FALSE_ALARM_RATE = 0.01


def choose_radius(recipe: Recipe, fine_tunes: bool, train: Split) -> float:
    if recipe.radius is not None:
        return recipe.radius
    return 1.0 if fine_tunes and train.classes is not None else 3.0


def choose_zoom(recipe: Recipe, model: ModelChoice, train: Split) -> float:
    """Slight weights on groups move a small model far, so its search needs fine steps."""
    if recipe.zoom is not None:
        return recipe.zoom
    by_groups = recipe.radius is None and context_kind(train, recipe) == "groups"
    return ZOOM if by_groups and _is_small(model, train) else 1.0


def choose_training_rows(
    recipe: Recipe,
    objective: Objective,
    model: ModelChoice,
    importance: Importance,
    train: Split,
    validation: Split,
) -> bool:
    """Whether to score candidates on the training rows as well as the validation rows.

    A gap between groups rests on a few of the validation rows, and the search fits their luck.
    A user's own objective is left alone, since it may hold arrays that match validation only.
    """
    parts = parts_of(objective)
    if any(isinstance(part, WithTrainingRows) for part in parts):
        return False
    if recipe.training_rows is not None:
        return recipe.training_rows
    return (
        any(isinstance(part, NegFPRGap) for part in parts)
        and _is_small(model, train)
        and len(validation) >= FEWEST_ROWS_TO_SEE_A_SHIFT
        and may_pool(objective, model, importance, train, validation)
    )


def may_pool(
    objective: Objective,
    model: ModelChoice,
    importance: Importance,
    train: Split,
    validation: Split,
) -> bool:
    """Whether a built-in objective can take a linear model's training rows for validation rows."""
    return (
        not any(
            is_custom(part) or isinstance(part, WithTrainingRows) for part in parts_of(objective)
        )
        and isinstance(as_model(model), Linear)
        and (importance is None or importance == "labels")  # Any other declares a shift.
        and _look_alike(train, validation)
    )


def _is_small(model: ModelChoice, train: Split) -> bool:
    if not isinstance(as_model(model), Linear) or train.classes is None or len(train.classes) > 2:
        return False
    return len(train) >= ROWS_PER_COEFFICIENT * (train.X.shape[1] + 1)


def _look_alike(train: Split, validation: Split) -> bool:
    """No feature, group, label, or product of the label with those, differs in its mean."""
    if "groups" not in validation.side or set(validation.side) - set(train.side):
        return False
    X, y = np.vstack([train.X, validation.X]), np.concatenate([train.y, validation.y])
    groups = np.concatenate([train.groups, validation.groups])
    names, sizes = np.unique(groups, return_counts=True)
    context = np.hstack([X, groups[:, None] == names[sizes >= ROWS_PER_COEFFICIENT]])
    context -= context.mean(axis=0)
    columns = np.column_stack([y, context, context * (y - y.mean())[:, None]])
    differences = columns[: len(train)].mean(axis=0) - columns[len(train) :].mean(axis=0)
    errors = columns.std(axis=0) * np.sqrt(1 / len(train) + 1 / len(validation))
    limit = ndtri(1 - FALSE_ALARM_RATE / (2 * len(errors)))
    return bool((np.abs(differences) <= limit * errors + 1e-12).all())
