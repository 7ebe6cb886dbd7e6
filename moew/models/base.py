"""What the search needs from a kind of model."""

from typing import Protocol

from moew.tabular import Array, Features


class Model(Protocol):
    @property
    def n_iter(self) -> int:
        """The iterations that fitted it."""

    @property
    def converged(self) -> bool:
        """False if its solver stopped short of the tolerance."""

    def output(self, X: Features) -> Array:
        """The positive class's probability (n,), all classes' (n, classes), or a prediction."""


class Trainer(Protocol):
    """Fits one kind of model to one training set, again and again."""

    deterministic: bool  # The same weights always give the same model.
    fine_tunes: bool  # A model depends on the best one before it, not on its weights alone.

    def fit(self, weights: Array, best: Model | None, seed: int) -> list[Model]:
        """A model for each row of ``weights`` (K, n). ``best`` is the best one so far."""
