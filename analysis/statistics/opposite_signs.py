"""Whether some raters' effect is above zero and others' below, which mere spread does not show."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special, stats

from analysis.statistics.reml import Crossing, Likelihood, Optimum

# Until a rater's own answers say otherwise, their noise is taken for all that the panel's slopes
# leave unexplained. That belief counts as this many answers.
PRIOR_ANSWERS = 4


@dataclass(frozen=True)
class OwnEffects:
    """What each rater's answers alone say of their effects, in the units of a `Crossing`.

    Attributes
    ----------
    roots, answers : (n_raters, depth, n_own), (n_raters, depth)
        R and Qᵀr, for the QR decomposition of a rater's own columns, and their residuals r from
        the panel's slopes.
    variances : (n_own,)
        Of the raters' effects.
    noise, freedom : (n_raters,)
        Each one's own variance of noise, and its degrees of freedom.
    """

    roots: np.ndarray
    answers: np.ndarray
    variances: np.ndarray
    noise: np.ndarray
    freedom: np.ndarray

    @classmethod
    def of(cls, design: Crossing, likelihood: Likelihood, solution: Optimum) -> Self:
        slopes, raters = solution.shared[likelihood.n_levels :], design.raters
        residuals = design.y - design.X @ (design.fixed @ slopes)
        answers = likelihood.cross_products[:, :, likelihood.n_levels :] @ [*-slopes, 1]
        sizes, squares = np.bincount(raters), np.bincount(raters, residuals**2)
        within = (squares - np.bincount(raters, residuals) ** 2 / sizes).sum() / (sizes - 1).sum()
        fitted = np.einsum("ijk,ik->ij", solution.roots, solution.effects)
        left = squares + np.vecdot(fitted, fitted - 2 * answers)
        freedom = (sizes - solution.learned.sum(axis=1)).clip(0) + PRIOR_ANSWERS
        noise = (left + PRIOR_ANSWERS * max(within, solution.noise)) / freedom
        return cls(solution.roots, answers, solution.own_ratios * solution.noise, noise, freedom)

    def opposite_signs_p(self, change: np.ndarray, mean: float) -> float:
        """Gail and Simon's test that this change moves every rater the same way, or not at all.

        `mean` is its effect on the panel. A rater's other effects count as noise.
        """
        along = self.variances * change
        seen = self.roots @ along
        weighted = np.einsum("ijk,ik->ij", self._inverses, seen)
        known, pulls = np.vecdot(weighted, seen), np.vecdot(weighted, self.answers)
        spread = along @ change
        if (tells := known > 1e-9 * spread).sum() < 2:
            return 1.0
        gain = spread / known[tells]
        errors = np.sqrt((spread * (gain - 1)).clip(1e-12))
        scores = (mean + gain * pulls[tells]) / errors
        squares = special.ndtri(special.stdtr(self.freedom[tells], -np.abs(scores))) ** 2
        lesser = min(squares[scores > 0].sum(), squares[scores < 0].sum())
        wrong_side = np.arange(1, len(scores))
        chances = stats.binom.pmf(wrong_side, len(scores) - 1, 0.5)
        return float(chances @ special.chdtrc(wrong_side, lesser)) if lesser else 1.0

    @cached_property
    def _inverses(self) -> np.ndarray:
        """Of the covariance of each rater's `answers`."""
        noise = self.noise[:, None, None] * np.eye(self.roots.shape[1])
        return np.linalg.inv((self.roots * self.variances) @ self.roots.mT + noise)
