"""Least squares with errors clustered on the participant, as conjoint studies report it."""

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

from analysis.statistics.intervals import UNKNOWN, Interval, t_interval
from analysis.statistics.rater_model import TooFewAnswers


class ClusteredModel:
    """It answers as `RaterModel` does, but knows nothing of how raters or cases differ."""

    converged = True
    case_freedom = 0
    level_sd = case_sd = np.nan

    def __init__(self, X: np.ndarray, y: np.ndarray, *, raters: pd.Series) -> None:
        codes, self.raters = pd.factorize(raters)
        # Features may be redundant, so the fit is in the directions along which they vary.
        X = X - X.mean(axis=0)
        spreads, directions = np.linalg.eigh(X.T @ X)
        self._span = directions[:, spreads > 1e-10 * spreads.max()]
        if len(y) <= self._span.shape[1] + 1:
            raise TooFewAnswers("There are no more answers than terms to estimate.")
        model = OLS(y, np.column_stack([X @ self._span, np.ones(len(y))]))
        if len(self.raters) > 1:
            fit = model.fit(cov_type="cluster", cov_kwds={"groups": codes})
            self._freedom = len(self.raters) - 1
        else:
            fit = model.fit(cov_type="HC1")
            self._freedom = fit.df_resid
        self.coefficients = self._span @ fit.params[:-1]
        self.covariance = self._span @ fit.cov_params()[:-1, :-1] @ self._span.T
        self.noise_sd = float(np.sqrt(fit.scale))

    def effect(self, change: np.ndarray) -> Interval:
        if not self.can_estimate(change):
            return UNKNOWN
        variance = self.standard_error(change) ** 2
        return t_interval(change @ self.coefficients, variance, self._freedom)

    def can_estimate(self, change: np.ndarray) -> bool:
        unseen = change - self._span @ (change @ self._span)
        return bool(np.abs(unseen).max() < 1e-6 * np.abs(change).max())

    def standard_error(self, change: np.ndarray) -> float:
        return float(np.sqrt(max(change @ self.covariance @ change, 0)))

    def freedom(self, change: np.ndarray) -> float:
        return self._freedom

    def rater_sd(self, change: np.ndarray) -> float:
        return np.nan

    def is_disputed(self, direction: np.ndarray) -> bool:
        return False
