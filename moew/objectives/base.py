"""What an objective is, and how plain functions and sums become one."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np
from numpy.typing import ArrayLike

from moew.splits import Array, Split, as_split

Predict = Callable[[Split], Array]
Scorer = Callable[[Predict], float]
ObjectiveLike = Callable[..., float]
Range = tuple[float, float]

UNBOUNDED, RATE, MINUS_RATE, MINUS_ERROR = (-inf, inf), (0.0, 1.0), (-1.0, 0.0), (-inf, 0.0)


class Objective(ABC):
    """A score of a model on some data. Larger is always better.

    Objectives add, and multiply by numbers: ``Accuracy() + 0.5 * NegFPRGap()``.
    """

    @property
    def score_range(self) -> Range:
        """The lowest and highest possible scores, which no interval will pass."""
        return UNBOUNDED

    @abstractmethod
    def bind(self, split: Split, train: Split) -> Scorer:
        """Check ``split``, prepare what every candidate shares, and return their scorer.

        The scorer receives ``predict``, which gives the candidate's output for any ``Split``:
        this one, ``train``, or one of the objective's own. An error raised here stops the
        search; one raised by the scorer fails only that candidate.
        """

    def __call__(self, y: ArrayLike, output: ArrayLike, **side: ArrayLike) -> float:
        """Score one output directly. Classes are 0, 1, ... in the order of its columns."""
        outputs = np.asarray(output, dtype=float)
        split = as_split(side.pop("X", np.empty((len(outputs), 0))), y, side)
        return float(self.bind(split, split)(lambda _: outputs))

    def __add__(self, other: ObjectiveLike) -> "WeightedSum":
        return WeightedSum([(1.0, self), (1.0, other)])

    __radd__ = __add__

    def __mul__(self, weight: float) -> "WeightedSum":
        return WeightedSum([(weight, self)])

    __rmul__ = __mul__


@dataclass(frozen=True)
class WeightedSum(Objective):
    """The sum of ``weight * objective`` over ``terms``."""

    terms: Sequence[tuple[float, ObjectiveLike]]

    @property
    def score_range(self) -> Range:
        ends = [
            sorted(weight * end for end in as_objective(term).score_range)
            for weight, term in self.terms
            if weight
        ]
        return sum(low for low, _ in ends), sum(high for _, high in ends)

    def bind(self, split: Split, train: Split) -> Scorer:
        bound = [(weight, as_objective(term).bind(split, train)) for weight, term in self.terms]
        return lambda predict: sum(weight * scorer(predict) for weight, scorer in bound)


@dataclass(frozen=True)
class Function(Objective):
    """``function(y, output)``, given any side columns that it requires by name.

    ``y`` holds the user's labels, or with ``gets_positions`` 0, 1 and so on. Left as None, a search
    finds out which the function expects.
    """

    function: ObjectiveLike
    gets_positions: bool | None = None

    def bind(self, split: Split, train: Split) -> Scorer:
        side = {
            parameter.name: split.column(parameter.name)
            for parameter in list(inspect.signature(self.function).parameters.values())[2:]
            if parameter.default is parameter.empty
            and parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD)
        }
        y = split.y if self.gets_positions else split.labels
        # Copies, so that a function which sorts or rounds in place harms no other score.
        return lambda predict: self.function(y.copy(), predict(split).copy(), **side)


def as_objective(objective: ObjectiveLike) -> Objective:
    if isinstance(objective, Objective):
        return objective
    if isinstance(objective, type):
        raise TypeError(f"Pass an instance, {objective.__name__}(), as the objective.")
    if hasattr(objective, "_score_func"):
        raise TypeError("An objective is a function of (y, output), not a scikit-learn scorer.")
    if not callable(objective):
        raise TypeError(f"An objective is a function of (y, output), not {objective!r}.")
    return Function(objective)


def positives(split: Split) -> Array:
    """Which rows belong to the second of two classes."""
    many = split.classes is not None and len(split.classes) > 2
    if many or not np.isin(split.y, (0, 1)).all():
        raise ValueError("This objective needs two classes, given as 0 and 1 in a direct call.")
    return split.y == 1


def numbers(split: Split, key: str) -> Array:
    """A side column that must hold finite numbers."""
    column = split.column(key)
    if column.dtype.kind not in "biuf" or not np.isfinite(column).all():
        raise ValueError(f"The {split.name} data's side column {key!r} must be finite numbers.")
    return column.astype(float)
