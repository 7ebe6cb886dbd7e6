"""How large a study must be to detect an effect, from the variances that a pilot shows."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import special
from scipy.optimize import brentq

from analysis.statistics.rater_model import RaterModel

POWER = 0.8
FEWEST_PARTICIPANTS = 5
MOST_PARTICIPANTS = 5_000
_HANDS = 200  # sets of cases over which one participant's information is averaged


class Size(NamedTuple):
    participants: int
    cases_each: int
    cases: int  # the pool that they are drawn from, evenly


@dataclass(frozen=True, eq=False)
class Pilot:
    """A world like the pilot's, with one change whose effect is to be detected.

    Attributes
    ----------
    X : (n_cases, n_features)
        The judged cases. A new study's are drawn from them.
    change : (n_features,)
    slope_sds : (n_features,)
        Between raters.
    """

    X: np.ndarray
    change: np.ndarray
    slope_sds: np.ndarray
    level_sd: float
    case_sd: float
    noise_sd: float

    @classmethod
    def of(cls, model: RaterModel, X: np.ndarray, change: np.ndarray) -> Self:
        slope_sds = np.sqrt(model.disagreement.diagonal().clip(0))
        sds = np.nan_to_num([model.level_sd, model.case_sd, model.noise_sd])
        return cls(X - X.mean(axis=0), change, slope_sds, *sds)

    @property
    def rater_sd(self) -> float:
        return float(np.linalg.norm(self.change * self.slope_sds))

    def power(self, size: Size, effect: float) -> float:
        """The chance that the effect's 95% interval excludes zero, on the right side."""
        variance, freedom = self._precision(size)
        critical = special.stdtrit(freedom, 0.975)
        # Far in the tail SciPy gives NaN for a probability of about nothing.
        missed = special.nctdtr(freedom, abs(effect) / np.sqrt(variance), critical)
        return 1 - float(np.nan_to_num(missed))

    def detectable(self, size: Size) -> float:
        """The smallest effect that has 80% power, or NaN if the design can test none."""
        if size.participants < 2 or self._spare_cases(size) < 1:
            return np.nan
        error = np.sqrt(self._precision(size)[0])
        return brentq(lambda errors: self.power(size, errors * error) - POWER, 0, 30) * error

    def smallest(self, effect: float, *, cases_each: int, cases: int) -> Size | None:
        """The fewest participants who give 80% power, if any number will."""
        sizes = range(FEWEST_PARTICIPANTS, MOST_PARTICIPANTS + 1)

        def is_enough(participants: int) -> bool:
            size = Size(participants, cases_each, cases)
            return self._spare_cases(size) >= 1 and self.power(size, effect) >= POWER

        place = bisect_left(sizes, True, key=is_enough)
        return Size(sizes[place], cases_each, cases) if place < len(sizes) else None

    def detects(self, size: Size, effect: float, random: np.random.Generator) -> bool:
        """Simulate one study with the effect planted, and analyse it as a real one would be."""
        people, each, pool = size
        cases = self.X[random.integers(len(self.X), size=pool)]
        rater, case = np.repeat(np.arange(people), each), balanced_hands(size, random)
        slopes = effect * self.change / (self.change @ self.change)
        slopes = slopes + self.slope_sds * random.normal(size=(people, len(slopes)))
        X = cases[case]
        y = np.einsum("ij,ij->i", X, slopes[rater]) + random.normal(0, self.noise_sd, len(X))
        y += random.normal(0, self.level_sd, people)[rater]
        y += random.normal(0, self.case_sd, pool)[case]
        found = RaterModel(X, y, raters=rater, cases=case, quick=True).effect(self.change)
        return found.excludes_zero and found.estimate * effect > 0

    def _precision(self, size: Size) -> tuple[float, float]:
        """The variance of the effect's estimate, and its degrees of freedom."""
        people, each, _ = size
        one_person, per_case = self._one_person(each), self._per_case
        spare = self._spare_cases(size)
        of_people, of_cases = one_person / people, per_case * self.case_sd**2 / spare
        noise = per_case * self.noise_sd**2 / (people * each)
        variance = of_people + of_cases
        freedom = variance**2 / (of_people**2 / (people - 1) + (of_cases + noise) ** 2 / spare)
        return variance, max(freedom, min(people - 1, spare))

    def _spare_cases(self, size: Size) -> int:
        """Those that are seen, less one for each thing that must be estimated from them."""
        seen = min(size.cases, size.participants * size.cases_each)
        return seen - self._rank

    @cached_property
    def _design(self) -> np.ndarray:
        return np.column_stack([np.ones(len(self.X)), self.X])

    @cached_property
    def _rank(self) -> int:
        return int(np.linalg.matrix_rank(self._design))

    @cached_property
    def _per_case(self) -> float:
        """The effect's variance from a single case, with noise of variance 1."""
        return self._variance(self._design.T @ self._design / len(self.X))

    @cached_property
    def _one_person(self) -> Callable[[int], float]:
        """The effect's variance from a single participant who rates so many cases."""
        own = np.square([self.level_sd, *self.slope_sds])

        def information(hand: np.ndarray) -> np.ndarray:
            seen = hand.T @ hand / self.noise_sd**2
            return np.linalg.solve(np.eye(len(own)) + seen * own, seen)

        @cache
        def variance(cases_each: int) -> float:
            hands = np.random.default_rng(0).integers(len(self.X), size=(_HANDS, cases_each))
            return self._variance(
                np.mean([information(self._design[rows]) for rows in hands], axis=0)
            )

        return variance

    def _variance(self, information: np.ndarray) -> float:
        change = np.array([0, *self.change])
        return float(change @ np.linalg.pinv(information, rcond=1e-10, hermitian=True) @ change)


def balanced_hands(size: Size, random: np.random.Generator) -> np.ndarray:
    """Each participant's cases, end to end: at random, but so that all are seen about as often."""
    people, each, pool = size
    per_deck = pool // each
    decks = [random.permutation(pool)[: per_deck * each] for _ in range(-(-people // per_deck))]
    return np.concatenate(decks)[: people * each]
