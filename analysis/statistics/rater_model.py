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

from analysis.statistics.intervals import NO_EFFECT, ConfidenceInterval, Effect, satterthwaite
from analysis.statistics.opposite_signs import OwnEffects
from analysis.statistics.reml import Crossing, Likelihood, Optimum

# Past either limit, cases' levels are left out of the likelihood and allowed for afterwards.
MOST_LEVELS = 1_200
MOST_CELLS = 12_000_000
# With fewer cases than this beyond the features, how much cases differ cannot be estimated.
FEWEST_SPARE_CASES = 4
# Where nobody has more answers than effects of their own, each variance needs this many answers.
ANSWERS_FOR_A_VARIANCE = 20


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
    case_terms : int, optional
        How many terms, with the mean, are the same whenever a case is judged. By default, all.
    quick : bool
        Allow for the cases' levels after the fit, as a very large study does. That is several
        times faster, and a little less precise where people saw different cases.

    Attributes
    ----------
    coefficients : (n_features,)
        β. Of those that fit equally well, the smallest in standard units.
    covariance : (n_features, n_features)
        Of their estimates.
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
        case_terms: int | None = None,
        quick: bool = False,
        tol: float = 1e-4,
        max_iter: int = 200,
    ) -> None:
        rater, self.raters = pd.factorize(np.asarray(raters), sort=True)
        case, case_labels = pd.factorize(np.asarray(cases))
        standard, self.scale = _standardised(X)
        self._unit = float(y.std()) or 1.0
        sizes, directions = np.linalg.eigh(standard.T @ standard / len(y))
        self._span = directions[:, sizes > 1e-9]
        fixed = self._span / np.sqrt(sizes[sizes > 1e-9])
        rank = fixed.shape[1]
        if len(y) <= rank:
            raise TooFewAnswers(f"{len(y)} answers are too few for this many features.")

        self.rater_freedom = len(self.raters) - 1
        self._own = _own_columns(standard, rater) & (self.rater_freedom > 0)
        self.case_freedom, factors = _case_factors(case, case_terms or rank)
        n_levels = sum(int(factor.max()) + 1 for factor in factors)
        room = 0 if quick else min(MOST_LEVELS, MOST_CELLS / len(self.raters) / len(self._own))
        is_exact = n_levels <= room
        own = np.flatnonzero(self._own)
        design = Crossing(standard, (y - y.mean()) / self._unit, rater, fixed, own)
        likelihood = Likelihood(design, factors if is_exact else [], rounding_of(y) / self._unit)
        self._solution, search = likelihood.maximise(tol=tol, max_iter=max_iter)
        self.n_iter, self.converged = int(search.nit), search.status != 1

        solution, to_features = self._solution, fixed[1:] * self._unit / self.scale[:, None]
        self.coefficients = to_features @ solution.shared[-rank:]
        residuals = _residuals(design, solution)
        ratios = solution.factor_ratios if is_exact else _shared_noise(residuals, factors)
        # Whatever the likelihood did not give to the cases, it took for noise.
        noise = 1.0 if is_exact else 1 - ratios.sum()
        sources, by_case = _sources(design, solution, factors, ratios, noise)
        self._sources = Sources(
            *(solution.noise * to_features @ part @ to_features.T for part in sources)
        )
        self.covariance = np.sum(self._sources, axis=0)
        self._noise_freedom = max(len(y) - rank - solution.learned.sum(), 1)
        self._own_effects = OwnEffects.of(design, likelihood, solution) if len(own) > 1 else None
        # For comparing with other raters' model: each case's weight in β, and its mean residual.
        self._case_weights = pd.DataFrame(
            by_case @ to_features.T / self._unit, case_labels[: len(by_case)]
        )
        grouped = pd.Series(self._unit * residuals).groupby(case_labels[case])
        self._case_residuals, self._case_counts = grouped.mean(), grouped.size()
        self.noise_sd, self.case_sd, self.level_sd = self._unit * np.sqrt(
            solution.noise
            * np.array([noise, [*ratios, np.nan][0], [*solution.own_ratios, np.nan][0]])
        )

    def effect(self, change: np.ndarray) -> ConfidenceInterval:
        """How far the answer moves when the features change by this much."""
        return self.tested(change).interval()

    def tested(self, change: np.ndarray) -> Effect:
        if not self.can_estimate(change):
            return NO_EFFECT
        variance = self.standard_error(change) ** 2
        return Effect(float(change @ self.coefficients), variance, self.freedom(change))

    def minus(self, other: "RaterModel", change: np.ndarray) -> Effect:
        """This effect less that in other raters' model, each with variances of its own.

        What is peculiar to a case that both rated moves both effects, and so cancels.
        """
        ours, theirs = self.tested(change), other.tested(change)
        if (
            np.isnan(ours.estimate - theirs.estimate)
            or not self.rater_freedom * other.rater_freedom
        ):
            return Effect(ours.estimate - theirs.estimate, np.nan, np.nan)
        both = self, other
        shared = self._case_residuals.cov(other._case_residuals, min_periods=FEWEST_SPARE_CASES)
        shared = np.nan_to_num(np.clip(shared, 0, self.case_sd * other.case_sd))
        overlap = ((self._case_weights @ change) * (other._case_weights @ change)).sum()
        of_cases = sum(change @ one._sources.cases @ change for one in both) - 2 * shared * overlap
        parts = [
            (change @ (one._sources.raters + one._sources.noise) @ change, one.rater_freedom)
            for one in both
        ]
        parts.append((max(of_cases, 0), max(self.case_freedom, other.case_freedom)))
        variance = sum(part for part, _ in parts)
        return Effect(ours.estimate - theirs.estimate, variance, satterthwaite(parts))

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
        return satterthwaite(parts, total=raters + cases + noise)

    @cached_property
    def covariance_for_these_raters(self) -> np.ndarray:
        """Of β's estimate, if it is taken for the mean slopes of these very raters."""
        variances = np.diag(self._solution.noise * self._solution.own_ratios)
        return self.covariance - self._in_units(variances) / len(self.raters)

    def freedom_for_these_raters(self, change: np.ndarray) -> float:
        """Of that covariance, which rests on the cases and on the noise."""
        whole = max(change @ self.covariance_for_these_raters @ change, 0)
        cases, noise = (change @ part @ change for part in self._sources[1:])
        parts = [(whole - cases, self._noise_freedom), (cases + noise, self.case_freedom)]
        return satterthwaite(parts, total=whole)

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
        weighted = solution.projections @ solution.roots / len(self.raters)
        precision = np.tensordot(solution.roots, weighted, ((0, 1), (0, 1)))
        unsure = np.diag(ratios) - precision * ratios * ratios[:, None]
        return self._in_units(fitted + solution.noise * unsure)

    @cached_property
    def doubts(self) -> np.ndarray:
        """The standard deviation of what their answers leave unknown about each of `slopes`."""
        solution, variances = self._solution, np.zeros((len(self.raters), len(self._own)))
        variances[:, self._own] = solution.noise * solution.own_ratios * (1 - solution.learned)
        return np.sqrt(variances[:, 1:].clip(0)) * self._unit / self.scale

    @property
    def by_case(self) -> tuple[pd.Series, pd.Series]:
        """The mean of what the slopes leave of each case's answers, and that mean's precision."""
        variances = np.nan_to_num(self.case_sd) ** 2 + self.noise_sd**2 / self._case_counts
        return self._case_residuals, 1 / variances

    def rater_sd(self, change: np.ndarray) -> float:
        """How much this change's effect differs between raters. NaN if no rater saw it change."""
        if not self._own[1:][change != 0].any():
            return np.nan
        return float(np.sqrt(max(change @ self.disagreement @ change, 0)))

    def opposite_signs_p(self, change: np.ndarray) -> float:
        """For the hypothesis that this change moves no two raters in opposite directions."""
        if self._own_effects is None or not self.can_estimate(change):
            return np.nan
        standard = np.concatenate([[0], change / self.scale])[self._own]
        return self._own_effects.opposite_signs_p(standard, change @ self.coefficients / self._unit)

    def disagreement_pivot(self, spread: np.ndarray) -> tuple[float, float]:
        """How well `trace(spread @ disagreement)` is known.

        That, plus what noise adds to it, is estimated about as a scaled χ². Returns the estimate
        of the sum, and the χ²'s degrees of freedom, which are 0 if the answers say nothing.
        """
        standard = np.pad(spread / self.scale / self.scale[:, None], (1, 0))
        standard = standard[np.ix_(self._own, self._own)]
        solution, used = self._solution, standard.any(axis=0)
        roots = solution.roots[:, :, used]
        seen = roots.mT @ solution.projections @ roots @ standard[np.ix_(used, used)]
        first, second = np.einsum("ikk->", seen), np.einsum("ijk,ikj->", seen, seen)
        if second <= 0:
            return 0.0, 0.0
        level = first / second * np.square(standard).sum() * solution.noise * self._unit**2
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


