"""One ordinal metric for a panel, and each participant's own shrunk toward it."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted

from analysis.metric_learning.base import IterativeLearner, NothingToLearn
from analysis.metric_learning.constraints import Rule, Seed, sample_triplets
from analysis.metric_learning.ordinal import OrdinalMetric, ordinal_problem

FEWEST_TRIPLETS_EACH = 50


class PooledOrdinalMetric(IterativeLearner):
    """The ordinal objective over everyone's triplets.

    A triplet never mixes two people's ratings, so participants may have seen different cases
    and may use the scale differently. With the paper's rule its answer depends on the scale's
    direction, so use ``RaterMetric`` to say what a panel attends to.

    Parameters
    ----------
    penalty, sigma, rule, tol, max_iter, random_state
        As for ``OrdinalMetric``.
    shrinkage : float
        How firmly ``personalize`` holds to the panel's metric. Its penalty is this divided by
        the number of the person's ratings, so more ratings earn more freedom.
    n_triplets : int
        The panel's triplets, shared equally. Each participant may give at least 50.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> metric = PooledOrdinalMetric(random_state=0).fit(X, X[:, 1].round(), np.arange(60) % 3)
    >>> int(metric.get_mahalanobis_matrix().diagonal().argmax())
    1
    """

    def __init__(
        self,
        *,
        penalty: float = 0.003,
        shrinkage: float = 10.0,
        sigma: float = 0,
        rule: Rule = "paper",
        n_triplets: int = 10_000,
        tol: float = 1e-5,
        max_iter: int = 1000,
        random_state: Seed = None,
    ) -> None:
        self.penalty = penalty
        self.shrinkage = shrinkage
        self.sigma = sigma
        self.rule = rule
        self.n_triplets = n_triplets
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, participants: ArrayLike | None = None) -> Self:
        """Learn from one row for each judgment: the case, its rating, and who gave it.

        Without ``participants``, every rating is taken to be one person's.
        """
        return self._fit(X, y, participants=participants)

    def personalize(self, X: ArrayLike, y: ArrayLike) -> OrdinalMetric:
        """Fit one person's metric, shrunk toward the panel's. They need not be on the panel.

        Someone whose ratings form no triplet gets the panel's metric.
        """
        check_is_fitted(self)
        return OrdinalMetric(
            penalty=self.shrinkage / max(np.size(y), 1),
            prior=self.components_,
            sigma=self.sigma,
            rule=self.rule,
            tol=self.tol,
            max_iter=self.max_iter,
            random_state=self.random_state,
        ).fit(X, y)

    def _learn(
        self, X: np.ndarray, ratings: np.ndarray, participants: ArrayLike | None = None
    ) -> np.ndarray:
        raters = np.zeros(len(X)) if participants is None else np.asarray(participants)
        check_consistent_length(X, raters)
        if pd.isna(raters).any():
            raise ValueError("participants must name someone for every rating.")
        panel = pd.Series(ratings).groupby(raters, sort=False).indices.values()
        share = max(self.n_triplets // len(panel), FEWEST_TRIPLETS_EACH)
        random_state = check_random_state(self.random_state)
        triplets = np.concatenate(
            [
                rows[
                    sample_triplets(
                        ratings[rows],
                        share,
                        sigma=self.sigma,
                        rule=self.rule,
                        random_state=random_state,
                    )
                ]
                for rows in panel
            ]
        )
        if not len(triplets):
            raise NothingToLearn(f"Nobody's ratings form a triplet at sigma {self.sigma:g}.")
        return self._descend(*ordinal_problem(X, triplets, penalty=self.penalty))
