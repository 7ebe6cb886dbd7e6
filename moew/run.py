"""One search for example weights, a batch at a time."""

import json
import warnings
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from moew import defaults, diagnostics
from moew.coding import rewards_mistakes, with_right_coding
from moew.decision_rule import DecisionRule
from moew.embedding import embed
from moew.importance import Importance, importance_weights
from moew.models import DenseModel, ModelChoice, Network, as_model, make_trainer
from moew.models.base import Model
from moew.models.solvers import Stopping
from moew.objectives.base import Function, Objective, ObjectiveLike, Predict
from moew.objectives.decisions import Predictions
from moew.objectives.wrappers import is_custom, map_parts, with_rows_of
from moew.recipe import Recipe
from moew.search import Search
from moew.splits import Array, Split, encode_labels
from moew.thresholds import Tuner, Tuning
from moew.weights import example_weights

FORMAT_VERSION = 1
BATCHES_BEFORE_GIVING_UP = 3


class ObjectiveError(ValueError):
    """The objective could score no candidate."""


class Run:
    """Trains and scores one batch of candidates per ``step``, keeping the best model.

    An estimator's ``start`` makes one. ``state`` saves it as arrays, and ``start`` with that
    state and the same data carries on exactly as if it had not stopped.

    Attributes
    ----------
    uses_training_rows : bool
        Whether candidates are scored on the training rows as well as the validation rows.
    """

    def __init__(
        self,
        train: Split,
        validation: Split,
        *,
        objective: ObjectiveLike,
        model: ModelChoice,
        recipe: Recipe,
        importance: Importance,
        threshold: Tuning,
        n_batches: int,
        batch_size: int,
        seed: int,
        stopping: Stopping,
        state: Mapping[str, Any] | None = None,
    ) -> None:
        self.train, self.validation = train, validation
        self.objective = with_right_coding(objective, validation, train)
        self._rule: DecisionRule | None = None  # The best model's.
        self._best: Model | None = None
        self._errors: list[str | None] = []
        self._recorded: list[diagnostics.Recorded] = []
        self._trainer = make_trainer(model, train, recipe, stopping)
        self.uses_training_rows = (
            defaults.choose_training_rows(
                recipe, self.objective, model, importance, train, validation
            )
            if state is None
            else bool(state.get("uses_training_rows", False))
        )
        rows = with_rows_of(validation, train) if self.uses_training_rows else validation
        self._scorer = map_parts(self.objective, self._record).bind(rows, train)
        pools = threshold == "by_group" and recipe.training_rows is None
        pools = pools and defaults.may_pool(self.objective, model, importance, train, validation)
        self._tuner = Tuner(threshold, self.objective, self._scorer, rows, train, validation, pools)
        if state is not None:
            self._restore(state)
            return
        self.importance = importance_weights(importance, train, validation)
        radius = defaults.choose_radius(recipe, self._trainer.fine_tunes, train)
        # The autoencoder is too small to want a GPU unless the networks are on one.
        device = settings.device if isinstance(settings := as_model(model), Network) else "cpu"
        self.embedding = embed(train, recipe, seed, device) if radius else np.ones((len(train), 1))
        # Without a search, a deterministic trainer's K·B models would all be the same one.
        once = self._trainer.deterministic and not radius
        self.search = Search(
            dimensions=self.embedding.shape[1],
            n_batches=1 if once else n_batches,
            batch_size=1 if once else batch_size,
            radius=radius,
            zoom=defaults.choose_zoom(recipe, model, train),
            p=recipe.p,
            q=recipe.q,
            stop_width=recipe.stop_width,
            guided=recipe.guided,
            start_at_zero=recipe.start_at_zero,
            local_share=recipe.local_share,
            seed=seed,
        )

    @property
    def done(self) -> bool:
        return self.search.done

    @property
    def best_score(self) -> float | None:
        index = self.search.best_index
        if index is not None and self._tuner.is_slow:  # Only the winner has been given offsets.
            return self.evaluate(self.objective, self.validation)
        return None if index is None else self.search.scores[index]

    @property
    def model(self) -> Model:
        """The best model so far."""
        if self._best is None:
            raise ValueError("No candidate has been scored yet.")
        return self._best

    @property
    def decision_rule(self) -> DecisionRule:
        """The best model's thresholds, which follow from it and the data, and so are not saved."""
        if self._rule is None:
            self._rule = self._tuner.predictions(_outputs(self.model)).rule
        return self._rule

    @property
    def predictions(self) -> Predictions:
        """The best model with its thresholds, as an objective gets it."""
        return Predictions(_outputs(self.model), self.decision_rule, self._tuner.follows)

    @property
    def alpha(self) -> Array:
        return np.array(self.search.alphas[self.search.best_index or 0])

    @property
    def history(self) -> list[dict[str, Any]]:
        """Every candidate's ``batch``, ``alpha``, ``score`` and ``error``, in the order tried."""
        rows = zip(self.search.alphas, self.search.scores, self._errors, strict=True)
        size = self.search.batch_size
        return [
            {"batch": index // size, "alpha": alpha, "score": score, "error": error}
            for index, (alpha, score, error) in enumerate(rows)
        ]

    @property
    def sample_weight(self) -> Array:
        """The weights that the best model was trained with."""
        return example_weights(self.alpha[None], self.embedding, self.importance)[0]

    def step(self) -> None:
        """Train and score the next batch."""
        search = self.search
        alphas, first = search.ask(), len(search.scores)
        weights = example_weights(alphas, self.embedding, self.importance)
        seed = int(np.random.default_rng([search.seed, search.batches_told, 1]).integers(2**31))
        models = self._trainer.fit(weights, self._best, seed)
        if not all(model.converged for model in models):
            warnings.warn(
                "A linear model did not converge. Raise max_iter or tol, or give Linear a larger "
                "penalty.",
                ConvergenceWarning,
                stacklevel=2,
            )
        scores, errors = zip(*(self._attempt(model) for model in models), strict=True)
        search.tell(alphas, scores)
        self._errors += [error and f"{type(error).__name__}: {error}" for error in errors]
        if search.best_index is None:
            if self.done or search.batches_told >= BATCHES_BEFORE_GIVING_UP:
                raise ObjectiveError(
                    f"The objective failed for all {len(self._errors)} candidates tried. "
                    f"{self._errors[-1]}"
                ) from errors[-1]
        elif search.best_index >= first:
            self._best, self._rule = models[search.best_index - first], None
        if self.done:
            for message in self._warnings():
                warnings.warn(message, stacklevel=2)

    def evaluate(self, objective: ObjectiveLike, split: Split) -> float:
        """The best model's score by any objective, on any rows."""
        encoded = encode_labels(split, self.train.classes, split.name)
        return float(self.coded(objective).bind(encoded, self.train)(self.predictions))

    def coded(self, measure: ObjectiveLike) -> Objective:
        """The measure, set to get the labels that it was written for."""
        return with_right_coding(measure, self.validation, self.train, is_maximised=False)

    def state(self) -> dict[str, Any]:
        """Named arrays, ready for ``numpy.savez``."""
        if not isinstance(self._best, DenseModel | None):
            raise ValueError("Only a search over linear models or networks can be saved.")
        return {
            "run_format_version": np.array(FORMAT_VERSION),
            "search": np.array(self.search.to_json().encode()),
            "errors": np.array(json.dumps(self._errors).encode()),
            "uses_training_rows": np.array(self.uses_training_rows),
            "embedding": self.embedding,
            "importance": self.importance,
            **(self._best.to_arrays() if self._best else {}),
        }

    def _record(self, part: Objective) -> Objective:
        if not is_custom(part):
            return part
        self._recorded.append(diagnostics.Recorded(part))
        return self._recorded[-1]

    def _attempt(self, model: Model) -> tuple[float, Exception | None]:
        output = _outputs(model)
        try:
            score = float(
                self._scorer(output if self._tuner.is_slow else self._tuner.predictions(output))
            )
        except Exception as error:
            if diagnostics.ends_the_search(error):
                raise
            return np.nan, error
        return score, None if np.isfinite(score) else ValueError(f"The score was {score}.")

    def _warnings(self) -> Iterator[str]:
        """What the user should know about a search that has ended."""
        if failures := [error for error in self._errors if error]:
            yield (
                f"The objective failed for {len(failures)} of {len(self._errors)} candidates, "
                f"which were passed over. {failures[0]}"
            )
        split, output = self.validation, self.model.output(self.validation.given)
        if diagnostics.is_perfect(split, output):
            yield diagnostics.LEAK
        if not (self._recorded and self.search.radius):
            return
        scores = [score for score in self.search.scores if score is not None]
        yield from diagnostics.never_varied(self._recorded, scores)
        if isinstance(self.objective, Function) and rewards_mistakes(
            self.objective, split, self.train
        ):
            yield diagnostics.BACKWARDS

    def _restore(self, state: Mapping[str, Any]) -> None:
        if state.get("run_format_version") != FORMAT_VERSION:
            raise ValueError(f"This is not a run saved in format {FORMAT_VERSION}.")
        self.embedding, self.importance = state["embedding"], state["importance"]
        if len(self.embedding) != len(self.train):
            raise ValueError("This state was saved from different training data.")
        self.search = Search.from_json(state["search"].item())
        self._errors = json.loads(state["errors"].item())
        if self.search.best_index is not None:
            self._best = DenseModel.from_arrays(state)


def _outputs(model: Model) -> Predict:
    # The cache lets the terms of a sum, and the thresholds tried, share one prediction.
    return cache(lambda split: model.output(split.given))