def rounding_of(y: np.ndarray) -> float:
    """The least that two answers differ by, if they differ."""
    return float(np.diff(values).min()) if len(values := np.unique(y)) > 1 else 0.0


def _own_columns(standard: np.ndarray, rater: np.ndarray) -> np.ndarray:
    """A rater's own level needs two answers from someone, and a slope two values of a feature.

    Slopes could fit a few people's few answers exactly, and would then leave no noise.
    """
    _, first, sizes = np.unique(rater, return_index=True, return_counts=True)
    changes = [(column != column[first][rater]).any() for column in standard.T[1:]]
    own = np.array([len(first) < len(rater), *changes])
    spare = (sizes - own.sum()).clip(0).sum()
    if spare < ANSWERS_FOR_A_VARIANCE / 2 and len(rater) < ANSWERS_FOR_A_VARIANCE * own.sum():
        own[1:] = False
    return own


def _case_factors(case: np.ndarray, rank: int) -> tuple[int, list[np.ndarray]]:
    """The cases' degrees of freedom, and their factor if its levels can be told from the noise."""
    if (spare := int(case.max()) + 1 - rank) < FEWEST_SPARE_CASES:
        return 0, []
    return spare, [case] if case.max() + 1 < len(case) else []


def _residuals(design: Crossing, solution: Optimum) -> np.ndarray:
    """What the panel's effects and the raters' own leave: the cases' levels, and noise."""
    residuals = design.y - design.X @ (design.fixed @ solution.shared[-design.fixed.shape[1] :])
    for effects, column in zip(solution.effects.T, design.own, strict=True):
        residuals -= effects[design.raters] * design.X[:, column]
    return residuals


