"""Any scikit-learn estimator that takes ``sample_weight``. It gets X as the user gave it."""

import inspect
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from moew.models.base import Model
from moew.splits import Array, Split
from moew.tabular import Features


@dataclass(frozen=True)
class WrappedModel:
    estimator: BaseEstimator
    converged = True  # The estimator gives its own warning.

    @property
    def n_iter(self) -> int:
        counts = getattr(_last_step(self.estimator)[0], "n_iter_", None)
        return 1 if counts is None else int(np.max(counts))

    def output(self, X: Features) -> Array:
        if not is_classifier(self.estimator):
            return self.estimator.predict(X)
        if hasattr(self.estimator, "predict_proba"):
            probabilities = self.estimator.predict_proba(X)
            return probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities
        margins = self.estimator.decision_function(X)
        return expit(margins) if margins.ndim == 1 else softmax(margins, axis=1)


class WrappedTrainer:
    """The weights go to a pipeline's last step or, with metadata routing, wherever requested."""

    fine_tunes = False

    def __init__(self, estimator: BaseEstimator, train: Split) -> None:
        final, prefix = _last_step(estimator)
        self._is_routed = get_config()["enable_metadata_routing"] and _requests_weights(final)
        if not self._is_routed and not _takes_weights(final):
            raise ValueError(f"{type(final).__name__}.fit does not take sample_weight.")
        if is_classifier(estimator) != (train.classes is not None):
            wanted = "regressor" if train.classes is None else "classifier"
            raise ValueError(f"The model must be a {wanted}, and {type(final).__name__} is not.")
        self._estimator, self._train = clone(estimator), train
        self._keyword = "sample_weight" if self._is_routed else f"{prefix}sample_weight"
        if self._is_routed:
            _decline_unrequested_weights(self._estimator)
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
        with config_context(enable_metadata_routing=self._is_routed):
            estimator.fit(self._train.given, self._train.labels, **{self._keyword: weights})
        return WrappedModel(estimator)


def _last_step(estimator: BaseEstimator) -> tuple[BaseEstimator, str]:
    """The estimator that ends any pipelines, and the prefix of its parameters."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return estimator, prefix


def _takes_weights(estimator: BaseEstimator) -> bool:
    """scikit-learn's searches and ensembles hand any keyword on. Others might drop it unsaid."""
    hands_on = inspect.getfullargspec(inspect.unwrap(estimator.fit)).varkw is not None
    is_trusted = type(estimator).__module__.startswith("sklearn.")
    return has_fit_parameter(estimator, "sample_weight") or (hands_on and is_trusted)


def _requests_weights(estimator: BaseEstimator) -> bool:
    try:
        return bool(get_routing_for_object(estimator).consumes("fit", ["sample_weight"]))
    except NotImplementedError:  # AdaBoost, for one, takes no part in routing.
        return False


def _decline_unrequested_weights(estimator: BaseEstimator) -> None:
    """Routing refuses to pass a scaler by unless told to. These weights are not the user's."""
    for part in estimator.get_params().values():
        if isinstance(part, BaseEstimator) and has_fit_parameter(part, "sample_weight"):
            routing = get_routing_for_object(part)
            is_consumer = isinstance(routing, MetadataRequest)
            if is_consumer and routing.fit.requests.get("sample_weight", False) is None:
                part.set_fit_request(sample_weight=False)
