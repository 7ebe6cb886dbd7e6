"""Learning from triplets, pairs, odd ones out, or several of these at once.

A question is a row of three positions. A triplet's are as usual, and its ``alike`` is NaN. A pair
has its two cases first, and its third is not read. An odd one out comes before the two others, and
its ``alike`` is ``ODD_ONE``.
"""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from analysis.metric_learning.answers import ODD_ONE
from analysis.metric_learning.comparison_measures import euclidean_pair_hits
from analysis.metric_learning.comparisons import (
    PairEmbedding,
    PairMetric,
    TripletEmbedding,
    TripletMetric,
    hits,
    triplet_margins,
)
from analysis.metric_learning.odd_one_out import OddOneEmbedding, OddOneMetric, odd_hits

METRICS = {"triplets": TripletMetric, "pairs": PairMetric, "odd_ones": OddOneMetric}
EMBEDDINGS = {"triplets": TripletEmbedding, "pairs": PairEmbedding, "odd_ones": OddOneEmbedding}


def by_kind(
    questions: np.ndarray, alike: np.ndarray
) -> Iterator[tuple[str, np.ndarray, tuple[np.ndarray, ...]]]:
    """For each kind that was asked: its name, its rows, and its answers as learners take them."""
    is_triplet = np.isnan(alike)
    if is_triplet.any():
        yield "triplets", is_triplet, (questions[is_triplet],)
    if (is_pair := alike >= 0).any():
        yield "pairs", is_pair, (questions[is_pair, :2], alike[is_pair])
    if (is_odd := alike == ODD_ONE).any():
        yield "odd_ones", is_odd, (questions[is_odd],)


def held_out_hits(
    points: np.ndarray, questions: np.ndarray, alike: np.ndarray, train: np.ndarray
) -> np.ndarray:
    """``hits`` of the distances between points, and NaN within the mask ``train``.

    How near a pair must be to count as alike is fitted within that mask.
    """
    found = np.full(len(questions), np.nan)
    for kind, rows, answers in by_kind(questions, alike):
        if not (test := rows & ~train).any():
            continue
        if kind == "triplets":
            found[test] = hits(triplet_margins(points, questions[test]))
        elif kind == "odd_ones":
            found[test] = odd_hits(points, questions[test])
        elif train[rows].any():
            found[test] = euclidean_pair_hits(points, answers[0], answers[1], train[rows])
    return found


class _Mixed(BaseEstimator):
    """One fit to each kind of question. Their squared distances are brought to one scale and
    averaged, each counting by its number of answers.

    ``reliability_`` is indexed by participant, and is empty if ``fit`` was given none.
    """

    def __init__(
        self, *, penalty: float | None = None, tol: float = 1e-6, random_state: int | None = None
    ) -> None:
        self.penalty = penalty
        self.tol = tol
        self.random_state = random_state

    def _weights(
        self, fits: list[tuple[Any, np.ndarray, np.ndarray]], participants: np.ndarray | None
    ) -> np.ndarray:
        """What to multiply each fit's coordinates by, given the fit, its rows and its points."""
        learners, rows, points = zip(*fits, strict=True)
        reasons = [learner.fallback_reason_ for learner in learners]
        self.fallback_reason_ = reasons[0] if all(reasons) else None
        self.reliability_ = pd.Series(dtype=float)
        if self.fallback_reason_:
            return np.ones(len(fits))
        counts = np.where([reason is None for reason in reasons], np.sum(rows, axis=1), 0)
        if participants is not None:
            each = [
                pd.Series(learner.reliability_, learner.participants_).loc[participants[own]]
                for learner, own, count in zip(learners, rows, counts, strict=True)
                if count
            ]
            self.reliability_ = pd.concat(each).groupby(level=0).mean()
        shares = counts / counts.sum()
        spreads = np.array([own.var(axis=0).sum() or 1 for own in points])
        return np.sqrt(shares / spreads * (shares @ spreads))


class MixedMetric(_Mixed):
    """The metric for each kind of question, or a blend of several.

    ``loss_`` is the cross-entropy of the answers that it learned from.
    """

    def __init__(
        self,
        *,
        penalty: float | None = None,
        embedded: bool = False,
        tol: float = 1e-6,
        random_state: int | None = None,
    ) -> None:
        super().__init__(penalty=penalty, tol=tol, random_state=random_state)
        self.embedded = embedded

    def fit(
        self,
        X: np.ndarray,
        questions: np.ndarray,
        alike: np.ndarray,
        participants: np.ndarray | None = None,
        counted: np.ndarray | slice = slice(None),
        groups: np.ndarray | None = None,
    ) -> Self:
        """Features outside the mask ``counted`` get no weight."""
        n_features, X = X.shape[1], X[:, counted]
        fits, self.loss_ = [], 0.0
        for kind, rows, answers in by_kind(questions, alike):
            learner: Any = METRICS[kind](**self.get_params())
            learner.fit(X, *answers, participants=_among(participants, rows), groups=groups)
            fits.append((learner, rows, learner.transform(X)))
            if not learner.fallback_reason_:
                chances = learner.predict_proba(X, answers[0])
                self.loss_ += _cross_entropy(
                    learner, chances, alike[rows], _among(participants, rows)
                )
        weights = self._weights(fits, participants)
        stacked = np.vstack([w * fit[0].components_ for w, fit in zip(weights, fits, strict=True)])
        root = np.linalg.qr(stacked).R
        self.components_ = np.zeros((len(root), n_features))
        self.components_[:, counted] = root
        self.points_ = X @ root.T
        return self


class MixedEmbedding(_Mixed):
    """The embedding for each kind of question, or a blend. Only the length of X is read."""

    def fit(
        self,
        X: np.ndarray,
        questions: np.ndarray,
        alike: np.ndarray,
        participants: np.ndarray | None = None,
    ) -> Self:
        fits = []
        for kind, rows, answers in by_kind(questions, alike):
            learner: Any = EMBEDDINGS[kind](**self.get_params())
            learner.fit(*answers, participants=_among(participants, rows), n_cases=len(X))
            fits.append((learner, rows, learner.embedding_))
        weights = self._weights(fits, participants)
        self.points_ = np.hstack([w * fit[2] for w, fit in zip(weights, fits, strict=True)])
        return self


def _cross_entropy(
    learner: Any, chances: np.ndarray, alike: np.ndarray, participants: np.ndarray | None
) -> float:
    """It allows for guesses, which would otherwise count most against the sharpest metric."""
    if participants is not None:
        reliability = learner.reliability_[np.searchsorted(learner.participants_, participants)]
        guess = 1 / chances.shape[1]
        chances = guess + reliability[:, None] * (chances - guess)
    logs, yes = np.log(chances.clip(1e-12)), np.nan_to_num(alike, nan=1)
    if isinstance(learner, OddOneMetric):
        return -logs[:, 0].sum()
    return -np.vdot(np.column_stack([1 - yes, yes]), logs)


def _among(participants: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if participants is None else participants[rows]
