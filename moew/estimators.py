"""MOEW as scikit-learn estimators."""

import warnings
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import Tags, assert_all_finite, check_array, check_random_state, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
from tqdm.auto import tqdm

from moew.importance import Importance
from moew.models import ModelChoice
from moew.models.solvers import Stopping
from moew.objectives import Accuracy, NegMeanSquaredError
from moew.objectives.base import Objective, ObjectiveLike, as_objective
from moew.recipe import Recipe, as_recipe
from moew.run import Run
from moew.splits import Split, encode_labels, hold_out
from moew.tabular import Array, Features, Side, as_indexable, category_columns, side_columns
from moew.thresholds import Tuning


class BaseMOEW(BaseEstimator):
    """What the classifier and the regressor share.

    Parameters
    ----------
    objective : callable, Objective or None
        ``objective(y_val, output) -> float``, where larger is better. ``y_val`` holds your own
        labels, or 0, 1 and so on if the function proves to be written for those. Further required
        arguments name side columns. By default accuracy, or minus the mean squared error.
    model : {"logistic", "hinge", "ridge", "network"}, Linear, Network, estimator or None
        By default logistic or ridge. A scikit-learn estimator or pipeline must take
        ``sample_weight``, and gets X as you gave it. The others need dense, finite numbers.
    recipe : {"default", "paper"} or Recipe
    importance : {"labels", "covariates", "given"}, callable or None
        The weights that the search starts from. "given" reads the side column ``importance``, a
        function takes (X, y), and None is uniform.
    threshold : {"fixed", "tuned", "by_group"}
        "fixed" decides by the objective's rule, or else takes the likeliest class. "tuned" lets the
        search choose a threshold along with the weights, or offsets for more classes or a quantity.
        "by_group" gives each of ``groups`` its own, at one false positive rate.
    n_batches : int
        The most batches to try.
    batch_size : int
        Candidates in a batch.
    validation_fraction : float
        The share of rows held out when no validation data is given.
    tol : float
        A linear classifier's solver stops when its next step would save less loss per example.
    max_iter : int
        The most steps of that solver. Stopping short of ``tol`` gives a ``ConvergenceWarning``.
    progress : bool
        Show a progress bar on standard error.
    random_state : int, RandomState or None
        Fixes the split, the search and the models.

    Attributes
    ----------
    model_ : DenseModel or a wrapper
        The best model. A scikit-learn one is ``model_.estimator``.
    decision_rule_ : DecisionRule
        The thresholds that the winner was scored with, and that ``predict`` applies.
    sample_weight_ : ndarray of shape (n_samples,)
        The weight of each row of ``X`` in that model; 0 for rows held out.
    alpha_ : ndarray
        The winning parameters of the weight function.
    best_score_ : float
        The score that the winner was chosen by, which overstates its score on new data.
    used_training_rows_ : bool
        Whether the scores are of the training and validation rows together; see ``Recipe``.
    history_ : list of dict
        Every candidate's ``batch``, ``alpha``, ``score`` and ``error``.
    held_out_ : ndarray of shape (n_samples,)
        Which rows of ``X`` were used for validation.
    n_iter_ : int
        The iterations that fitted the best model: its solver's, or a network's Adam steps.
    """

    # With metadata routing, `side` reaches `fit` without a call of `set_fit_request`.
    __metadata_request__fit: ClassVar = {"side": True}

    def __init__(
        self,
        objective: ObjectiveLike | None = None,
        *,
        model: ModelChoice | None = None,
        recipe: str | Recipe = "default",
        importance: Importance = "labels",
        threshold: Tuning = "fixed",
        n_batches: int = 10,
        batch_size: int = 5,
        validation_fraction: float = 0.25,
        tol: float = Stopping.tol,
        max_iter: int = Stopping.max_iter,
        progress: bool = False,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.objective = objective
        self.model = model
        self.recipe = recipe
        self.importance = importance
        self.threshold = threshold
        self.n_batches = n_batches
        self.batch_size = batch_size
        self.validation_fraction = validation_fraction
        self.tol = tol
        self.max_iter = max_iter
        self.progress = progress
        self.random_state = random_state

    def fit(
        self,
        X: Features,
        y: ArrayLike,
        *,
        X_val: Features | None = None,
        y_val: ArrayLike | None = None,
        side: Side = None,
        side_val: Side = None,
    ) -> Self:
        """Search for the weights whose model scores best, and keep that model.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        X_val, y_val : like X and y, or None
            The rows that score the candidates. Without them, some rows of ``X`` are held out.
        side, side_val : dict, DataFrame or None
            Columns such as ``groups``, for the rows of ``X`` and of ``X_val``. Cross-validation
            cuts a DataFrame into folds; a dict must hold pandas columns indexed like ``X``.

        Returns
        -------
        self
        """
        if (X_val is None) != (y_val is None) or (side_val is not None and X_val is None):
            raise ValueError("X_val and y_val go together, and side_val needs both.")
        train = self._checked(X, y, side, "training")
        if X_val is None or y_val is None:
            held = self._hold_out(train)
            train, validation = train.take(~held, "training"), train.take(held, "validation")
        else:
            held = np.zeros(len(train), dtype=bool)
            validation = self._checked(X_val, y_val, side_val, "validation")

        run = self.start(train, validation)
        with tqdm(total=run.search.n_batches, unit="batch", disable=not self.progress) as bar:
            while not run.done:
                run.step()
                bar.set_postfix(best=run.best_score, refresh=False)
                bar.update()

        if run.train.classes is not None:
            self.classes_ = run.train.classes
        self.model_, self.history_, self.held_out_ = run.model, run.history, held
        self.decision_rule_ = run.decision_rule
        self.alpha_, self.best_score_ = run.alpha, run.best_score
        self.used_training_rows_, self.n_iter_ = run.uses_training_rows, run.model.n_iter
        self.sample_weight_ = np.zeros(len(held))
        self.sample_weight_[~held] = run.sample_weight
        return self

    def start(
        self, train: Split, validation: Split, *, state: Mapping[str, Any] | None = None
    ) -> Run:
        """Begin a search to drive a batch at a time, or take one up from its ``state``."""
        if not self._wraps_estimator():
            _warn_of_categories(train.given)
            for split in (train, validation):
                check_array(split.X, input_name="X")
        classes = _classes(train, validation) if is_classifier(self) else None
        model = "ridge" if classes is None else "logistic"
        return Run(
            encode_labels(train, classes, "training"),
            encode_labels(validation, classes, "validation"),
            objective=objective_of(self),
            model=model if self.model is None else self.model,
            recipe=as_recipe(self.recipe),
            importance=self.importance,
            threshold=self.threshold,
            n_batches=self.n_batches,
            batch_size=self.batch_size,
            seed=self._seed(),
            stopping=Stopping(self.tol, self.max_iter),
            state=state,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self._wraps_estimator():
            tags.input_tags = get_tags(self.model).input_tags
        return tags

    def _wraps_estimator(self) -> bool:
        return isinstance(self.model, BaseEstimator)

    def _checked(self, X: Features, y: ArrayLike, side: Side, name: str) -> Split:
        """A user's own estimator is the judge of X, so then only its columns are noted."""
        columns, is_training = side_columns(side, X, y), name == "training"
        if self._wraps_estimator():
            validate_data(self, X, y, reset=is_training, skip_check_array=True)
            labels = column_or_1d(y, warn=True)
            assert_all_finite(labels, input_name="y")
            return Split(X, labels, columns, name)
        if is_training:
            _warn_of_categories(X)
        checks = {"y_numeric": not is_classifier(self), "ensure_min_samples": 1 + is_training}
        X, labels = validate_data(self, X, y, reset=is_training, dtype=float, **checks)
        return Split(X, labels, columns, name)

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

    def _output(self, X: Features) -> Array:
        check_is_fitted(self, "model_")
        if self._wraps_estimator():
            validate_data(self, X, reset=False, skip_check_array=True)
            return self.model_.output(as_indexable(X))
        return self.model_.output(validate_data(self, X, reset=False, dtype=float))


class MOEWClassifier(ClassifierMixin, BaseMOEW):
    """A classifier trained with the example weights that do best by an objective.

    The objective's ``output`` is the second class's probability (n,) for two classes, and
    (n, classes) for more. ``BaseMOEW`` lists the parameters and attributes.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.metrics import f1_score
    >>> X, y = make_classification(1000, weights=[0.9], flip_y=0.1, random_state=0)
    >>> model = MOEWClassifier(lambda y, output: f1_score(y, output > 0.5), random_state=0)
    >>> model.fit(X, y).best_score_ > model.history_[0]["score"]
    True
    """

    def predict_proba(self, X: Features) -> Array:
        output = self._output(X)
        return output if output.ndim == 2 else np.column_stack([1 - output, output])

    def predict(self, X: Features, *, groups: ArrayLike | None = None) -> Array:
        """The decisions that the objective scored. Only thresholds by group need ``groups``."""
        output = self._output(X)
        return self.classes_[self.decision_rule_.decide(output, groups)]


class MOEWRegressor(RegressorMixin, BaseMOEW):
    """A regressor trained with the example weights that do best by an objective.

    The objective's ``output`` is the prediction. ``BaseMOEW`` lists the parameters and attributes.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from moew.objectives import NegWorstRelativeError
    >>> model = MOEWRegressor(NegWorstRelativeError(cuts=[100, 200]), random_state=0)
    >>> model.fit(*load_diabetes(return_X_y=True)).best_score_ > model.history_[0]["score"]
    True
    """

    def predict(self, X: Features) -> Array:
        output = self._output(X)
        return self.decision_rule_.adjust(output)


def objective_of(estimator: BaseMOEW) -> Objective:
    if estimator.objective is not None:
        return as_objective(estimator.objective)
    return Accuracy() if is_classifier(estimator) else NegMeanSquaredError()


def _warn_of_categories(X: Features) -> None:
    if names := category_columns(X):
        warnings.warn(
            f"The built-in models take only numbers, and {names} hold categories. One-hot encode "
            "them, or pass a pipeline or another estimator that knows categories as model=.",
            stacklevel=4,
        )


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
