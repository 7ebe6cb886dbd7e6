"""The metric behind a panel's ratings, and each participant's own."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from analysis.metric_learning.base import IterativeLearner, NothingToLearn
from analysis.metric_learning.features import Feature
from analysis.metric_learning.metric import column_spreads
from analysis.statistics.column_evidence import Evidence, parts_of, shrunken_slopes
from analysis.statistics.multiplicity import FALSE_ALARMS, RARE_ALARMS
from analysis.statistics.rater_model import RaterModel, TooFewAnswers

# Without two ratings of one case, nothing shows how much of a text its vectors miss.
USUALLY_CAPTURED, LEAST_CAPTURED = 0.5, 0.1


class RaterMetric(IterativeLearner):
    """Two cases are as far apart as raters, in root mean square, would rate them.

    Fits this model by restricted maximum likelihood, and takes ``M = ββᵀ + Cov(b)``::

        rating = x · (β + b[participant]) + a[participant] + u[case] + noise

    So distances are in points of the scale. They do not depend on its direction or on the
    features' units, and a feature counts even if raters disagree on which way it points.

    Parameters
    ----------
    features : sequence of Feature, or None
        A ``FeatureEncoder``'s ``features_``, which say what column each feature is from. Noise is
        then taken out column by column: β is shrunk by what noise would give it, and Cov(b) is
        kept only for columns that are clear.
    quick : bool
        Allow for the cases' levels after the fit. That is several times faster, and a little less
        precise where people saw different cases.
    tol : float
        The search for the variances stops when the deviance's gradient is this small.
    max_iter : int
        The most steps of that search.

    Attributes
    ----------
    coef_ : (n_features,)
        β: how far one unit of each feature moves the average participant's rating.
    disagreement_ : (n_features, n_features)
        Cov(b).
    evidence_ : Evidence
        With ``features``, the columns that are ``clear``, and those that are ``disputed``.
    captured_ : float
        With ``features``, the share that the vectors of clear texts and pictures explain of how
        cases' true ratings vary beyond the other columns. It is 1 if there are none.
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

    def __init__(
        self,
        *,
        features: Sequence[Feature] | None = None,
        quick: bool = False,
        tol: float = 1e-4,
        max_iter: int = 200,
    ) -> None:
        self.features = features
        self.quick = quick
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
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # or a fit that learns nothing would keep the last one's
        return self._fit(X, y, participants=participants, cases=cases)

    def for_participant(self, participant: Any) -> Self:
        """A fitted copy that holds one participant's own metric.

        Its M is ``θθᵀ`` for their slopes θ, plus the variances that their ratings leave in θ. So it
        is near the panel's where they gave no sign of their own.
        """
        check_is_fitted(self)
        personal = copy(self)
        if self.fallback_reason_ is None:
            if participant not in self._places:
                raise ValueError(f"There is no participant {participant!r} in the ratings.")
            place = self._places[participant]
            personal.coef_ = self.slopes_[place]
            doubt = np.diag(self.model_.doubts[place] ** 2)
            personal.components_ = self._root(personal.coef_, doubt)
        return personal

    def personal_points(self, X: np.ndarray, participants: ArrayLike) -> np.ndarray:
        """Each participant's cases under their own metric. X is (n_people, n_cases, n_features)."""
        places = [self._places[participant] for participant in np.asarray(participants)]
        expected = X @ self.slopes_[places, :, None]
        return np.concatenate([expected, X * self.model_.doubts[places, None]], axis=2)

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
                quick=self.quick,
                tol=self.tol,
                max_iter=self.max_iter,
            )
        except TooFewAnswers as error:
            raise NothingToLearn(str(error)) from None
        self._stopped(model.n_iter, converged=model.converged)
        self.coef_, self.disagreement_ = model.coefficients, model.disagreement
        if self.features is not None:
            self._take_out_noise(X, self.features)
        self.participants_, self.slopes_ = (
            model.raters,
            model.slopes - model.coefficients + self.coef_,
        )
        self._places = {label: place for place, label in enumerate(model.raters)}
        return self._root(self.coef_, self.disagreement_)

    def _take_out_noise(self, X: np.ndarray, features: Sequence[Feature]) -> None:
        if len(features) != X.shape[1]:
            raise ValueError(
                f"features describes {len(features)} features, and X has {X.shape[1]}."
            )
        spreads = column_spreads(features, X)
        is_curve = np.array([bool(feature.knots) for feature in features])
        # With a text or picture the tests are only approximate, and at 5% they err twice as often.
        level = RARE_ALARMS if any(one.is_projection for one in features) else FALSE_ALARMS
        self.evidence_ = Evidence.of(self.model_, spreads, is_curve, level=level)
        is_read = [one.is_projection and one.column in self.evidence_.clear for one in features]
        self.captured_ = 1.0
        if any(is_read):
            corrections = self._allow_for_unread(X, np.array(is_read))
            self.evidence_ = Evidence.of(self.model_, spreads, is_curve, corrections, level)
        # A text's components are to its direction what a number's curves are to its line.
        is_minor = is_curve | [feature.value == "component" for feature in features]
        groups = [part for spread in spreads.values() for part in parts_of(spread, is_minor)]
        self.coef_ = shrunken_slopes(self.model_, [group for group in groups if group.any()])
        is_clear = [feature.column in self.evidence_.clear for feature in features]
        self.disagreement_ = self.model_.disagreement * np.outer(is_clear, is_clear)

    def _allow_for_unread(self, X: np.ndarray, is_read: np.ndarray) -> list[np.ndarray]:
        """Maps from β to its value if part or all of what the vectors miss were known.

        A column that goes with what the vectors capture of a text may go as closely with what they
        miss, and is then credited with that. This is Oster's bound, for equal selection.
        """
        centred = X - X.mean(axis=0)
        vectors, others = centred[:, is_read], centred[:, ~is_read]
        links = np.linalg.lstsq(others, vectors)[0]
        explained = np.var((vectors - others @ links) @ self.coef_[is_read])
        share = explained / (explained + self.model_.case_sd**2 or 1)
        self.captured_ = float(max(np.nan_to_num(share, nan=USUALLY_CAPTURED), LEAST_CAPTURED))
        borrowed = np.zeros((len(is_read), len(is_read)))
        borrowed[np.ix_(~is_read, is_read)] = links * (1 / self.captured_ - 1)
        return [np.eye(len(is_read)) - part * borrowed for part in np.linspace(0.1, 1, 10)]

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
