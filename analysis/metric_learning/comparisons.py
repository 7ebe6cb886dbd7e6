"""Learners from pairs and triplets: metrics on the cases' features, and embeddings without any."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.utils.validation import validate_data

from analysis.metric_learning.answers import VoteCounts, check_alike, check_questions
from analysis.metric_learning.comparison_base import (
    EmbeddingLearner,
    FeatureLearner,
    checked_questions,
)
from analysis.metric_learning.geometry import distances_between
from analysis.statistics.frames import all_numbers


def triplet_margins(points: np.ndarray, triplets: ArrayLike) -> np.ndarray:
    """How much further each triplet's third case is from the anchor than its second."""
    rows = check_questions(triplets, 3, len(points))
    return distances_between(points, rows[:, ::2]) - distances_between(points, rows[:, :2])


def pair_distances(points: np.ndarray, pairs: ArrayLike) -> np.ndarray:
    return distances_between(points, check_questions(pairs, 2, len(points)))


def hits(margins: np.ndarray, alike: ArrayLike | None = None) -> np.ndarray:
    """For each answer, 1 if its margin predicts it, 0 if not, and a half if the margin is 0.

    A likeness of exactly a half takes neither side, and gives NaN.
    """
    sides = 1 if alike is None else np.sign(check_alike(alike, len(margins)) - 0.5)
    return np.where(sides, (1 + sides * np.sign(margins.round(9))) / 2, np.nan)


def _accuracy(margins: np.ndarray, alike: ArrayLike | None = None) -> float:
    scored = hits(margins, alike)
    if np.isnan(scored).all():
        raise ValueError("There is no answer to score that takes one side or the other.")
    return float(np.nanmean(scored))


def _chances(margins: np.ndarray) -> np.ndarray:
    return expit(np.column_stack([-margins, margins]))


