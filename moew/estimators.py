"""MOEW as scikit-learn estimators."""

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm.auto import tqdm

from moew.importance import Importance
from moew.models import ModelChoice
from moew.objectives import Accuracy, NegMeanSquaredError
from moew.objectives.base import ObjectiveLike
from moew.recipe import Recipe, as_recipe
from moew.run import Run
from moew.splits import Array, Split, as_split, encode_labels, hold_out

Side = Mapping[str, ArrayLike] | None


class BaseMOEW(BaseEstimator):
    """What the classifier and the regressor share.

    Args:
        objective: ``objective(y_val, output) -> float``, larger is better. Further required
            arguments name side columns. By default accuracy, or minus the mean squared error.
        model: "logistic", "hinge", "ridge", "network", a ``Linear``, a ``Network``, or a
            scikit-learn estimator that takes ``sample_weight``. By default logistic or ridge.
        recipe: "default", "paper" or a ``Recipe``.
        importance: The weights that the search starts from: "labels", "covariates", "given"
            (the side column ``importance``), a function of (X, y), or None for uniform.
        n_batches: The most batches to try.
        batch_size: Candidates in a batch.
        validation_fraction: The share of rows held out when no validation data is given.
        progress: Show a progress bar on standard error.
        random_state: Fixes the split, the search and the models.

    Attributes:
        model_: The best model. A linear model or a network is a ``DenseModel``.
        sample_weight_: The weight of each row of ``X`` in that model; 0 for rows held out.
        alpha_: The winning parameters of the weight function.
        best_score_: The winner's validation score, which overstates its score on new data.
        history_: Every candidate's ``batch``, ``alpha``, ``score`` and ``error``.
        held_out_: Which rows of ``X`` were used for validation.
    """

    def __init__(
        self,
        objective: ObjectiveLike | None = None,
        *,
        model: ModelChoice | None = None,
        recipe: str | Recipe = "default",
        importance: Importance = "labels",
        n_batches: int = 10,
        batch_size: int = 5,
        validation_fraction: float = 0.25,
        progress: bool = False,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.objective = objective
        self.model = model
        self.recipe = recipe
        self.importance = importance
        self.n_batches = n_batches
        self.batch_size = batch_size
        self.validation_fraction = validation_fraction
        self.progress = progress
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
        side: Side = None,
        side_val: Side = None,
    ) -> Self:
        """Search for weights. ``side`` and ``side_val`` hold columns such as ``groups``."""
        if (X_val is None) != (y_val is None) or (side_val is not None and X_val is None):
            raise ValueError("X_val and y_val go together, and side_val needs both.")
        checks = {"y_numeric": not is_classifier(self), "dtype": float}
        X, y = validate_data(self, X, y, ensure_min_samples=2, **checks)
        train = as_split(X, y, side, "training")
        if X_val is None:
            held = self._hold_out(train)
            train, validation = train.take(~held, "training"), train.take(held, "validation")
        else:
            held = np.zeros(len(train), dtype=bool)
            X_val, y_val = validate_data(self, X_val, y_val, reset=False, **checks)
            validation = as_split(X_val, y_val, side_val, "validation")

        run = self.start(train, validation)
        with tqdm(total=run.search.n_batches, unit="batch", disable=not self.progress) as bar:
            while not run.done:
                run.step()
                bar.set_postfix(best=run.best_score, refresh=False)
                bar.update()

        if run.train.classes is not None:
            self.classes_ = run.train.classes
        self.model_, self.history_, self.held_out_ = run.model, run.history, held
        self.alpha_, self.best_score_ = run.alpha, run.best_score
        self.sample_weight_ = np.zeros(len(held))
        self.sample_weight_[~held] = run.sample_weight
        return self

    def start(
        self, train: Split, validation: Split, *, state: Mapping[str, Any] | None = None
    ) -> Run:
        """Begin a search to drive a batch at a time, or take one up from its ``state``."""
        for split in (train, validation):
            check_array(split.X, input_name="X")
        classes = _classes(train, validation) if is_classifier(self) else None
        objective, model = (
            (NegMeanSquaredError(), "ridge") if classes is None else (Accuracy(), "logistic")
        )
        return Run(
            encode_labels(train, classes, "training"),
            encode_labels(validation, classes, "validation"),
            objective=objective if self.objective is None else self.objective,
            model=model if self.model is None else self.model,
            recipe=as_recipe(self.recipe),
            importance=self.importance,
            n_batches=self.n_batches,
            batch_size=self.batch_size,
            seed=self._seed(),
            state=state,
        )

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _hold_out(self, data: Split) -> Array:
        if not 0 < self.validation_fraction < 1:
            raise ValueError("validation_fraction must be between 0 and 1.")
        strata = np.zeros(len(data))
        if is_classifier(self):
            check_classification_targets(data.y)
            strata = data.y
        held = hold_out(strata, self.validation_fraction, np.random.default_rng(self._seed()))
        if not held.any():
            raise ValueError("Every class has one example, so none can be held out to validate.")
        return held

    def _output(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "model_")
        return self.model_.output(validate_data(self, X, reset=False, dtype=float))


class MOEWClassifier(ClassifierMixin, BaseMOEW):
    """A classifier trained with the example weights that do best by an objective.

    The objective's ``output`` is the second class's probability (n,) for two classes, and
    (n, classes) for more. ``BaseMOEW`` lists the parameters and attributes.
    """

    def predict_proba(self, X: ArrayLike) -> Array:
        output = self._output(X)
        return output if output.ndim == 2 else np.column_stack([1 - output, output])

    def predict(self, X: ArrayLike) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class MOEWRegressor(RegressorMixin, BaseMOEW):
    """A regressor trained with the example weights that do best by an objective.

    The objective's ``output`` is the prediction. ``BaseMOEW`` lists the parameters and attributes.
    """

    def predict(self, X: ArrayLike) -> Array:
        return self._output(X)


def _classes(train: Split, validation: Split) -> Array:
    check_classification_targets(train.labels)
    classes = np.unique(train.labels)
    if len(classes) < 2:
        raise ValueError("The training data has one class; a classifier needs at least two.")
    if missing := classes[~np.isin(classes, validation.labels)].tolist():
        warnings.warn(
            f"The validation data has no example of {missing}, so the search cannot see how "
            "the model treats those classes.",
            stacklevel=4,
        )
    return classes
