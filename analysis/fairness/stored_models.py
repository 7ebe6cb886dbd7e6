"""Boosted trees and smoothed scores as plain numbers, which JSON can hold."""

from typing import Literal, Self

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier

from analysis.fairness.remedies import NeighbourSmoother


class _Plain(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Tree(_Plain):
    """A number for each node, the root first. A leaf has 0 for both children.

    A case goes `left` if its `feature` is at most `threshold`, and gets its leaf's `value`.
    """

    feature: list[NonNegativeInt] = Field(min_length=1)
    threshold: list[float]
    left: list[NonNegativeInt]
    right: list[NonNegativeInt]
    value: list[float]

    @model_validator(mode="after")
    def _every_path_ends(self) -> Self:
        count = len(self.feature)
        if any(len(numbers) != count for _, numbers in self):
            raise ValueError("a tree's lists must be equally long")
        for node, children in enumerate(zip(self.left, self.right, strict=True)):
            if any(children) and not node < min(children) <= max(children) < count:
                raise ValueError("a node's children must come after it")
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        values, pending = np.empty(len(X)), [(0, np.arange(len(X)))]
        while pending:
            node, rows = pending.pop()
            if self.left[node]:
                goes_left = X[rows, self.feature[node]] <= self.threshold[node]
                pending += [
                    (self.left[node], rows[goes_left]),
                    (self.right[node], rows[~goes_left]),
                ]
            else:
                values[rows] = self.value[node]
        return values


class _LogOddsModel(_Plain):
    """Its probability is the sigmoid of ``slope * score + shift``."""

    slope: float = 1.0
    shift: float = 0.0

    def score(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def output(self, X: np.ndarray) -> np.ndarray:
        return expit(self.slope * self.score(X) + self.shift)


class BoostedTrees(_LogOddsModel):
    """Its score is the sum of the trees' values."""

    kind: Literal["trees"] = "trees"
    trees: list[Tree] = Field(min_length=1)

    @classmethod
    def from_fitted(cls, model: HistGradientBoostingClassifier) -> Self:
        """For two classes, and features that are numbers and never missing."""
        # scikit-learn has no public way to read these trees.
        names = {"feature": "feature_idx", "threshold": "num_threshold"}
        trees = [
            Tree(**{name: tree.nodes[names.get(name, name)].tolist() for name in Tree.model_fields})
            for (tree,) in model._predictors
        ]
        return cls(trees=trees, shift=model._baseline_prediction.item())

    def score(self, X: np.ndarray) -> np.ndarray:
        by_column = np.asfortranarray(X)
        return sum((tree.predict(by_column) for tree in self.trees), np.zeros(len(X)))


class SmoothedScore(_LogOddsModel):
    """Its score is the mean of `scores` over the `points` that are like ``components @ x``."""

    kind: Literal["smoothed"] = "smoothed"
    components: list[list[float]]
    neighbours: PositiveInt
    radius: NonNegativeFloat = 0  # files of format 2 have none, and keep their outputs
    points: list[list[float]]
    scores: list[float]

    def score(self, X: np.ndarray) -> np.ndarray:
        smoother = NeighbourSmoother(self.neighbours, radius=self.radius)
        return smoother.fit(self.points, self.scores).predict(X @ np.array(self.components).T)
