"""A regression in which every rater has their own level and slopes, and every case its own level.

    answer = x · (β + b[rater]) + a[rater] + u[case] + noise

The raters' effects are independent at the features' means, and all variances are estimated by
restricted maximum likelihood. In lme4's terms it is `y ~ x + (x || rater) + (1 | case)`.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from analysis.statistics.intervals import UNKNOWN, Interval, t_interval
from analysis.statistics.reml import Crossing, Likelihood, Optimum

# Past either limit, cases' levels are left out of the likelihood and allowed for afterwards.
MOST_LEVELS = 1_200
MOST_CELLS = 12_000_000
# With fewer cases than this beyond the features, how much cases differ cannot be estimated.
FEWEST_SPARE_CASES = 4


class TooFewAnswers(ValueError):
    """The features leave no answer over to measure the noise with."""


class Sources(NamedTuple):
    """The covariance of β's estimate, in three parts that add up to it."""

    raters: np.ndarray
    cases: np.ndarray
    noise: np.ndarray


class RaterModel:
    """Fits as it is made. Everything that it reports is in the units of X and y.

    Parameters
    ----------
    X : (n_answers, n_features)
        Features may be constant or redundant.
    y : (n_answers,)
    raters, cases : (n_answers,)
        Labels.
    groups : (n_answers,) or None
        Each rater's group, where groups are compared. A case then has a further level in each
        group, since what is peculiar to it may strike groups differently.
    varying : (n_features,) of bool, or True
        The slopes that may differ between raters.
    quick : bool
        Allow for the cases' levels after the fit, as a very large study does. That is several
        times faster, and a little less precise where people saw different cases.

    Attributes
    ----------
    coefficients : (n_features,)
        β. Of those that fit equally well, the smallest in standard units.
    scale : (n_features,)
        Each feature's standard deviation, or 1 if it is constant.
    raters : (n_raters,)
        The labels, sorted.
    rater_freedom, case_freedom : int
        Degrees of freedom. Where one is 0, intervals hold for these raters or these cases alone.
    noise_sd, case_sd, level_sd : float
        Of the noise, of u and of a. NaN where the design cannot tell it from the noise.
    """

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        *,
        raters: ArrayLike,
        cases: ArrayLike,
        groups: ArrayLike | None = None,
        varying: np.ndarray | bool = True,
        quick: bool = False,
        tol: float = 1e-4,
        max_iter: int = 200,
    ) -> None:
        rater, self.raters = pd.factorize(np.asarray(raters), sort=True)
        case = pd.factorize(np.asarray(cases))[0]
        group = np.zeros_like(case) if groups is None else pd.factorize(np.asarray(groups))[0]
        standard, self.scale = _standardised(X)
        self._unit = float(y.std()) or 1.0
        sizes, directions = np.linalg.eigh(standard.T @ standard / len(y))
        self._span = directions[:, sizes > 1e-9]
        fixed = self._span / np.sqrt(sizes[sizes > 1e-9])
        rank = fixed.shape[1]
        if len(y) <= rank:
            raise TooFewAnswers(f"{len(y)} answers are too few for this many features.")

        self.rater_freedom = len(self.raters) - int(group.max() + 1)
        self._own = _own_columns(standard, rater, varying) & (self.rater_freedom > 0)
        self.case_freedom, factors = _case_factors(case, group, rank)
        n_levels = sum(int(factor.max()) + 1 for factor in factors)
        room = 0 if quick else min(MOST_LEVELS, MOST_CELLS / len(self.raters) / len(self._own))
        is_exact = n_levels <= room
        own = np.flatnonzero(self._own)
        design = Crossing(standard, (y - y.mean()) / self._unit, rater, fixed, own)
        likelihood = Likelihood(design, factors if is_exact else [])
        self._solution, search = likelihood.maximise(tol=tol, max_iter=max_iter)
        self.n_iter, self.converged = int(search.nit), search.status != 1

        solution, to_features = self._solution, fixed[1:] * self._unit / self.scale[:, None]
        self.coefficients = to_features @ solution.shared[-rank:]
        ratios = solution.factor_ratios if is_exact else _shared_noise(design, solution, factors)
        # Whatever the likelihood did not give to the cases, it took for noise.
        noise = 1.0 if is_exact else 1 - ratios.sum()
        sources = _sources(design, solution, factors, ratios, noise)
        self._sources = Sources(
            *(solution.noise * to_features @ part @ to_features.T for part in sources)
        )
        self.noise_sd, self.case_sd, self.level_sd = self._unit * np.sqrt(
            solution.noise
            * np.array([noise, [*ratios, np.nan][0], [*solution.own_ratios, np.nan][0]])
        )

    @property
    def covariance(self) -> np.ndarray:
        """Of the coefficients' estimates."""
        return np.sum(self._sources, axis=0)

    def effect(self, change: np.ndarray) -> Interval:
        """How far the answer moves when the features change by this much."""
        if not self.can_estimate(change):
            return UNKNOWN
        variance = self.standard_error(change) ** 2
        return t_interval(change @ self.coefficients, variance, self.freedom(change))

    def can_estimate(self, change: np.ndarray) -> bool:
        """False if these features never change, or only ever together with others."""
        step = np.concatenate([[0], change / self.scale])
        unseen = step - self._span @ (step @ self._span)
        return bool(np.abs(unseen).max() < 1e-6 * np.abs(step).max())

    def standard_error(self, change: np.ndarray) -> float:
        return float(np.sqrt(max(change @ self.covariance @ change, 0)))

    def freedom(self, change: np.ndarray) -> float:
        """Satterthwaite's. Noise counts twice: it blurs both the raters' spread and the cases'."""
        raters, cases, noise = (max(change @ part @ change, 0) for part in self._sources)
        parts = [(raters + noise, self.rater_freedom), (cases + noise, self.case_freedom)]
        known = [(part, freedom) for part, freedom in parts if freedom > 0 and part > 0]
        if not known:
            return np.inf
        pooled = (raters + cases + noise) ** 2 / sum(part**2 / freedom for part, freedom in known)
        return max(pooled, min(freedom for _, freedom in known))

    @cached_property
    def slopes(self) -> np.ndarray:
        """Each rater's own, shrunk toward the panel's: shape (n_raters, n_features)."""
        effects = np.zeros((len(self.raters), len(self._own)))
        effects[:, self._own] = self._solution.effects
        return self.coefficients + effects[:, 1:] * self._unit / self.scale

    @cached_property
    def disagreement(self) -> np.ndarray:
        """Cov(b), shape (n_features, n_features).

        Its diagonal is the estimated variances. The rest comes from the raters' fitted effects,
        so two features that divide the same camps are seen to do so.
        """
        solution, ratios = self._solution, self._solution.own_ratios
        fitted = solution.effects.T @ solution.effects / len(self.raters)
        unsure = np.diag(ratios) - solution.precision.mean(axis=0) * ratios * ratios[:, None]
        return self._in_units(fitted + solution.noise * unsure)

    def doubt(self, rater: int) -> np.ndarray:
        """The covariance of what one rater's answers leave unknown about their slopes."""
        solution = self._solution
        damped = solution.own_ratios[:, None] * solution.damping[rater]
        return self._in_units(solution.noise * damped)

    def rater_sd(self, change: np.ndarray) -> float:
        """How much this change's effect differs between raters. NaN if no rater saw it change."""
        if not self._own[1:][change != 0].any():
            return np.nan
        return float(np.sqrt(max(change @ self.disagreement @ change, 0)))

    def is_disputed(self, spread: np.ndarray) -> bool:
        """Whether raters split on which way changes with this covariance point.

        Their slopes must spread further than the mean lies from zero, which puts one rater in six
        on the other side, and so far that noise alone would do it less than once in 100 studies.
        """
        disputed = np.vdot(spread, self.disagreement)
        level, freedom = self.disagreement_pivot(spread)
        if not freedom or disputed <= self.coefficients @ spread @ self.coefficients:
            return False
        chance = special.chdtrc(freedom, freedom * level / max(level - disputed, 1e-12 * level))
        return bool(chance < 0.01)

    def disagreement_pivot(self, spread: np.ndarray) -> tuple[float, float]:
        """How well `trace(spread @ disagreement)` is known.

        That, plus what noise adds to it, is estimated about as a scaled χ². Returns the estimate
        of the sum, and the χ²'s degrees of freedom, which are 0 if the answers say nothing.
        """
        standard = np.pad(spread / self.scale / self.scale[:, None], (1, 0))
        standard = standard[np.ix_(self._own, self._own)]
        seen = self._solution.precision @ standard
        first, second = np.einsum("ikk->", seen), np.einsum("ijk,ikj->", seen, seen)
        if second <= 0:
            return 0.0, 0.0
        level = first / second * np.square(standard).sum() * self._solution.noise * self._unit**2
        return level, first**2 / second

    def _in_units(self, covariance: np.ndarray) -> np.ndarray:
        whole = np.zeros((len(self._own), len(self._own)))
        whole[np.ix_(self._own, self._own)] = (covariance + covariance.T) / 2
        return whole[1:, 1:] * self._unit**2 / self.scale / self.scale[:, None]


