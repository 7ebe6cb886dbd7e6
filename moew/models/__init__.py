"""The models whose training examples are weighted."""

from typing import TypeAlias

from sklearn.base import BaseEstimator

from moew.models.base import Trainer
from moew.models.dense import DenseModel
from moew.models.linear import Linear, LinearTrainer
from moew.models.network import Network, require_torch
from moew.models.solvers import Stopping
from moew.models.wrapped import WrappedTrainer
from moew.recipe import Recipe
from moew.splits import Split

__all__ = ["DenseModel", "Linear", "Network"]

ModelChoice: TypeAlias = str | Linear | Network | BaseEstimator

NAMED: dict[str, Linear | Network] = {
    "logistic": Linear("logistic"),
    "hinge": Linear("hinge"),
    "ridge": Linear("ridge"),
    "network": Network(),
}


def as_model(model: ModelChoice) -> Linear | Network | BaseEstimator:
    settings = NAMED.get(model) if isinstance(model, str) else model
    if not isinstance(settings, Linear | Network | BaseEstimator):
        raise ValueError(
            f"model must be one of {list(NAMED)}, a Linear, a Network or a scikit-learn "
            f"estimator, not {model!r}."
        )
    return settings


def make_trainer(
    model: ModelChoice, train: Split, recipe: Recipe, stopping: Stopping | None = None
) -> Trainer:
    settings = as_model(model)
    if isinstance(settings, Linear):
        return LinearTrainer(settings, train, stopping or Stopping())
    if isinstance(settings, Network):
        require_torch()
        from moew.models.stacked import StackedTrainer  # Loads torch.

        return StackedTrainer(settings, train, recipe)
    return WrappedTrainer(settings, train)
