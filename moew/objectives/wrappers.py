"""Objectives made from other objectives."""

from dataclasses import dataclass, replace

import numpy as np

from moew.objectives.base import Objective, ObjectiveLike, Predict, Scorer, as_objective
from moew.splits import Split


@dataclass(frozen=True)
class SubjectTo(Objective):
    """The best ``objective`` among models whose ``constraint`` is at least ``at_least``.

    A model that misses the constraint scores ``floor`` less its shortfall, so it loses to every
    model that meets it, and the search is led towards those. ``floor`` must not exceed the
    objective's lowest value; the default suits rates and their negatives.
    """

    objective: ObjectiveLike
    constraint: ObjectiveLike
    at_least: float
    floor: float = -1.0

    def bind(self, split: Split, train: Split) -> Scorer:
        objective = as_objective(self.objective).bind(split, train)
        constraint = as_objective(self.constraint).bind(split, train)

        def score(predict: Predict) -> float:
            shortfall = self.at_least - constraint(predict)
            if not shortfall <= 0:
                return self.floor - shortfall
            value = objective(predict)
            if value < self.floor:
                raise ValueError(f"The objective was {value:g}; give SubjectTo a lower floor.")
            return value

        return score


@dataclass(frozen=True)
class WithTrainingRows(Objective):
    """Choose among candidates by ``objective`` on the validation and training rows together.

    More rows make a noisy score steadier. It is sound only when both come from one distribution
    and the model is too small to overfit. Test rows are still scored alone.
    """

    objective: ObjectiveLike

    def bind(self, split: Split, train: Split) -> Scorer:
        if split.name == "validation":
            side = {key: np.concatenate([v, train.column(key)]) for key, v in split.side.items()}
            X, y = np.vstack([split.X, train.X]), np.concatenate([split.y, train.y])
            split = replace(split, X=X, y=y, side=side)
        return as_objective(self.objective).bind(split, train)
