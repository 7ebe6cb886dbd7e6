"""A metric that follows the order of the ratings."""

from functools import partial

import numpy as np
from sklearn.utils import check_scalar

from analysis.metric_learning.base import IterativeLearner, NothingToLearn
from analysis.metric_learning.constraints import Rule, Seed, sample_triplets
from analysis.metric_learning.geometry import Objective, lengths, triplet_differences


class OrdinalMetric(IterativeLearner):
    """Logistic regression on triplets: the nearer in rating should be the nearer in distance.

    Unlike LSML it gains from a wider margin and may drop a direction altogether. Minimises::

        mean of softplus(d(a, b) - d(a, c)) + penalty * ‖L - prior‖²

    Parameters
    ----------
    penalty : float
        Weight of the pull toward the prior. The default suits standardised features.
    prior : (n_features, n_features) or None
        The components to shrink toward. None means zero.
    sigma, rule
        Which triplets the ratings imply; see ``triplet_loss``.
    n_triplets : int
        The most triplets to draw.
    tol : float
        The search stops when a step gains less than this share of the objective.
    max_iter : int
        The most steps of the search.
    random_state : int, RandomState or None

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> metric = OrdinalMetric(random_state=0).fit(X, X[:, 1].round())
    >>> int(metric.get_mahalanobis_matrix().diagonal().argmax())
    1
    """

    def __init__(
        self,
        *,
        penalty: float = 0.003,
        prior: np.ndarray | None = None,
        sigma: float = 0,
        rule: Rule = "symmetric",
        n_triplets: int = 2000,
        tol: float = 1e-5,
        max_iter: int = 1000,
        random_state: Seed = None,
    ) -> None:
        self.penalty = penalty
        self.prior = prior
        self.sigma = sigma
        self.rule = rule
        self.n_triplets = n_triplets
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def _learn(self, X: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        triplets = sample_triplets(
            ratings,
            self.n_triplets,
            sigma=self.sigma,
            rule=self.rule,
            random_state=self.random_state,
        )
        if not len(triplets):
            raise NothingToLearn(f"The training ratings form no triplet at sigma {self.sigma:g}.")
        return self._descend(*ordinal_problem(X, triplets, penalty=self.penalty, prior=self.prior))

    def _fallback(self, n_features: int) -> np.ndarray:
        return np.eye(n_features) if self.prior is None else np.asarray(self.prior)


def ordinal_problem(
    X: np.ndarray, triplets: np.ndarray, *, penalty: float, prior: np.ndarray | None = None
) -> tuple[Objective, np.ndarray, np.ndarray]:
    """The objective on these triplets of rows of X, where to start, and the features' scale."""
    check_scalar(penalty, "penalty", (int, float, np.number), min_val=0)
    scale = np.maximum(X.std(axis=0), 1)
    if prior is None:
        # A constant column starts at zero, and no gradient ever moves it.
        start = np.diag(0.5 * (np.ptp(X, axis=0) > 0) / scale)
        prior = np.zeros_like(start)
    else:
        start = prior = np.asarray(prior, dtype=float)
        if prior.shape != (X.shape[1], X.shape[1]):
            raise ValueError(f"prior has shape {prior.shape}, but X has {X.shape[1]} features.")
    sides = triplet_differences(X, triplets)
    objective = partial(ordinal_objective, sides=sides, penalty=penalty, prior=prior)
    return objective, start, scale


def ordinal_objective(
    components: np.ndarray, *, sides: np.ndarray, penalty: float, prior: np.ndarray
) -> tuple[float, np.ndarray]:
    """The objective and its gradient in L; see ``triplet_differences`` for ``sides``."""
    mapped = components @ sides
    distances = lengths(mapped)
    near, far = distances.reshape(2, -1)
    excess = near - far
    softplus = np.maximum(excess, 0) + np.log1p(np.exp(-np.abs(excess)))
    slopes = np.exp(excess - softplus) / len(excess)
    mapped *= np.concatenate([slopes, -slopes]) / distances
    offset = components - prior
    value = softplus.mean() + penalty * np.vdot(offset, offset)
    return value, mapped @ sides.T + 2 * penalty * offset
