"""Least squares with errors clustered on the participant, as conjoint studies report it.

People who meet the same set of profiles share whatever is peculiar to it, such as how strong each
profile's rivals are. So errors are clustered on the set as well, which adds nothing if none recurs.

An effect may also rest on a few things that stand for many others, as ten names do for a race. Its
error is then clustered on that sample too.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.statistics.intervals import NO_EFFECT, Effect, satterthwaite
from analysis.statistics.rater_model import TooFewAnswers, rounding_of

# A few clusters can agree by luck, so the variance that independent answers would have is mixed
# in, with the weight of this many clusters.
PRIOR_CLUSTERS = 2


class ClusteredModel:
    """It answers as `RaterModel` does, but knows nothing of how raters or cases differ.

    Each column of `samples` numbers one sample's things, with −1 for an answer about none.
    """

    converged = True
    case_freedom = 0
    level_sd = case_sd = np.nan

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        *,
        raters: pd.Series,
        sets: pd.Series,
        samples: pd.DataFrame | None = None,
    ) -> None:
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
        self._samples = pd.DataFrame() if samples is None else samples

    def tested(self, change: np.ndarray, over: Collection[str] = ()) -> Effect:
        """`over` names the samples on which this effect rests."""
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
        total = sum(part for part, _ in parts)
        for name in over:
            labels = self._samples[name].to_numpy()
            of_sample, freedom = self._over_sample(labels, weights)
            within = pd.Series(pulls * (labels >= 0)).groupby([labels, self._people]).sum()
            total += max(of_sample - within @ within, 0)
            # Its noise is in the total only once, but blurs this estimate as well as the people's.
            parts.append((of_sample, freedom))
        return Effect(change @ self.coefficients, total, satterthwaite(parts, total))

    def _over_sample(self, labels: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
        """The variance clustered on a sample, and its degrees of freedom.

        The fit follows a small sample's quirks, and hides them. If each thing has a quirk u, the
        clusters' pulls are Au, where A = diag(sizes) − left @ right.T, and not sizes * u. As Bell
        and McCaffrey do, this takes the shortfall and the freedom from the traces of AAᵀ.
        """
        if not len(rows := np.flatnonzero(labels >= 0)):
            return 0.0, 0.0
        places, shape = (labels[rows], rows), (labels.max() + 1, len(labels))
        weighted = sparse.csr_array((weights[rows], places), shape)
        signs, sizes = weighted.sign(), abs(weighted).sum(axis=1)
        left = np.c_[weighted @ self._X @ self._inverse, weighted.sum(axis=1) / len(labels)]
        right = np.c_[signs @ self._X, signs.sum(axis=1)]
        # AAᵀ = diag(sizes²) + one @ other.T, which is never formed, since samples may be large.
        scaled = sizes[:, None] * right
        one, other = np.c_[left, -scaled], np.c_[left @ (right.T @ right) - scaled, left]
        diagonal, inner = np.vecdot(one, other), other.T @ one
        trace = sizes @ sizes + diagonal.sum()
        if trace <= 1e-9 * (sizes @ sizes):
            return 0.0, 0.0
        squared = (sizes**4).sum() + 2 * sizes**2 @ diagonal + (inner * inner.T).sum()
        pulls = weighted @ self._residuals
        return pulls @ pulls * (sizes @ sizes) / trace, trace**2 / squared

    def can_estimate(self, change: np.ndarray) -> bool:
        unseen = change - self._span @ (change @ self._span)
        return bool(np.abs(unseen).max() < 1e-6 * np.abs(change).max())

    def rater_sd(self, change: np.ndarray) -> float:
        return np.nan

    def opposite_signs_p(self, change: np.ndarray) -> float:
        return np.nan
