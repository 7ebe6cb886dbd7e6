"""Learners from pairs and triplets: metrics on the cases' features, and embeddings without any."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from analysis.metric_learning.answers import MOST_CASES, VoteCounts, check_alike, check_questions
from analysis.metric_learning.base import LinearMap, NothingToLearn, warn_unconverged
from analysis.metric_learning.comparison_model import TYPICAL_DISTANCE, ComparisonModel, Parameters
from analysis.metric_learning.constraints import Seed
from analysis.metric_learning.geometry import distances_between, standardise
from analysis.statistics.frames import all_numbers

# With fewer dimensions than this, a search from a random start is often caught in a fold.
ROOMY = 8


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


class _ComparisonLearner(BaseEstimator):
    def __init__(
        self,
        n_components: int = 10,
        *,
        penalty: float | None = None,
        tol: float = 1e-6,
        max_iter: int = 2000,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.penalty = penalty
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def _model(
        self, answers: VoteCounts, X: np.ndarray | None, variances: np.ndarray | float = 1.0
    ) -> ComparisonModel:
        """Check the settings, and whether there is anything to learn."""
        check_scalar(self.n_components, "n_components", (int, np.integer), min_val=1)
        check_scalar(self.max_iter, "max_iter", (int, np.integer), min_val=1)
        check_scalar(self.tol, "tol", (int, float, np.number), min_val=0)
        self.penalty_ = 1.0 if self.penalty is None else self.penalty
        check_scalar(self.penalty_, "penalty", (int, float, np.number), min_val=1e-6)
        model = ComparisonModel(answers, X, self.penalty_, variances)
        self.n_iter_ = 0
        self.fallback_reason_: str | None = None
        if not len(answers.votes):
            self.fallback_reason_ = "There are no answers."
        elif answers.are_pairs and np.ptp(answers.yes / answers.votes) < 1e-12:
            self.fallback_reason_ = "Every pair was called equally alike."
        elif X is not None and not model.plain_squares.any():
            self.fallback_reason_ = "The cases compared are identical in every feature."
        if self.fallback_reason_:
            message = f"{self.fallback_reason_} No metric was learned."
            warnings.warn(message, NothingToLearn, stacklevel=4)
        return model

    def _search(self, model: ComparisonModel, found: Parameters) -> Parameters:
        if not self.fallback_reason_:
            found, search = model.search(found, tol=self.tol, max_iter=self.max_iter)
            self.n_iter_ += max(search.nit, 1)
            if search.status == 1:
                warn_unconverged(type(self).__name__, search.nit)
        self.participants_ = model.answers.participants
        self.reliability_ = expit(found.attention)
        if model.answers.are_pairs:
            self.threshold_ = float(found.threshold[0])
            self.leniency_ = found.leniency
        return found


class FeatureLearner(_ComparisonLearner, LinearMap):
    def __init__(
        self,
        n_components: int = 10,
        *,
        penalty: float | None = None,
        embedded: bool = False,
        tol: float = 1e-6,
        max_iter: int = 2000,
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            n_components, penalty=penalty, tol=tol, max_iter=max_iter, random_state=random_state
        )
        self.embedded = embedded

    def _learn(self, X: np.ndarray, answers: VoteCounts) -> Self:
        standard, scale = standardise(X)
        self._n_features_out = n_features = X.shape[1]
        sds = np.where(np.isfinite(scale) & self.embedded, scale, 1.0)
        model, scale = self._model(answers, standard * sds, sds**2), scale / sds
        if self.n_components >= n_features:
            axes = np.eye(n_features)
        else:
            axes = check_random_state(self.random_state).normal(
                size=(n_features, self.n_components)
            )
        length = TYPICAL_DISTANCE / np.sqrt(2)
        start = model.start(axes * length / np.linalg.norm(axes * sds[:, None]))
        if self.penalty is None and not self.fallback_reason_:
            model.penalty = self.penalty_ = model.best_penalty(start, by_case=self.embedded)
        found = self._search(model, start)
        if self.fallback_reason_:
            self.components_ = np.diag(length / np.linalg.norm(sds) / scale)
            return self
        directions, sizes, _ = np.linalg.svd(found.axes, full_matrices=False)
        even = abs(found.even[0])
        root = directions * (np.hypot(sizes, even) - even) @ directions.T
        self.components_ = (root + even * np.eye(n_features)) / scale
        return self


class Embedding(_ComparisonLearner):
    def _learn(self, answers: VoteCounts) -> Self:
        model = self._model(answers, None)
        width = max(self.n_components, ROOMY)
        points = np.zeros((answers.n_cases, width))
        if not self.fallback_reason_:
            met = np.unique(answers.ends)
            points[met] = check_random_state(self.random_state).normal(0, 0.1, (len(met), width))
        found = self._search(model, model.start(points))
        if width > self.n_components:
            flattened = _along_main_axes(found.axes)[:, : self.n_components]
            found = self._search(model, found._replace(axes=flattened))
        self.embedding_ = _along_main_axes(found.axes)
        return self

    def _points(self) -> np.ndarray:
        check_is_fitted(self)
        return self.embedding_


def _along_main_axes(points: np.ndarray) -> np.ndarray:
    return points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]


def checked_questions(
    questions: ArrayLike, width: int, n_cases: int | None
) -> tuple[np.ndarray, int]:
    """The questions, and how many cases there are: by default, up to the last that they name."""
    if n_cases is None:
        rows = check_questions(questions, width)
        return rows, int(rows.max(initial=-1)) + 1
    check_scalar(n_cases, "n_cases", (int, np.integer), min_val=1, max_val=MOST_CASES)
    return check_questions(questions, width, n_cases), n_cases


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

    def fit(self, X: ArrayLike, triplets: ArrayLike, participants: ArrayLike | None = None) -> Self:
        """Learn from a row of X for each case, and a triplet and a participant for each answer."""
        cases = validate_data(self, all_numbers(X), dtype=np.float64)
        asked = check_questions(triplets, 3, len(cases))
        return self._learn(cases, VoteCounts.of(asked, len(cases), participants=participants))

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
    ) -> Self:
        """Learn from a row of X for each case, and two positions in X for each answer."""
        cases = validate_data(self, all_numbers(X), dtype=np.float64)
        asked = check_questions(pairs, 2, len(cases))
        answers = VoteCounts.of(asked, len(cases), check_alike(alike, len(asked)), participants)
        return self._learn(cases, answers)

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


class TripletEmbedding(Embedding):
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


class PairEmbedding(Embedding):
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
