"""Running a world many times, and counting what its findings got wrong."""

import pkgutil
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NamedTuple, Self

import numpy as np
from django.db import transaction

from analysis.jobs.results import Row
from benchmarks.referee import worlds

KINDS = [module.name for module in pkgutil.iter_modules(worlds.__path__)]
MOST_FALSE_CLAIMS, LEAST_COVERAGE = 0.075, 0.92


class Verdict(NamedTuple):
    """On one study.

    Attributes
    ----------
    is_false
        Whether its words claim anything that is not so.
    covered
        For each interval that it gave, whether that holds the truth.
    is_found
        Whether its words name what was planted, or None if nothing was.
    """

    is_false: bool
    covered: Sequence[bool] = ()
    is_found: bool | None = None


World = Callable[[np.random.Generator], Verdict]


class Score(NamedTuple):
    false_claims: float
    coverage: float | None
    power: float | None

    @classmethod
    def of(cls, verdicts: Sequence[Verdict]) -> Self:
        covered = [one for verdict in verdicts for one in verdict.covered]
        found = [verdict.is_found for verdict in verdicts if verdict.is_found is not None]
        return cls(
            float(np.mean([verdict.is_false for verdict in verdicts])),
            float(np.mean(covered)) if covered else None,
            float(np.mean(found)) if found else None,
        )

    @property
    def meets_targets(self) -> bool:
        covers = self.coverage is None or self.coverage >= LEAST_COVERAGE
        return covers and self.false_claims <= MOST_FALSE_CLAIMS


def worlds_of(kind: str) -> dict[str, World]:
    return import_module(f"{worlds.__name__}.{kind}").WORLDS


def verdicts_of(world: World, studies: int, seed: int = 0, first: int = 0) -> list[Verdict]:
    verdicts = []
    for number in range(first, first + studies):
        with transaction.atomic():
            verdicts.append(world(np.random.default_rng([seed, number])))
            transaction.set_rollback(True)
    return verdicts


def covers(row: Row, truth: float, column: str = "") -> list[bool]:
    """Whether the row's interval, or a column's, holds the truth. Empty if it gives none."""
    low, high = (row[f"{column}_{end}" if column else end] for end in ("low", "high"))
    return [] if low is None else [low <= truth <= high]
