"""One search for example weights, a batch at a time."""

import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from moew import defaults, diagnostics
from moew.embedding import embed
from moew.importance import Importance, importance_weights
from moew.models import DenseModel, ModelChoice, Network, as_model, make_trainer
from moew.models.base import Model
from moew.models.solvers import Stopping
from moew.objectives.base import Objective, ObjectiveLike, Scorer, as_objective
from moew.objectives.wrappers import WithTrainingRows, is_custom, map_parts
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
        n_batches: int,
        batch_size: int,
        seed: int,
        stopping: Stopping,
        state: Mapping[str, Any] | None = None,
    ) -> None:
        self.train, self.validation = train, validation
        self.objective = as_objective(objective)
        self._best: Model | None = None
        self._errors: list[str | None] = []
        self._baseline: Array | None = None  # The plain scores that the search started from.
        self._watched: list[diagnostics.Watched] = []
        self._trainer = make_trainer(model, train, recipe, stopping)
        self.uses_training_rows = (
            defaults.choose_training_rows(
                recipe, self.objective, model, importance, train, validation
            )
            if state is None
            else bool(state.get("uses_training_rows", False))
        )
        chooser = map_parts(self.objective, self._watch)
        if self.uses_training_rows:
            chooser = WithTrainingRows(chooser)
        self._scorer = chooser.bind(validation, train)
        if state is not None:
            self._restore(state)
            return
        self.importance = importance_weights(importance, train, validation)
        radius = defaults.choose_radius(recipe, self._trainer.fine_tunes)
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
        if not all(model.converged for model in models):
            warnings.warn(
                "A linear model did not converge. Raise max_iter or tol, or give Linear a larger "
                "penalty.",
                ConvergenceWarning,
                stacklevel=2,
            )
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
        if self._watched and not first:
            self._baseline = self._plain_baseline(models, errors)
        if self.done:
            for message in self._doubts():
                warnings.warn(message, stacklevel=2)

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
            "uses_training_rows": np.array(self.uses_training_rows),
            "embedding": self.embedding,
            "importance": self.importance,
            **({} if self._baseline is None else {"baseline": self._baseline}),
            **(self._best.to_arrays() if self._best else {}),
        }

    def _watch(self, part: Objective) -> Objective:
        if not is_custom(part):
            return part
        self._watched.append(diagnostics.Watched(part))
        return self._watched[-1]

    def _plain_baseline(
        self, models: list[Model], errors: Sequence[Exception | None]
    ) -> Array | None:
        """Plain scores of the first candidate that was scored: by default, the unsearched one."""
        for model, error in zip(models, errors, strict=True):
            if error is None:
                return diagnostics.plain_scores(
                    self.validation, model.output(self.validation.given)
                )
        return None

    def _doubts(self) -> Iterator[str]:
        """What the user should know about a search that has ended."""
        if failures := [error for error in self._errors if error]:
            yield (
                f"The objective failed for {len(failures)} of {len(self._errors)} candidates, "
                f"which were passed over. {failures[0]}"
            )
        split, output = self.validation, self.model.output(self.validation.given)
        if diagnostics.is_perfect(split, output):
            yield diagnostics.LEAK
        if not (self._watched and self.search.radius):
            return
        scores = [score for score in self.search.scores if score is not None]
        yield from diagnostics.never_varied(self._watched, scores, split)
        if self._baseline is not None:
            winner = diagnostics.plain_scores(split, output)
            yield from diagnostics.far_worse(split, self._baseline, winner)

    def _restore(self, state: Mapping[str, Any]) -> None:
        if state.get("run_format_version") != FORMAT_VERSION:
            raise ValueError(f"This is not a run saved in format {FORMAT_VERSION}.")
        self.embedding, self.importance = state["embedding"], state["importance"]
        if len(self.embedding) != len(self.train):
            raise ValueError("This state was saved from different training data.")
        self._baseline = state.get("baseline")
        self.search = Search.from_json(state["search"].item())
        self._errors = json.loads(state["errors"].item())
        if self.search.best_index is not None:
            self._best = DenseModel.from_arrays(state)


def _score(scorer: Scorer, model: Model) -> float:
    # The cache lets the terms of a sum share one prediction for each split.
    return float(scorer(cache(lambda split: model.output(split.given))))


def _attempt(scorer: Scorer, model: Model) -> tuple[float, Exception | None]:
    try:
        score = _score(scorer, model)
    except Exception as error:
        if _ends_the_search(error):
            raise
        return np.nan, error
    return score, None if np.isfinite(score) else ValueError(f"The score was {score}.")


def _ends_the_search(error: BaseException | None) -> bool:
    """Running out of time or memory is no fault of the candidate that it interrupts.

    Task queues raise classes of their own, such as Celery's ``SoftTimeLimitExceeded``, with no
    common base, so these are known by name. One may arrive as the cause of another error.
    """
    if error is None:
        return False
    names = " ".join(kind.__name__.lower() for kind in type(error).__mro__)
    is_limit = isinstance(error, MemoryError) or "timeout" in names or "timelimit" in names
    return is_limit or _ends_the_search(error.__cause__)
