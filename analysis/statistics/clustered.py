"""Least squares with errors clustered on the participant, as conjoint studies report it.

People who meet the same set of profiles share whatever is peculiar to it, such as how strong each
profile's rivals are. So errors are clustered on the set as well, which adds nothing if none recurs.
"""

import numpy as np
import pandas as pd

from analysis.statistics.intervals import NO_EFFECT, Effect, satterthwaite
from analysis.statistics.rater_model import TooFewAnswers, rounding_of

# A few clusters can agree by luck, so the variance that independent answers would have is mixed
# in, with the weight of this many clusters.
PRIOR_CLUSTERS = 2


class ClusteredModel:
    """It answers as `RaterModel` does, but knows nothing of how raters or cases differ."""

    converged = True
    case_freedom = 0
    level_sd = case_sd = np.nan

    def __init__(self, X: np.ndarray, y: np.ndarray, *, raters: pd.Series, sets: pd.Series) -> None:
        codes, self.raters = pd.factorize(raters)
        # Features may be redundant, so the fit is in the directions along which they vary.
        X, y = X - X.mean(axis=0), y - y.mean()
        spreads, directions = np.linalg.eigh(X.T @ X)
        varies = spreads > 1e-10 * spreads.max()
        self._span, spare = directions[:, varies], len(y) - varies.sum() - 1
        if spare < 1:
            raise TooFewAnswers("There are no more answers than terms to estimate.")
        self._X, self._inverse = X, self._span / spreads[varies] @ self._span.T
        self.coefficients = self._inverse @ (y @ X)
        residuals = y - X @ self.coefficients
        self.noise_sd = float(np.sqrt((residuals @ residuals + rounding_of(y) ** 2) / spare))
        # The fit is drawn toward an unusual profile, which makes its residual too small.
        leverage = np.vecdot(X @ self._inverse, X) + 1 / len(y)
        self._residuals = residuals / np.sqrt((1 - leverage).clip(1e-9))

        shown = pd.factorize(sets)[0]
        self._people = codes if codes.any() else np.arange(len(y))
        self._sets = shown if codes.any() and shown.any() else None
        self._both = pd.factorize(shown * len(self.raters) + codes)[0]

    def tested(self, change: np.ndarray) -> Effect:
        if not self.can_estimate(change):
            return NO_EFFECT
        weights = self._X @ (self._inverse @ change)
        pulls, independent = weights * self._residuals, self.noise_sd**2 * (weights @ weights)

        def clustered(labels: np.ndarray) -> tuple[float, float]:
            """Clusters count by their weight, so a level that few people saw has few."""
            sizes = np.bincount(labels, weights**2)
            count = max(sizes.sum() ** 2 / (sizes @ sizes), 2)
            return np.square(np.bincount(labels, pulls)).sum() * count / (count - 1), count - 1

        variance, freedom = clustered(self._people)
        if variance < independent:
            variance += (independent - variance) * PRIOR_CLUSTERS / (freedom + PRIOR_CLUSTERS)
        parts = [(variance, freedom)]
        if self._sets is not None:
            of_sets, freedom = clustered(self._sets)
            parts.append((max(of_sets - clustered(self._both)[0], 0), freedom))
        return Effect(
            change @ self.coefficients, sum(part for part, _ in parts), satterthwaite(parts)
        )

    def can_estimate(self, change: np.ndarray) -> bool:
        unseen = change - self._span @ (change @ self._span)
        return bool(np.abs(unseen).max() < 1e-6 * np.abs(change).max())

    def rater_sd(self, change: np.ndarray) -> float:
        return np.nan

    def opposite_signs_p(self, change: np.ndarray) -> float:
        return np.nan