def _shared_noise(residuals: np.ndarray, factors: Sequence[np.ndarray]) -> np.ndarray:
    """The share of the noise that belongs to the cases, from how a case's residuals agree."""
    squares = residuals @ residuals or 1.0
    correlations = [
        (np.square(np.bincount(factor, residuals)).sum() / squares - 1)
        / (np.square(np.bincount(factor)).sum() / len(factor) - 1)
        for factor in factors
    ]
    return np.clip(correlations, 0, 1)


def _sources(
    design: Crossing,
    solution: Optimum,
    factors: Sequence[np.ndarray],
    factor_ratios: np.ndarray,
    noise_ratio: float,
) -> tuple[Sources, np.ndarray]:
    """The estimates are weighted sums of the answers. This follows each effect through them.

    It also gives each case's weights, if cases have levels.
    """
    rank = design.fixed.shape[1]
    of_levels, of_fixed = np.split(solution.shared_covariance[:, -rank:], [-rank])
    by_case = np.zeros((int(factors[0].max()) + 1 if factors else 0, rank))
    absorbed, of_columns = solution.leverage * solution.own_ratios[:, None], design.fixed @ of_fixed
    noise = np.zeros((rank, rank))
    for raters, rows in design.batches:
        X = design.X[rows]
        weights = X @ of_columns - X[:, :, design.own] @ absorbed[raters]
        if len(of_levels):
            weights += of_levels[factors[0][rows]]
        noise += np.tensordot(weights, weights, ((0, 1), (0, 1)))
        if factors:
            np.add.at(by_case, factors[0][rows], weights)
    raters = np.tensordot(solution.leverage, absorbed, ((0, 1), (0, 1)))
    return Sources(raters, factor_ratios.sum() * by_case.T @ by_case, noise_ratio * noise), by_case
