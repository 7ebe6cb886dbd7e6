"""Batched GP-UCB in a ball, as an ask-and-tell search."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from moew.gaussian_process import Posterior
from moew.splits import Array

FORMAT_VERSION = 1
PROPOSALS = 1000
LEADERS = 3
LOCAL_SPREADS = (0.15, 0.9)  # The range of a local proposal's distance from its leader, in reaches.


@dataclass(kw_only=True)
class Search:
    """Maximise a black-box score of α: ``ask`` for a batch, score it, ``tell`` the scores.

    ``ask`` depends only on the fields below, so asking twice, or after a round trip through
    JSON, gives the same batch. ``Recipe`` describes the settings.

    Examples
    --------
    >>> search = Search(dimensions=2, n_batches=6)
    >>> while not search.done:
    ...     alphas = search.ask()
    ...     search.tell(alphas, -((alphas - 1) ** 2).sum(axis=1))
    >>> np.round(search.alphas[search.best_index])
    array([1., 1.])
    """

    dimensions: int
    n_batches: int = 10
    batch_size: int = 5
    radius: float = 3.0
    zoom: float = 1.0
    p: float = 0.683
    q: float = 0.683
    stop_width: float = 0.0
    guided: bool = True
    start_at_zero: bool = True
    local_share: float = 0.5
    seed: int = 0
    alphas: list[list[float]] = field(init=False, default_factory=list)
    scores: list[float | None] = field(init=False, default_factory=list)  # None for a failure.
    batches_told: int = field(init=False, default=0)
    converged: bool = field(init=False, default=False)

    def __post_init__(self) -> None:
        for name in ("dimensions", "n_batches", "batch_size"):
            value = getattr(self, name)
            if not isinstance(value, int | np.integer) or value < 1:
                raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")
        if not (0 <= self.p < 1 and 0 <= self.q < 1):
            raise ValueError("p and q are interval levels, from 0 up to but not including 1.")
        if not 0 <= self.radius < np.inf:
            raise ValueError("radius must be finite and not negative.")
        if not 0 < self.zoom <= 1:
            raise ValueError("zoom must be above 0 and at most 1.")
        if not 0 <= self.local_share <= 1:
            raise ValueError("local_share must be between 0 and 1.")

    @property
    def done(self) -> bool:
        return self.converged or self.batches_told >= self.n_batches

    @property
    def best_index(self) -> int | None:
        """The position of the highest score so far; the earliest wins a tie."""
        scores = np.array(self.scores, dtype=float)
        return None if np.isnan(scores).all() else int(np.nanargmax(scores))

    def ask(self) -> Array:
        """The next (batch_size, dimensions) candidates."""
        if self.best_index is None or self.radius == 0 or not self.guided:
            batch = self._uniform(self._rng(), self.batch_size)
            # A search that zooms begins with a look at every scale, from the finest up.
            batch[1:] *= np.geomspace(self.zoom, 1, self.batch_size - 1)[:, None]
            if self.start_at_zero and not self.alphas:
                batch[0] = 0
            return batch
        proposals, posterior = self._posterior()
        picks: list[int] = []
        for _ in range(self.batch_size):
            upper = posterior.mean + _deviations(self.p) * posterior.deviation
            upper[picks] = -np.inf
            pick = int(upper.argmax())
            picks.append(pick)
            lower = posterior.mean[pick] - _deviations(self.q) * posterior.deviation[pick]
            posterior.observe(pick, lower)
        return proposals[picks]

    def tell(self, alphas: ArrayLike, scores: ArrayLike) -> None:
        """Record one batch. A score that is None or not finite marks a failed candidate."""
        points, values = np.asarray(alphas, dtype=float), np.asarray(scores, dtype=float)
        if values.ndim != 1 or points.shape != (len(values), self.dimensions):
            raise ValueError(f"Expected one score for each α of {self.dimensions} dimensions.")
        self.alphas += points.tolist()
        self.scores += [float(value) if np.isfinite(value) else None for value in values]
        self.batches_told += 1
        if self.stop_width > 0 and self.radius > 0 and self.best_index is not None:
            widest = 2 * _deviations(self.p) * self._posterior()[1].deviation.max()
            self.converged = bool(widest < self.stop_width)

    def to_json(self) -> str:
        return json.dumps(
            {"format_version": FORMAT_VERSION, **asdict(self)}, default=np.generic.item
        )

    @classmethod
    def from_json(cls, text: str) -> Self:
        state = json.loads(text)
        if state.pop("format_version", None) != FORMAT_VERSION:
            raise ValueError(f"This is not a search saved in format {FORMAT_VERSION}.")
        state = {"zoom": 1.0, "guided": True} | state  # Earlier releases lacked these.
        search = cls(**{each.name: state.pop(each.name) for each in fields(cls) if each.init})
        vars(search).update(state)
        return search

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.batches_told])

    def _posterior(self) -> tuple[Array, Posterior]:
        rng, points = self._rng(), np.array(self.alphas)
        scores = np.array(self.scores, dtype=float)
        # A failure counts as the worst score, which steers the search away from it.
        scores[np.isnan(scores)] = np.nanmin(scores)
        count = max(PROPOSALS, self.batch_size)
        n_local = round(self.local_share * count)
        leaders = points[np.argsort(-scores, kind="stable")[:LEADERS]]
        reach = self.radius * self.zoom ** min(1, self.batches_told / max(self.n_batches - 1, 1))
        spreads = np.geomspace(*LOCAL_SPREADS, n_local) * reach / np.sqrt(self.dimensions)
        local = spreads[:, None] * rng.standard_normal((n_local, self.dimensions))
        local += leaders[np.arange(n_local) % len(leaders)]
        wide = self._uniform(rng, count - n_local)
        if self.zoom < 1:
            wide = leaders[0] + wide * reach / self.radius
        proposals = np.vstack([local, wide])
        proposals /= np.maximum(1, np.linalg.norm(proposals, axis=1, keepdims=True) / self.radius)
        if self.dimensions == 1:  # Here every proposal beyond the edge lands on the same point.
            proposals = np.unique(proposals.round(12), axis=0)
        return proposals, Posterior(points, scores, proposals, reach)

    def _uniform(self, rng: np.random.Generator, count: int) -> Array:
        directions = rng.standard_normal((count, self.dimensions))
        lengths = self.radius * rng.random((count, 1)) ** (1 / self.dimensions)
        return directions * (lengths / np.linalg.norm(directions, axis=1, keepdims=True))


def _deviations(level: float) -> float:
    """Half the width of a central normal interval, in standard deviations."""
    return float(ndtri(0.5 + level / 2))
