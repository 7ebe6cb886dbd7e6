"""One search for example weights, a batch at a time."""

import json
import warnings
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from moew.embedding import embed
from moew.importance import Importance, importance_weights
from moew.models import DenseModel, ModelChoice, make_trainer
from moew.models.base import Model
from moew.objectives.base import ObjectiveLike, Scorer, as_objective
from moew.recipe import Recipe
from moew.search import Search
from moew.splits import Array, Split, encode_labels
from moew.weights import example_weights

FORMAT_VERSION = 1
BATCHES_BEFORE_GIVING_UP = 3


class ObjectiveError(ValueError):
    """The objective could score no candidate."""


class Run:
    """Trains and scores one batch of candidates per ``step``, keeping the best model.

    An estimator's ``start`` makes one. ``state`` saves it as arrays, and ``start`` with that
    state and the same data carries on exactly as if it had not stopped.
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
        n_batches: int,
        batch_size: int,
        seed: int,
        state: Mapping[str, Any] | None = None,
    ) -> None:
        self.train, self.validation = train, validation
        self.objective = as_objective(objective)
        self._best: Model | None = None
        self._errors: list[str | None] = []
        self._scorer = self.objective.bind(validation, train)
        self._trainer = make_trainer(model, train, recipe)
        if state is not None:
            self._restore(state)
            return
        self.importance = importance_weights(importance, train, validation)
        radius = recipe.radius
        if radius is None:
            radius = 1.0 if self._trainer.fine_tunes else 3.0
        self.embedding = embed(train, recipe, seed) if radius else np.ones((len(train), 1))
        # Without a search, a deterministic trainer's K·B models would all be the same one.
        once = self._trainer.deterministic and not radius
        self.search = Search(
            dimensions=self.embedding.shape[1],
            n_batches=1 if once else n_batches,
            batch_size=1 if once else batch_size,
            radius=radius,
            p=recipe.p,
            q=recipe.q,
            stop_width=recipe.stop_width,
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
        return None if index is None else self.search.scores[index]

    @property
    def model(self) -> Model:
        """The best model so far."""
        if self._best is None:
            raise ValueError("No candidate has been scored yet.")
        return self._best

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
        scores, errors = zip(*(_attempt(self._scorer, model) for model in models), strict=True)
        search.tell(alphas, scores)
        self._errors += [error and f"{type(error).__name__}: {error}" for error in errors]
        if search.best_index is None:
            if self.done or search.batches_told >= BATCHES_BEFORE_GIVING_UP:
                raise ObjectiveError(
                    f"The objective failed for all {len(self._errors)} candidates tried. "
                    f"{self._errors[-1]}"
                ) from errors[-1]
        elif search.best_index >= first:
            self._best = models[search.best_index - first]
        if self.done and (failures := [error for error in self._errors if error]):
            warnings.warn(
                f"The objective failed for {len(failures)} of {len(self._errors)} candidates, "
                f"which were passed over. {failures[0]}",
                stacklevel=2,
            )

    def evaluate(self, objective: ObjectiveLike, split: Split) -> float:
        """The best model's score by any objective, on any rows."""
        encoded = encode_labels(split, self.train.classes, split.name)
        return _score(as_objective(objective).bind(encoded, self.train), self.model)

    def state(self) -> dict[str, Any]:
        """Named arrays, ready for ``numpy.savez``."""
        if not isinstance(self._best, DenseModel | None):
            raise ValueError("Only a search over linear models or networks can be saved.")
        return {
            "run_format_version": np.array(FORMAT_VERSION),
            "search": np.array(self.search.to_json().encode()),
            "errors": np.array(json.dumps(self._errors).encode()),
            "embedding": self.embedding,
            "importance": self.importance,
            **(self._best.to_arrays() if self._best else {}),
        }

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


def _score(scorer: Scorer, model: Model) -> float:
    # The cache lets the terms of a sum share one prediction for each split.
    return float(scorer(cache(lambda split: model.output(split.X))))


def _attempt(scorer: Scorer, model: Model) -> tuple[float, Exception | None]:
    try:
        score = _score(scorer, model)
    except Exception as error:
        return np.nan, error
    return score, None if np.isfinite(score) else ValueError(f"The score was {score}.")
