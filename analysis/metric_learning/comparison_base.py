"""What the learners from comparisons share: their settings, and the search that fits them."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from analysis.metric_learning.answers import MOST_CASES, VoteCounts, check_questions
from analysis.metric_learning.base import LinearMap, NothingToLearn, warn_unconverged
from analysis.metric_learning.comparison_model import TYPICAL_DISTANCE, ComparisonModel, Parameters
from analysis.metric_learning.constraints import Seed
from analysis.metric_learning.geometry import standardise

# With fewer dimensions than this, a search from a random start is often caught in a fold.
ROOMY = 8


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

    def _learn(self, X: np.ndarray, answers: VoteCounts, groups: ArrayLike | None) -> Self:
        if groups is not None and np.shape(groups) != (len(X),):
            raise ValueError(f"groups must give one label for each of the {len(X)} cases.")
        if groups is None and self.embedded:
            groups = np.arange(len(X))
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
            model.penalty = self.penalty_ = model.best_penalty(start, groups)
        found = self._search(model, start)
        if self.fallback_reason_:
            self.components_ = np.diag(length / np.linalg.norm(sds) / scale)
            return self
        directions, sizes, _ = np.linalg.svd(found.axes, full_matrices=False)
        even = abs(found.even[0])
        root = directions * (np.hypot(sizes, even) - even) @ directions.T
        self.components_ = (root + even * np.eye(n_features)) / scale
        return self


class EmbeddingLearner(_ComparisonLearner):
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
