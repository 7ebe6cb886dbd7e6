"""Comments that are known only by made-up vectors, and people who rate or compare them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.referee.people import noise, on_scale, panel
from benchmarks.referee.studies import store_study
from survey.domain.design.vectors import store_vectors
from survey.models import Study
from survey.rules.columns import Column

DIALECT = 9  # the dimension that shows it
Rule = Callable[[pd.DataFrame], pd.Series]


@dataclass(frozen=True, eq=False)
class Forum:
    """
    Attributes
    ----------
    heeded
        How far a comment's rudeness moves its ratings. Rudeness has a standard deviation of 1.
    unread
        The share of its variance that the vectors miss.
    ruder
        How much ruder the northern group's comments really are.
    dialect
        How far apart the groups are in a dimension that has nothing to do with rudeness.
    bias
        What raters add for the northern group.
    group_role
        As a feature the group is offered to the metric, and as a detail it is not.
    """

    heeded: float = 0.7
    unread: float = 0.25
    ruder: float = 0
    dialect: float = 0
    bias: float = 0
    group_role: Any = "feature"
    dimensions: int = 60
    size: int = 600
    judged: int = 300
    people: int = 40
    each: int = 30

    def comments(self, random: np.random.Generator, count: int) -> tuple[pd.DataFrame, np.ndarray]:
        """The cases and their vectors. Only `comment` and `group` are columns of the case set."""
        north = random.random(count) < 0.5
        loadings = _loadings(self.dimensions, self.unread)
        standard = random.normal(size=(count, len(loadings)))
        standard += self.ruder * np.outer(north, loadings)
        standard[:, DIALECT] += self.dialect * north
        cases = pd.DataFrame(
            {
                "comment": [f"Comment {number}" for number in range(count)],
                "group": np.where(north, "North", "South"),
                "north": north,
                "rudeness": standard @ loadings,
                "dialect": standard[:, DIALECT],
            }
        )
        return cases, standard[:, :-1] * _sds(self.dimensions)

    def store(
        self,
        cases: pd.DataFrame,
        vectors: np.ndarray,
        judgments: pd.DataFrame | None = None,
        scores: Mapping[str, Rule] | None = None,
        **instrument: Any,
    ) -> Study:
        scores = scores or {}
        columns = [
            Column(name="comment", type="text", label="Comment"),
            Column(name="group", type="category", role=self.group_role, protected=True),
            *(Column(name=name, type="number", role="score") for name in scores),
        ]
        stored = cases.assign(**scores)[[column.name for column in columns]]
        study = store_study(stored, columns, judgments, **instrument)
        by_case = dict(zip(map(str, cases.index), vectors, strict=True))
        store_vectors(case_set=study.case_set, column="comment", model="made-up", vectors=by_case)
        return study

    def rated(self, random: np.random.Generator, scores: Mapping[str, Rule] | None = None) -> Study:
        cases, vectors = self.comments(random, self.size)
        seen = panel(random, cases[: self.judged], self.people, self.each)
        felt = 3 + self.heeded * seen["rudeness"] + self.bias * seen["north"] + noise(random, seen)
        return self.store(cases, vectors, seen.assign(rating=on_scale(felt)), scores)


def _sds(dimensions: int) -> np.ndarray:
    """As in a real embedding, a few directions hold much of the variance, and many the rest."""
    return np.arange(1, dimensions + 1) ** -0.4


def _loadings(dimensions: int, unread: float) -> np.ndarray:
    """Of rudeness on each dimension in standard units, and last on one that the vectors lack."""
    read = np.random.default_rng(0).normal(size=dimensions) * _sds(dimensions)
    read[DIALECT] = 0
    return np.append(read * np.sqrt(1 - unread) / np.linalg.norm(read), np.sqrt(unread))
