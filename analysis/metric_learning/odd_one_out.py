"""Learners from answers to "which of these three is the odd one out?".

A trio is three positions: the case that was called odd, and then the two others. Calling one odd
is one choice among three pairs, of the nearest. Two triplets in its place would count it twice,
and their chances would not add up to one.
"""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.utils.validation import validate_data

from analysis.metric_learning.answers import VoteCounts, check_questions
from analysis.metric_learning.comparison_base import (
    EmbeddingLearner,
    FeatureLearner,
    checked_questions,
)
from analysis.metric_learning.geometry import distances_between
from analysis.statistics.frames import all_numbers


def oddness(points: np.ndarray, trios: ArrayLike) -> np.ndarray:
    """For each case of each trio, minus the distance between the other two: shape (n_trios, 3)."""
    rows = check_questions(trios, 3, len(points))
    others = ([1, 2], [0, 2], [0, 1])
    return -np.column_stack([distances_between(points, rows[:, pair]) for pair in others])


def odd_hits(points: np.ndarray, trios: ArrayLike) -> np.ndarray:
    """For each trio, 1 if its first case is the oddest and 0 if not. Those that tie share the 1."""
    scores = oddness(points, trios).round(9)
    is_oddest = scores == scores.max(axis=1, keepdims=True)
    return is_oddest[:, 0] / is_oddest.sum(axis=1)


class OddOneMetric(FeatureLearner):
    """A metric under which the two cases that were not called odd are the nearest of three pairs.

    The penalty, parameters and attributes are those of ``TripletMetric``, and the loss is::

        sum of d(a, b) + log(exp(-d(a, b)) + exp(-d(odd, a)) + exp(-d(odd, b)))

    Examples
    --------
    >>> X = [[0, 0], [1, 90], [5, 10], [6, 80]]
    >>> metric = OddOneMetric().fit(X, [[2, 0, 1], [3, 0, 1], [0, 2, 3], [1, 2, 3]] * 3)
    >>> metric.predict([[0, 0], [6, 0], [1, 70]], [[0, 1, 2]])
    array([1])
    """

    def fit(
        self,
        X: ArrayLike,
        trios: ArrayLike,
        participants: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from a row of X for each case, and a trio and a participant for each answer."""
        cases = validate_data(self, all_numbers(X), dtype=np.float64)
        asked = check_questions(trios, 3, len(cases))
        return self._learn(cases, VoteCounts.of_odd_ones(asked, len(cases), participants), groups)

    def predict_proba(self, X: ArrayLike, trios: ArrayLike) -> np.ndarray:
        """The chance that an attentive person calls each case odd: shape (n_trios, 3)."""
        return softmax(oddness(np.asarray(self.transform(X)), trios), axis=1)

    def predict(self, X: ArrayLike, trios: ArrayLike) -> np.ndarray:
        """The place of each trio's odd one: 0, 1 or 2."""
        return self.predict_proba(X, trios).argmax(axis=1)

    def score(self, X: ArrayLike, trios: ArrayLike) -> float:
        """The share of answers predicted. Guessing gets a third."""
        return float(odd_hits(np.asarray(self.transform(X)), trios).mean())


class OddOneEmbedding(EmbeddingLearner):
    """Coordinates as in ``TripletEmbedding``, from answers as in ``OddOneMetric``.

    Examples
    --------
    >>> trios = [[2, 0, 1], [3, 0, 1], [0, 2, 3], [1, 2, 3]] * 9
    >>> OddOneEmbedding(2, random_state=0).fit(trios).predict([[0, 1, 3], [2, 1, 3]])
    array([2, 1])
    """

    def fit(
        self,
        trios: ArrayLike,
        y: None = None,
        *,
        participants: ArrayLike | None = None,
        n_cases: int | None = None,
    ) -> Self:
        """Cases are numbered from 0. Give ``n_cases`` if the last may be in no trio."""
        if y is not None:  # which a pipeline passes
            raise TypeError("An embedding takes trios alone. With features, use OddOneMetric.")
        return self._learn(
            VoteCounts.of_odd_ones(*checked_questions(trios, 3, n_cases), participants)
        )

    def predict_proba(self, trios: ArrayLike) -> np.ndarray:
        """The chance that an attentive person calls each case odd: shape (n_trios, 3)."""
        return softmax(oddness(self._points(), trios), axis=1)

    def predict(self, trios: ArrayLike) -> np.ndarray:
        """The place of each trio's odd one: 0, 1 or 2."""
        return self.predict_proba(trios).argmax(axis=1)

    def score(self, trios: ArrayLike) -> float:
        """The share of answers predicted. Guessing gets a third."""
        return float(odd_hits(self._points(), trios).mean())
