"""Any scikit-learn estimator that takes ``sample_weight``."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from moew.models.base import Model
from moew.splits import Array, Split


@dataclass(frozen=True)
class WrappedModel:
    estimator: BaseEstimator

    def output(self, X: Array) -> Array:
        if not is_classifier(self.estimator):
            return self.estimator.predict(X)
        if hasattr(self.estimator, "predict_proba"):
            probabilities = self.estimator.predict_proba(X)
            return probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities
        margins = self.estimator.decision_function(X)
        return expit(margins) if margins.ndim == 1 else softmax(margins, axis=1)


class WrappedTrainer:
    fine_tunes = False

    def __init__(self, estimator: BaseEstimator, train: Split) -> None:
        final, prefix = estimator, ""
        while isinstance(final, Pipeline):
            name, final = final.steps[-1]
            prefix += f"{name}__"
        if not has_fit_parameter(final, "sample_weight"):
            raise ValueError(f"{type(final).__name__}.fit does not take sample_weight.")
        if is_classifier(estimator) != (train.classes is not None):
            wanted = "regressor" if train.classes is None else "classifier"
            raise ValueError(f"The model must be a {wanted}, and {type(final).__name__} is not.")
        self._estimator, self._train, self._keyword = estimator, train, f"{prefix}sample_weight"
        self._unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        self.deterministic = not self._unseeded

    def fit(self, weights: Array, best: Model | None, seed: int) -> list[Model]:
        seeds = np.random.default_rng(seed).integers(2**31, size=len(weights)).tolist()
        return [self._fit_one(row, state) for row, state in zip(weights, seeds, strict=True)]

    def _fit_one(self, weights: Array, seed: int) -> WrappedModel:
        estimator = clone(self._estimator).set_params(**dict.fromkeys(self._unseeded, seed))
        estimator.fit(self._train.X, self._train.labels, **{self._keyword: weights})
        return WrappedModel(estimator)
