"""Two direct ways to score like cases alike: a penalty in training, and smoothing afterwards."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from analysis.fairness.neighbours import NEIGHBOURS, RADIUS, Neighbours, like_cases


class ConsistentLogisticRegression(ClassifierMixin, BaseEstimator):
    """Logistic regression for two classes, penalised for scoring neighbours differently.

    It minimises the mean log loss, plus ``strength`` times the mean squared gap in log-odds
    between a training case and its neighbours, plus ``‖coef‖² / (2 C n_cases)``.

    Parameters
    ----------
    strength : float, default=0.3
        At 0 this is scikit-learn's `LogisticRegression`.
    n_neighbors : int, default=10
    C : float, default=1.0
    tol : float, default=1e-6
    max_iter : int, default=100
        Newton steps, after which it warns that it has not converged.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features)
    intercept_ : ndarray of shape (1,)
    classes_ : ndarray of shape (2,)
    n_iter_ : int

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 1, 1]
    >>> model = ConsistentLogisticRegression(n_neighbors=1).fit(X, y, points=[[0], [0], [1], [1]])
    >>> model.predict([[1, 0]])
    array([1])
    """

    def __init__(
        self,
        strength: float = 0.3,
        *,
        n_neighbors: int = NEIGHBOURS,
        C: float = 1.0,
        tol: float = 1e-6,
        max_iter: int = 100,
    ) -> None:
        self.strength = strength
        self.n_neighbors = n_neighbors
        self.C = C
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: ArrayLike, y: ArrayLike, points: ArrayLike | Neighbours | None = None) -> Self:
        """`points` places the cases under the metric. By default they are `X` itself."""
        features, labels = validate_data(self, X, y, dtype=float, ensure_min_samples=2)
        if type_of_target(labels, raise_unknown=True) != "binary":
            raise ValueError(
                f"Only binary classification is supported, and y is {type_of_target(labels)}."
            )
        if not (0 <= self.strength < np.inf and 0 < self.C < np.inf):
            raise ValueError("strength must be at least 0, and C above 0.")
        penalty = np.eye(features.shape[1]) / self.C
        if self.strength:
            if not isinstance(points, Neighbours):
                points = like_cases(features if points is None else points, self.n_neighbors)
            penalty += 2 * self.strength * _scatter_of_gaps(features, points)
        # Both penalties are quadratic, so a change of basis turns their sum into a plain ridge.
        basis = np.linalg.inv(np.linalg.cholesky(penalty)).T
        ridge = LogisticRegression(solver="newton-cholesky", tol=self.tol, max_iter=self.max_iter)
        ridge.fit(features @ basis, labels)
        self.coef_, self.intercept_ = ridge.coef_ @ basis.T, ridge.intercept_
        self.classes_, self.n_iter_ = ridge.classes_, int(ridge.n_iter_[0])
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.coef_[0] + self.intercept_[0]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: ArrayLike) -> np.ndarray:
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class NeighbourSmoother(RegressorMixin, BaseEstimator):
    """Gives a case the mean score of the training cases like it, whatever made the scores.

    Unlike `KNeighborsRegressor`, it shares ties, so the order of the training cases is no matter.

    Parameters
    ----------
    n_neighbors : int, default=50
        The fewest that it averages over.
    radius : float, default=0.15
        It averages over all within this share of the root mean square distance, on the metric's
        main axes. With 0 it takes just the nearest, and so keeps any column with any weight.

    Examples
    --------
    >>> NeighbourSmoother(2).fit([[20], [21], [60]], [1, 3, 9]).predict([[22]])
    array([2.])
    """

    def __init__(self, n_neighbors: int = 50, *, radius: float = RADIUS) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """`X` places the training cases under the metric, and `y` holds their scores."""
        self.points_, scores = validate_data(self, X, y, y_numeric=True)
        self.scores_ = scores.astype(float)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        points = validate_data(self, X, reset=False)
        near = like_cases(points, self.n_neighbors, among=self.points_, radius=self.radius)
        means = near.sum(self.scores_)
        # Equal means must tie when ranked, in whatever order their terms were added.
        return means.round(11 - int(np.log10(np.abs(self.scores_).max() or 1)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # it blurs on purpose
        return tags


def _scatter_of_gaps(X: np.ndarray, near: Neighbours) -> np.ndarray:
    """The sum over cases of the mean outer product of their differences from their neighbours."""
    if len(near) != len(X) or not near.among_themselves:
        raise ValueError(f"points needs a row for each of the {len(X)} cases.")
    X = X - X.mean(axis=0)
    cross = X.T @ np.column_stack([near.sum(feature) for feature in X.T])
    return (X.T * (1 + near.reverse.sum(np.ones(len(X))))) @ X - cross - cross.T
