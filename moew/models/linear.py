"""Logistic, hinge and ridge models on standardised features."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from moew.models.base import Model
from moew.models.dense import DenseModel, link_for
from moew.models.losses import HINGE, LOGISTIC, cross_entropy
from moew.models.solvers import Solution, Stopping, lbfgs, newton
from moew.scaling import center_and_scale
from moew.splits import Array, Split

MOST_NEWTON_FEATURES = 300


@dataclass(frozen=True)
class Linear:
    """Minimises Σ wᵢ·lossᵢ + ½·penalty·‖coefficients‖², on standardised features.

    Parameters
    ----------
    loss : {"logistic", "hinge", "ridge"}
    penalty : float or None
        scikit-learn's 1/C for the two classifiers, and its alpha for ridge. By default a tenth of
        the number of features: a model that can fit every training example ignores their weights.
    """

    loss: Literal["logistic", "hinge", "ridge"] = "logistic"
    penalty: float | None = None


class LinearTrainer:
    deterministic, fine_tunes = True, False

    def __init__(self, settings: Linear, train: Split, stopping: Stopping) -> None:
        allowed = ("ridge",) if train.classes is None else ("logistic", "hinge")
        if settings.loss not in allowed:
            raise ValueError(f"The linear loss here is one of {allowed}, not {settings.loss!r}.")
        n_features = train.X.shape[1]
        penalty = n_features / 10 if settings.penalty is None else settings.penalty
        if not 0 < penalty < np.inf:
            raise ValueError("penalty must be positive.")
        self._loss, self._link, self._stopping = settings.loss, link_for(train), stopping
        self._center, self._scale = center_and_scale(train.X)
        self._design = np.hstack([(train.X - self._center) / self._scale, np.ones((len(train), 1))])
        self._design32 = self._design.astype(np.float32)
        self._penalty = np.append(np.full(n_features, penalty), 0.0)
        self._targets = train.y[:, None]
        if train.classes is not None:
            scored = [1] if self._link == "sigmoid" else np.arange(len(train.classes))
            self._targets = np.where(self._targets == scored, 1.0, -1.0)

    def fit(self, weights: Array, best: Model | None, seed: int) -> list[Model]:
        start = np.zeros((len(self._penalty), self._targets.shape[1]))
        if isinstance(best, DenseModel):
            start = np.vstack(best.layers[0])
        return [self._export(self._solve(row, start)) for row in weights]

    def _solve(self, weights: Array, start: Array) -> Solution:
        design, targets, penalty = self._design, self._targets, self._penalty
        if self._loss == "ridge":
            weighted = design.T * weights
            theta = np.linalg.solve(weighted @ design + np.diag(penalty), weighted @ targets)
            return Solution(theta, 1, True)
        if self._loss == "logistic" and self._link == "softmax":
            return lbfgs(design, targets, weights, cross_entropy, penalty, start, self._stopping)
        loss = HINGE if self._loss == "hinge" else LOGISTIC
        if len(penalty) > MOST_NEWTON_FEATURES:
            return lbfgs(design, targets, weights, loss, penalty, start, self._stopping)
        each_class = [
            newton(design, self._design32, signs, weights, loss, penalty, column, self._stopping)
            for signs, column in zip(targets.T, start.T, strict=True)
        ]
        thetas, counts, converged = zip(*each_class, strict=True)
        return Solution(np.column_stack(thetas), max(counts), all(converged))

    def _export(self, solution: Solution) -> DenseModel:
        theta, n_iter, converged = solution
        layers = [(theta[:-1], theta[-1])]
        return DenseModel(self._center, self._scale, layers, self._link, n_iter, converged)
