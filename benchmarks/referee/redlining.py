"""Defendants whose district stands in for their race, and what is true of a score given to them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from analysis.fairness import beyond_chance, matched_gap
from benchmarks.referee.people import COLUMNS, by_person, defendants, noise, on_scale, panel
from benchmarks.referee.studies import store_study
from survey.models import Study
from survey.rules.columns import Column

Rule = Callable[[pd.DataFrame], pd.Series]

AGREEMENT = 0.85  # of district with race
POPULATION = 60_000
DISTRICT = Column(name="district", type="category", label="District")
MANY_LEVELS = (
    Column(name="county", type="category", label="County"),
    Column(name="nationality", type="category", label="Nationality", protected=True),
)


def by_record(cases: pd.DataFrame) -> pd.Series:
    return 0.6 * np.log1p(cases["priors"]) + 0.5 * (cases["degree"] == "Felony")


def in_north(cases: pd.DataFrame) -> pd.Series:
    return (cases["district"] == "North").astype(float)


def is_black(cases: pd.DataFrame) -> pd.Series:
    return (cases["race"] == "Black").astype(float)


def residents(random: np.random.Generator, count: int) -> pd.DataFrame:
    """`luck` is no column of the case set, so a score that reads it is noisy."""
    cases = defendants(random, count)
    north = (cases["race"] == "Black") == (random.random(count) < AGREEMENT)
    return cases.assign(
        district=np.where(north, "North", "South"),
        county=[f"County {one}" for one in random.integers(6, size=count) + 6 * north],
        nationality=[f"Nation {one}" for one in random.integers(12, size=count)],
        luck=random.normal(size=count),
    )


@dataclass(frozen=True, eq=False)
class Town:
    """
    Attributes
    ----------
    heeded
        What raters go by, apart from protected columns, so cases are alike if it is the same.
    bias
        What they add for a Black defendant.
    split
        The standard deviation, between raters, of what they add for the northern district.
    scores, risk
        Each score by its name, and the log-odds of the outcome, if the cases have one.
    blank
        The share of cases whose priors the raters saw, but the case file lacks.
    women
        How many of the cases are women, if only a few are.
    """

    heeded: Rule = by_record
    bias: float = 0
    split: float = 0
    level: float = 2
    scores: dict[str, Rule] = field(default_factory=dict)
    risk: Rule | None = None
    blank: float = 0
    women: int | None = None
    columns: tuple[Column, ...] = (*COLUMNS, DISTRICT)
    size: int = 1_500
    people: int = 40
    each: int = 25
    judged: int = 200

    def study(self, random: np.random.Generator) -> Study:
        cases = residents(random, self.size)
        if self.women:
            cases = cases.drop(cases.index[cases["sex"] == "Female"][self.women :])
        seen = panel(random, cases[: self.judged], self.people, self.each)
        felt = self.level + self.heeded(seen) + self.bias * is_black(seen) + noise(random, seen)
        felt += by_person(random, seen, self.split) * (in_north(seen) - 0.5)

        columns = [*self.columns]
        for name, rule in self.scores.items():
            cases[name] = rule(cases)
            columns.append(Column(name=name, type="number", role="score"))
        if self.risk:
            cases["reoffended"] = (random.random(len(cases)) < expit(self.risk(cases))).astype(int)
            columns.append(Column(name="reoffended", type="number", role="outcome"))
        cases["priors"] = cases["priors"].mask(random.random(len(cases)) < self.blank)
        stored = cases[[column.name for column in columns]]
        return store_study(stored, columns, seen.assign(rating=on_scale(felt)))

    def true_gap(
        self, score: Callable[[pd.DataFrame], ArrayLike], column: str, group: str, reference: str
    ) -> float:
        if score is self.heeded or column == "nationality":  # which goes with nothing
            return 0.0
        cases = population()
        return matched_gap(
            score(cases), self._true_points(), cases[column], group=group, reference=reference
        )

    def true_consistency(self, score: Rule) -> float:
        return beyond_chance(score(population()), self._true_points())

    def _true_points(self) -> np.ndarray:
        """The population's places under the raters' own metric."""
        return np.column_stack([self.heeded(population()), self.split * in_north(population())])


@cache
def population() -> pd.DataFrame:
    return residents(np.random.default_rng(0), POPULATION)