class TripletMetric(FeatureLearner):
    """A metric from answers to "which of these two is more like that one?".

    A triplet is three positions in X: the anchor, the case judged nearer, and the other. On
    standardised features, ``M = AᵀA + s²I``, and the fit minimises::

        sum of softplus(d(anchor, near) - d(anchor, far)) + penalty * ‖A‖² + ‖sI‖² / 10

    So a high penalty leaves the Euclidean metric, and a low one trusts the answers. The features'
    units make no difference.

    Parameters
    ----------
    n_components : int
        The most rows of A.
    penalty : float or None
        By default it is chosen by cross-validation on the answers given to ``fit``.
    embedded : bool
        Set it if X holds the principal components of texts or pictures. They keep their units, so
        a high penalty leaves the embedding's own distances. And cross-validation holds out whole
        cases, since so many features can learn the compared ones by heart.
    tol : float
        The search stops when a step gains less than this share of the objective.
    max_iter : int
        The most steps of the search.
    random_state : int, RandomState or None
        For the search's start, where there are more features than ``n_components``.

    Attributes
    ----------
    components_ : (n_features, n_features)
        The map L, on the features as given. ``M = LᵀL``.
    participants_, reliability_ : (n_participants,)
        Their sorted labels, and the share of each one's answers that follow the metric and are
        not guesses. Empty if ``fit`` was given no participants.
    fallback_reason_ : str or None
        Why nothing could be learned, in which case all standardised features count equally.
    penalty_ : float
    n_iter_ : int

    Examples
    --------
    >>> X = [[0, 0], [1, 90], [5, 10], [6, 80]]
    >>> metric = TripletMetric().fit(X, [[0, 1, 2], [1, 0, 3], [2, 3, 0], [3, 2, 1]])
    >>> metric.predict([[0, 0], [1, 70], [6, 0]], [[0, 1, 2]])
    array([ True])
    """

    def fit(
        self,
        X: ArrayLike,
        triplets: ArrayLike,
        participants: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from a row of X for each case, and a triplet and a participant for each answer.

        Cases with one label in ``groups`` are held out together when the penalty is chosen.
        """
        cases = validate_data(self, all_numbers(X), dtype=np.float64)
        asked = check_questions(triplets, 3, len(cases))
        return self._learn(
            cases, VoteCounts.of(asked, len(cases), participants=participants), groups
        )

    def decision_function(self, X: ArrayLike, triplets: ArrayLike) -> np.ndarray:
        """The log odds that an attentive person finds the second case nearer than the third."""
        return triplet_margins(np.asarray(self.transform(X)), triplets)

    def predict_proba(self, X: ArrayLike, triplets: ArrayLike) -> np.ndarray:
        """The chances that they do not and that they do: shape (n_triplets, 2)."""
        return _chances(self.decision_function(X, triplets))

    def predict(self, X: ArrayLike, triplets: ArrayLike) -> np.ndarray:
        """Whether each triplet's second case is the nearer."""
        return self.decision_function(X, triplets) > 0

    def score(self, X: ArrayLike, triplets: ArrayLike) -> float:
        """The share of answers predicted, a tie counting as half."""
        return _accuracy(self.decision_function(X, triplets))


class PairMetric(FeatureLearner):
    """A metric from answers to "are these two alike?": yes or no, or a likeness from 0 to 1.

    The expected answer is ``expit(threshold - d(left, right))``, and the loss is its summed
    cross-entropy. The penalty, parameters and other attributes are those of ``TripletMetric``.

    Attributes
    ----------
    threshold_ : float
        The distance at which a typical participant is as likely to say yes as no.
    leniency_ : (n_participants,)
        What each participant adds to that threshold.

    Examples
    --------
    >>> X = [[0, 0], [1, 90], [5, 10], [6, 80]]
    >>> metric = PairMetric().fit(X, [[0, 1], [2, 3], [0, 2], [1, 3]] * 3, [1, 1, 0, 0] * 3)
    >>> metric.predict([[0, 0], [0, 70], [6, 0]], [[0, 1], [0, 2]])
    array([ True, False])
    """

    def fit(
        self,
        X: ArrayLike,
        pairs: ArrayLike,
        alike: ArrayLike,
        participants: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from a row of X for each case, and two positions in X for each answer."""
        cases = validate_data(self, all_numbers(X), dtype=np.float64)
        asked = check_questions(pairs, 2, len(cases))
        answers = VoteCounts.of(asked, len(cases), check_alike(alike, len(asked)), participants)
        return self._learn(cases, answers, groups)

    def fit_transform(
        self,
        X: ArrayLike,
        pairs: ArrayLike,
        alike: ArrayLike,
        participants: ArrayLike | None = None,
    ) -> np.ndarray:
        """scikit-learn's own has no place for both the pairs and their answers."""
        return self.fit(X, pairs, alike, participants).transform(X)

    def decision_function(self, X: ArrayLike, pairs: ArrayLike) -> np.ndarray:
        """The log odds that a typical, attentive person calls each pair alike."""
        return -pair_distances(np.asarray(self.transform(X)), pairs) + self.threshold_

    def predict_proba(self, X: ArrayLike, pairs: ArrayLike) -> np.ndarray:
        """The chances of no and yes: shape (n_pairs, 2). The second is the expected likeness."""
        return _chances(self.decision_function(X, pairs))

    def predict(self, X: ArrayLike, pairs: ArrayLike) -> np.ndarray:
        """Whether each pair is nearer than the threshold."""
        return self.decision_function(X, pairs) > 0

    def score(self, X: ArrayLike, pairs: ArrayLike, alike: ArrayLike) -> float:
        """The share of answers whose side of a half is predicted. Exact halves are left out."""
        return _accuracy(self.decision_function(X, pairs), alike)


class TripletEmbedding(EmbeddingLearner):
    """Coordinates for cases that have no features, from triplets. Minimises::

        sum of softplus(d(anchor, near) - d(anchor, far)) + penalty * ‖embedding‖²

    ``n_components`` is the number of coordinates, and ``penalty`` is 1 unless given. The other
    parameters, and the attributes that describe participants and the search, are those of
    ``TripletMetric``.

    Attributes
    ----------
    embedding_ : (n_cases, n_components)
        The widest axis comes first, so the first two make a map. A case that no answer names
        lies at the centre.

    Examples
    --------
    >>> triplets = [[0, 1, 2], [1, 0, 3], [2, 3, 0], [3, 2, 1]]
    >>> TripletEmbedding(2, random_state=0).fit(triplets).predict([[0, 1, 3], [2, 1, 3]])
    array([ True, False])
    """

    def fit(
        self,
        triplets: ArrayLike,
        y: None = None,
        *,
        participants: ArrayLike | None = None,
        n_cases: int | None = None,
    ) -> Self:
        """Cases are numbered from 0. Give ``n_cases`` if the last may be in no triplet."""
        if y is not None:  # which a pipeline passes
            raise TypeError("An embedding takes triplets alone. With features, use TripletMetric.")
        return self._learn(
            VoteCounts.of(*checked_questions(triplets, 3, n_cases), None, participants)
        )

    def decision_function(self, triplets: ArrayLike) -> np.ndarray:
        """The log odds that an attentive person finds the second case nearer than the third."""
        return triplet_margins(self._points(), triplets)

    def predict_proba(self, triplets: ArrayLike) -> np.ndarray:
        """The chances that they do not and that they do: shape (n_triplets, 2)."""
        return _chances(self.decision_function(triplets))

    def predict(self, triplets: ArrayLike) -> np.ndarray:
        """Whether each triplet's second case is the nearer."""
        return self.decision_function(triplets) > 0

    def score(self, triplets: ArrayLike) -> float:
        """The share of answers predicted, a tie counting as half."""
        return _accuracy(self.decision_function(triplets))


class PairEmbedding(EmbeddingLearner):
    """Coordinates as in ``TripletEmbedding``, from answers as in ``PairMetric``.

    Examples
    --------
    >>> pairs, alike = [[0, 1], [2, 3], [0, 2], [1, 3]] * 9, [1, 1, 0, 0] * 9
    >>> PairEmbedding(2, random_state=0).fit(pairs, alike).predict([[1, 0], [2, 0]])
    array([ True, False])
    """

    def fit(
        self,
        pairs: ArrayLike,
        alike: ArrayLike,
        *,
        participants: ArrayLike | None = None,
        n_cases: int | None = None,
    ) -> Self:
        """Cases are numbered from 0. Give ``n_cases`` if the last may be in no pair."""
        asked, n_cases = checked_questions(pairs, 2, n_cases)
        return self._learn(
            VoteCounts.of(asked, n_cases, check_alike(alike, len(asked)), participants)
        )

    def decision_function(self, pairs: ArrayLike) -> np.ndarray:
        """The log odds that a typical, attentive person calls each pair alike."""
        return -pair_distances(self._points(), pairs) + self.threshold_

    def predict_proba(self, pairs: ArrayLike) -> np.ndarray:
        """The chances of no and yes: shape (n_pairs, 2). The second is the expected likeness."""
        return _chances(self.decision_function(pairs))

    def predict(self, pairs: ArrayLike) -> np.ndarray:
        """Whether each pair is nearer than the threshold."""
        return self.decision_function(pairs) > 0

    def score(self, pairs: ArrayLike, alike: ArrayLike) -> float:
        """The share of answers whose side of a half is predicted. Exact halves are left out."""
        return _accuracy(self.decision_function(pairs), alike)
