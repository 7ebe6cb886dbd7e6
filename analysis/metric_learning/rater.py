"""The metric behind a panel's ratings, and each participant's own."""

from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from analysis.metric_learning.base import IterativeLearner, NothingToLearn
from analysis.metric_learning.losses import triplet_loss
from analysis.statistics.rater_model import RaterModel, TooFewAnswers


class RaterMetric(IterativeLearner):
    """Two cases are as far apart as raters, in root mean square, would rate them.

    Fits this model by restricted maximum likelihood, and takes ``M = ββᵀ + Cov(b)``::

        rating = x · (β + b[participant]) + a[participant] + u[case] + noise

    So distances are in points of the scale. They do not depend on its direction or on the
    features' units, and a feature counts even if raters disagree on which way it points.

    Parameters
    ----------
    tol : float
        The search for the variances stops when the deviance's gradient is this small.
    max_iter : int
        The most steps of that search.

    Attributes
    ----------
    coef_ : (n_features,)
        β: how far one unit of each feature moves the average participant's rating.
    participants_ : (n_participants,)
        Their labels, sorted.
    slopes_ : (n_participants, n_features)
        Each participant's own ``β + b``, shrunk toward β the more the fewer their ratings.

    Examples
    --------
    Two people who pull opposite ways on the first feature, and ignore the second:

    >>> X = np.tile(np.random.default_rng(0).normal(size=(50, 2)), (2, 1))
    >>> ratings = X[:, 0] * np.repeat([1, -1], 50)
    >>> metric = RaterMetric().fit(X, ratings, participants=np.repeat(["a", "b"], 50))
    >>> metric.slopes_[:, 0].round(1)
    array([ 1., -1.])
    >>> int(metric.get_mahalanobis_matrix().diagonal().argmax())
    0
    """

    def __init__(self, *, tol: float = 1e-4, max_iter: int = 200) -> None:
        self.tol = tol
        self.max_iter = max_iter

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        participants: ArrayLike | None = None,
        cases: ArrayLike | None = None,
    ) -> Self:
        """Learn from one row for each rating: the case's features, who rated it, and its id.

        Without ``participants``, every rating is taken to be one person's. Without ``cases``,
        rows with the same features are taken to be the same case.
        """
        for name in ("model_", "coef_", "participants_", "slopes_"):
            self.__dict__.pop(name, None)  # or a fit that learns nothing would keep the last one's
        return self._fit(X, y, participants=participants, cases=cases)

    def for_participant(self, participant: Any) -> Self:
        """A fitted copy that holds one participant's own metric.

        Its M is ``θθᵀ`` for their slopes θ, plus what their ratings leave unknown about θ. So it
        is the panel's where they gave no sign of their own, and the panel's is the mean of all.
        """
        check_is_fitted(self)
        personal = copy(self)
        if self.fallback_reason_ is None:
            if participant not in self._places:
                raise ValueError(f"There is no participant {participant!r} in the ratings.")
            place = self._places[participant]
            personal.coef_ = self.slopes_[place]
            personal.components_ = self._root(personal.coef_, self.model_.doubt(place))
        return personal

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The share of one person's triplets in the right order, by the symmetric rule."""
        return 1 - triplet_loss(self.transform(X), y, rule="symmetric")

    def _learn(
        self,
        X: np.ndarray,
        ratings: np.ndarray,
        participants: ArrayLike | None = None,
        cases: ArrayLike | None = None,
    ) -> np.ndarray:
        raters = _labels(
            "participants", np.zeros(len(X)) if participants is None else participants, X
        )
        if cases is None:
            cases = pd.util.hash_pandas_object(pd.DataFrame(X + 0.0), index=False)
        own = pd.Series(ratings).groupby(raters)
        if own.ngroups < len(X) and own.nunique().max() == 1:
            raise NothingToLearn("Each participant gave one rating throughout.")
        try:
            self.model_ = model = RaterModel(
                X,
                ratings,
                raters=raters,
                cases=_labels("cases", cases, X),
                tol=self.tol,
                max_iter=self.max_iter,
            )
        except TooFewAnswers as error:
            raise NothingToLearn(str(error)) from None
        self._stopped(model.n_iter, converged=model.converged)
        self.coef_, self.participants_, self.slopes_ = (
            model.coefficients,
            model.raters,
            model.slopes,
        )
        self._places = {label: place for place, label in enumerate(model.raters)}
        return self._root(model.coefficients, model.disagreement)

    def _root(self, slopes: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """L, taken in standard units so that features of any size are equally precise."""
        scale = self.model_.scale
        matrix = (np.outer(slopes, slopes) + covariance) * scale * scale[:, None]
        sizes, directions = np.linalg.eigh(matrix)
        sizes[sizes < 1e-14 * sizes.max()] = 0
        return directions * np.sqrt(sizes) @ directions.T / scale


def _labels(name: str, values: ArrayLike, X: np.ndarray) -> np.ndarray:
    labels = np.asarray(values)
    if labels.shape != (len(X),) or pd.isna(labels).any():
        raise ValueError(f"{name} must give one label for every rating, of which X has {len(X)}.")
    return labels
