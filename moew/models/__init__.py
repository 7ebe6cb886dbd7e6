"""The models whose training examples are weighted."""

from typing import TypeAlias

from sklearn.base import BaseEstimator

from moew.models.base import Trainer
from moew.models.dense import DenseModel
from moew.models.linear import Linear, LinearTrainer
from moew.models.network import Network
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


def make_trainer(model: ModelChoice, train: Split, recipe: Recipe) -> Trainer:
    settings = NAMED.get(model) if isinstance(model, str) else model
    if isinstance(settings, Linear):
        return LinearTrainer(settings, train)
    if isinstance(settings, Network):
        from moew.models.stacked import StackedTrainer  # Loads torch.

        return StackedTrainer(settings, train, recipe)
    if isinstance(settings, BaseEstimator):
        return WrappedTrainer(settings, train)
    raise ValueError(
        f"model must be one of {list(NAMED)}, a Linear, a Network or a scikit-learn estimator, "
        f"not {model!r}."
    )
