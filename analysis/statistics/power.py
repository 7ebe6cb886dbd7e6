"""How large a study must be to detect an effect, from the variances that a pilot shows.

A pilot only estimates them, so power is averaged over all that it leaves plausible.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import special
from scipy.optimize import brentq

from analysis.statistics.intervals import ConfidenceInterval, satterthwaite
from analysis.statistics.rater_model import RaterModel

POWER = 0.8
FEWEST_PARTICIPANTS = 5
MOST_PARTICIPANTS = 5_000
_SAMPLES = 200  # sets of cases over which one participant's information is averaged
_WORLDS = 200  # plausible sets of variances


class Size(NamedTuple):
    participants: int
    cases_each: int
    cases: int  # the pool that they are drawn from, evenly

    @property
    def cases_seen(self) -> int:
        return min(self.cases, self.participants * self.cases_each)


class _Variance(NamedTuple):
    """Its sum with the noise that blurs it is estimated as a scaled χ²."""

    estimate: float
    blur: float
    freedom: float

    def quantiles(self, shares: np.ndarray) -> np.ndarray:
        """The sum is never less than the blur, so what is estimated as 0 may be well above it."""
        if not (squares := (self.estimate + self.blur) * self.freedom) > 0:
            return np.full(len(shares), self.estimate)
        possible = special.chdtr(self.freedom, squares / self.blur) if self.blur else 1
        return squares / special.chdtri(self.freedom, 1 - shares * possible) - self.blur

    @property
    def least(self) -> float:
        if not (squares := (self.estimate + self.blur) * self.freedom) > 0:
            return self.estimate
        return max(squares / special.chdtri(self.freedom, 0.05) - self.blur, 0)


@dataclass(frozen=True, eq=False)
class Pilot:
    """A world like the pilot's, with one change whose effect is to be detected.

    Attributes
    ----------
    X : (n_cases, n_features)
        Cases like those of the new study.
    change : (n_features,)
    slope_sds : (n_features,)
        Between raters.
    plausible : (3, n_worlds)
        Equally likely values of three variances: of the effect between raters, of cases' levels,
        and of the noise.
    least : (3, 1)
        The lower confidence limits of those three.
    """

    X: np.ndarray
    change: np.ndarray
    slope_sds: np.ndarray
    level_sd: float
    case_sd: float
    noise_sd: float
    plausible: np.ndarray
    least: np.ndarray

    @classmethod
    def of(cls, model: RaterModel, X: np.ndarray, change: np.ndarray, n_answers: int) -> Self:
        """X has a row for each of the cases that the model's answers were about."""
        slope_sds = np.sqrt(model.disagreement.diagonal().clip(0))
        level_sd, case_sd, noise_sd = np.nan_to_num([model.level_sd, model.case_sd, model.noise_sd])
        between = float(np.square(change * slope_sds).sum())
        blurred, freedom = model.disagreement_pivot(np.outer(change, change))
        variances = [
            _Variance(between, max(blurred - between, 0), min(freedom, model.rater_freedom)),
            _Variance(case_sd**2, noise_sd**2 * len(X) / n_answers, model.case_freedom),
            _Variance(noise_sd**2, 0, max(n_answers - len(model.raters) - len(X), 10)),
        ]
        shares = np.tile((np.arange(_WORLDS) + 0.5) / _WORLDS, (3, 1))
        shares = np.random.default_rng(0).permuted(shares, axis=1)
        plausible = np.array(list(map(_Variance.quantiles, variances, shares)))
        if np.isnan(model.case_sd):  # each case was rated once, so any part may be the case's own
            plausible[1:] = plausible[2] * np.array([shares[1], 1 - shares[1]])
        least = np.array([[one.least] for one in variances])
        sds = level_sd, case_sd, noise_sd
        return cls(X - X.mean(axis=0), change, slope_sds, *sds, plausible, least)

    def with_cases(self, X: np.ndarray) -> Self:
        return replace(self, X=X - X.mean(axis=0))

    def with_rater_sd(self, floor: float) -> Self:
        """The same, where the effect differs between raters by at least so much."""
        floors = np.array([[floor**2], [0], [0]])
        return replace(
            self,
            slope_sds=self._slope_sds(max(floor, self.rater_sd)),
            plausible=np.maximum(self.plausible, floors),
            least=np.maximum(self.least, floors),
        )

    @property
    def rater_sd(self) -> float:
        return float(np.linalg.norm(self.change * self.slope_sds))

    @property
    def can_estimate(self) -> bool:
        """False if, in these cases, the features of the change never vary on their own."""
        change = np.array([0, *self.change])
        seen = np.linalg.pinv(self._design, rcond=1e-8) @ (self._design @ change)
        return bool(np.allclose(seen, change, atol=1e-6 * np.abs(change).max()))

    def power(self, size: Size, effect: float) -> float:
        """The chance that the effect's 95% interval excludes zero, on the right side."""
        return float(self._powers(size, effect).mean())

    def power_interval(self, size: Size, effect: float) -> ConfidenceInterval:
        """That chance, and a 95% interval for what it would be if the variances were known.

        Its upper end allows for variances of 0, which no plausible world quite has.
        """
        powers = self._powers(size, effect)
        power, luckiest = float(powers.mean()), replace(self, plausible=self.least)
        low, high = np.quantile(powers, 0.025), luckiest.power(size, effect)
        return ConfidenceInterval(power, min(low, power), max(high, power))

    def detectable(self, size: Size) -> float:
        """The smallest effect that has 80% power, or NaN if the design can test none."""
        if size.participants < 2 or self._spare_cases(size) < 1:
            return np.nan
        error = np.sqrt(np.quantile(self._precision(size)[0], 0.9))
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
        """Simulate one study in a plausible world, and analyse it as a real one would be."""
        people, each, pool = size = size._replace(cases=size.cases_seen)
        rater_sd, case_sd, noise_sd = np.sqrt(random.choice(self.plausible, axis=1))
        cases = self.X[random.choice(len(self.X), pool, replace=pool > len(self.X))]
        rater, case = np.repeat(np.arange(people), each), assign_cases(size, random)
        slopes = effect * self.change / (self.change @ self.change)
        slopes = slopes + self._slope_sds(rater_sd) * random.normal(size=(people, len(slopes)))
        X = cases[case]
        y = np.einsum("ij,ij->i", X, slopes[rater]) + random.normal(0, noise_sd, len(X))
        y += random.normal(0, self.level_sd, people)[rater]
        y += random.normal(0, case_sd, pool)[case]
        model = RaterModel(X, y, raters=rater, cases=case, quick=True, tol=1e-2)
        found = model.effect(self.change)
        return found.excludes_zero and found.estimate * effect > 0

    def _slope_sds(self, rater_sd: float) -> np.ndarray:
        """With those of the change's features set so that its effect varies by `rater_sd`."""
        return np.where(self.change != 0, rater_sd / np.linalg.norm(self.change), self.slope_sds)

    def _powers(self, size: Size, effect: float) -> np.ndarray:
        variance, freedom = self._precision(size)
        critical = special.stdtrit(freedom, 0.975)
        # Far in the tail SciPy gives NaN for a probability of about nothing.
        missed = special.nctdtr(freedom, abs(effect) / np.sqrt(variance), critical)
        return 1 - np.nan_to_num(missed)

    def _precision(self, size: Size) -> tuple[np.ndarray, np.ndarray]:
        """In each plausible world, the variance of the effect's estimate and its freedom."""
        people, each, _ = size
        raters, cases, noise = self.plausible
        blur = max(self._one_person(each) - self.rater_sd**2, 0) * noise / self.noise_sd**2
        spare = self._spare_cases(size)
        of_people, of_cases = (raters + blur) / people, self._per_case * cases / spare
        of_noise = self._per_case * noise / (people * each)
        variance = of_people + of_cases
        parts = [(of_people, people - 1), (of_cases + of_noise, spare)]
        return variance, satterthwaite(parts, total=variance)

    def _spare_cases(self, size: Size) -> int:
        """Those that are seen, less one for each thing that must be estimated from them."""
        return size.cases_seen - self._rank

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

        @cache
        def variance(cases_each: int) -> float:
            rows = np.random.default_rng(0).integers(len(self.X), size=(_SAMPLES, cases_each))
            shown = self._design[rows]
            seen = shown.mT @ shown / self.noise_sd**2
            return self._variance(np.linalg.solve(np.eye(len(own)) + seen * own, seen).mean(axis=0))

        return variance

    def _variance(self, information: np.ndarray) -> float:
        change = np.array([0, *self.change])
        return float(change @ np.linalg.pinv(information, rcond=1e-10, hermitian=True) @ change)


def assign_cases(size: Size, random: np.random.Generator) -> np.ndarray:
    """Each participant's cases, end to end: at random, but so that all are seen about as often."""
    people, each, pool = size
    per_deck = pool // each
    decks = [random.permutation(pool)[: per_deck * each] for _ in range(-(-people // per_deck))]
    return np.concatenate(decks)[: people * each]
