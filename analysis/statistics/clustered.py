"""Least squares with errors clustered on the participant, as conjoint studies report it.

People who meet the same set of profiles share whatever is peculiar to it, such as how strong each
profile's rivals are. So errors are clustered on the set as well, which adds nothing if none recurs.
"""

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.sandwich_covariance import cov_cluster

from analysis.statistics.intervals import UNKNOWN, Interval, t_interval
from analysis.statistics.rater_model import TooFewAnswers


class ClusteredModel:
    """It answers as `RaterModel` does, but knows nothing of how raters or cases differ."""

    converged = True
    case_freedom = 0
    level_sd = case_sd = np.nan

    def __init__(self, X: np.ndarray, y: np.ndarray, *, raters: pd.Series, sets: pd.Series) -> None:
        codes, self.raters = pd.factorize(raters)
        # Features may be redundant, so the fit is in the directions along which they vary.
        X = X - X.mean(axis=0)
        spreads, directions = np.linalg.eigh(X.T @ X)
        self._span = directions[:, spreads > 1e-10 * spreads.max()]
        if len(y) <= self._span.shape[1] + 1:
            raise TooFewAnswers("There are no more answers than terms to estimate.")
        fit = OLS(y, np.column_stack([X @ self._span, np.ones(len(y))])).fit()
        self.coefficients = self._span @ fit.params[:-1]
        self.noise_sd = float(np.sqrt(fit.scale))

        def clustered(labels: np.ndarray) -> tuple[np.ndarray, int]:
            groups, names = pd.factorize(labels)
            covariance = self._span @ cov_cluster(fit, groups)[:-1, :-1] @ self._span.T
            return covariance, len(names) - 1

        shown = pd.factorize(sets)[0]
        self._sources = [clustered(codes if codes.any() else np.arange(len(y)))]
        if codes.any() and shown.any():
            of_sets, freedom = clustered(shown)
            counted_twice, _ = clustered(shown * len(self.raters) + codes)
            self._sources.append((of_sets - counted_twice, freedom))

    def effect(self, change: np.ndarray) -> Interval:
        if not self.can_estimate(change):
            return UNKNOWN
        variance = self.standard_error(change) ** 2
        return t_interval(change @ self.coefficients, variance, self.freedom(change))

    def can_estimate(self, change: np.ndarray) -> bool:
        unseen = change - self._span @ (change @ self._span)
        return bool(np.abs(unseen).max() < 1e-6 * np.abs(change).max())

    def standard_error(self, change: np.ndarray) -> float:
        return float(np.sqrt(sum(variance for variance, _ in self._variances(change))))

    def freedom(self, change: np.ndarray) -> float:
        """Satterthwaite's."""
        variances, freedoms = np.transpose(self._variances(change))
        if not variances.any():
            return float(freedoms[0])
        return float(variances.sum() ** 2 / (variances**2 / freedoms).sum())

    def rater_sd(self, change: np.ndarray) -> float:
        return np.nan

    def is_disputed(self, direction: np.ndarray) -> bool:
        return False

    def _variances(self, change: np.ndarray) -> list[tuple[float, int]]:
        return [(max(change @ part @ change, 0), freedom) for part, freedom in self._sources]