def _standardised(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A column of ones and then the features, with each feature's scale. A constant one is 0."""
    standard, scale = np.zeros((len(X), 1 + X.shape[1])), np.ones(X.shape[1])
    standard[:, 0] = 1
    for index, column in enumerate(X.T):  # one at a time, which needs no second copy
        if np.ptp(column) > 1e-12 * np.abs(column).max():
            scale[index] = column.std()
            standard[:, 1 + index] = (column - column.mean()) / scale[index]
    return standard, scale


def _own_columns(standard: np.ndarray, rater: np.ndarray, varying: np.ndarray | bool) -> np.ndarray:
    """A rater's own level needs two answers from someone, and a slope two values of a feature."""
    _, first = np.unique(rater, return_index=True)
    changes = [(column != column[first][rater]).any() for column in standard.T[1:]]
    return np.array([len(first) < len(rater), *(np.array(changes, dtype=bool) & varying)])


def _case_factors(case: np.ndarray, group: np.ndarray, rank: int) -> tuple[int, list[np.ndarray]]:
    """The cases' degrees of freedom, and the factors whose levels can be told from the noise."""
    n_groups = int(group.max()) + 1
    spare = int(case.max()) + 1 - -(-rank // n_groups)
    if spare < FEWEST_SPARE_CASES:
        return 0, []
    within = pd.factorize(case * n_groups + group)[0]
    factors = [case, within] if within.max() > case.max() else [case]
    return spare, [factor for factor in factors if factor.max() + 1 < len(factor)]


def _shared_noise(design: Crossing, solution: Optimum, factors: Sequence[np.ndarray]) -> np.ndarray:
    """The share of the noise that belongs to each factor, from how a level's residuals agree."""
    residuals = design.y - design.X @ (design.fixed @ solution.shared)
    for effects, column in zip(solution.effects.T, design.own, strict=True):
        residuals -= effects[design.raters] * design.X[:, column]
    squares = residuals @ residuals or 1.0
    correlations = [
        (np.square(np.bincount(factor, residuals)).sum() / squares - 1)
        / (np.square(np.bincount(factor)).sum() / len(factor) - 1)
        for factor in factors
    ]
    # Each factor divides the levels of the one before, whose share its own correlation includes.
    return np.diff(np.maximum.accumulate(np.clip([0, *correlations], 0, 1)))


def _sources(
    design: Crossing,
    solution: Optimum,
    factors: Sequence[np.ndarray],
    factor_ratios: np.ndarray,
    noise_ratio: float,
) -> Sources:
    """The estimates are weighted sums of the answers. This follows each effect through them."""
    rank = design.fixed.shape[1]
    of_levels, of_fixed = np.split(solution.shared_covariance[:, -rank:], [-rank])
    sizes = [int(factor.max()) + 1 for factor in factors]
    fitted_levels = np.split(of_levels, np.cumsum(sizes[:-1])) if len(of_levels) else []
    by_level, noise = [np.zeros((size, rank)) for size in sizes], np.zeros((rank, rank))
    absorbed, of_columns = solution.leverage * solution.own_ratios[:, None], design.fixed @ of_fixed
    for rater, rows in enumerate(design.rows_by_rater):
        X = design.X[rows]
        weights = X @ of_columns - X[:, design.own] @ absorbed[rater]
        for factor, levels in zip(factors, fitted_levels, strict=False):
            weights += levels[factor[rows]]
        noise += weights.T @ weights
        for factor, total in zip(factors, by_level, strict=True):
            np.add.at(total, factor[rows], weights)
    return Sources(
        raters=np.tensordot(solution.leverage, absorbed, ((0, 1), (0, 1))),
        cases=sum(
            (ratio * total.T @ total for ratio, total in zip(factor_ratios, by_level, strict=True)),
            np.zeros((rank, rank)),
        ),
        noise=noise_ratio * noise,
    )
