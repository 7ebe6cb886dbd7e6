"""Objectives made from other objectives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from moew.objectives.base import (
    Function,
    Objective,
    ObjectiveLike,
    Predict,
    Range,
    Scorer,
    WeightedSum,
    as_objective,
)
from moew.splits import Split
from moew.tabular import stack_rows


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

    @property
    def score_range(self) -> Range:
        worst_shortfall = max(0, self.at_least - as_objective(self.constraint).score_range[0])
        return self.floor - worst_shortfall, as_objective(self.objective).score_range[1]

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

    @property
    def score_range(self) -> Range:
        return as_objective(self.objective).score_range

    def bind(self, split: Split, train: Split) -> Scorer:
        if split.name == "validation":
            split = with_rows_of(split, train)
        return as_objective(self.objective).bind(split, train)


def with_rows_of(split: Split, train: Split) -> Split:
    side = {key: np.concatenate([v, train.column(key)]) for key, v in split.side.items()}
    X, y = stack_rows(split.given, train.given), np.concatenate([split.y, train.y])
    return replace(split, X=X, y=y, side=side)


def map_parts(objective: ObjectiveLike, change: Callable[[Objective], Objective]) -> Objective:
    """Rebuild a sum or a wrapper with ``change`` applied to each part, from the inside out."""
    whole = as_objective(objective)
    if type(whole) is WeightedSum:
        whole = WeightedSum([(weight, map_parts(term, change)) for weight, term in whole.terms])
    elif type(whole) is SubjectTo:
        inner = map_parts(whole.objective, change)
        whole = replace(whole, objective=inner, constraint=map_parts(whole.constraint, change))
    elif type(whole) is WithTrainingRows:
        whole = WithTrainingRows(map_parts(whole.objective, change))
    return change(whole)


def signed_parts(objective: ObjectiveLike, sign: int = 1) -> Iterator[tuple[Objective, int]]:
    """Every objective inside it and then itself, each with −1 if it counts against the whole."""
    whole = as_objective(objective)
    if type(whole) is WeightedSum:
        for weight, term in whole.terms:
            yield from signed_parts(term, -sign if weight < 0 else sign)
    elif type(whole) is SubjectTo:
        yield from signed_parts(whole.objective, sign)
        yield from signed_parts(whole.constraint)
    elif type(whole) is WithTrainingRows:
        yield from signed_parts(whole.objective, sign)
    yield whole, sign


def parts_of(objective: ObjectiveLike) -> list[Objective]:
    return [part for part, _ in signed_parts(objective)]


def is_custom(part: Objective) -> bool:
    """Whether a user wrote it, as a function or a subclass."""
    return isinstance(part, Function) or not type(part).__module__.startswith("moew.objectives.")
