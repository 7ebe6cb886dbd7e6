"""How well a running study's triplets are predicted so far, and whether that is still rising."""

import warnings
from typing import NamedTuple

import numpy as np

from analysis.metric_learning.base import NothingToLearn
from analysis.metric_learning.choosing import quick_metric
from analysis.metric_learning.comparisons import (
    TripletEmbedding,
    hits,
    triplet_margins,
)
from analysis.statistics.intervals import (
    ConfidenceInterval,
    mean_interval,
    proportion_interval,
    t_interval,
)

FOLDS = 5
FEWEST_TESTED, ENOUGH_TESTED = 30, 3_000
FEWEST_PARTICIPANTS = 5
# Accuracy has stopped rising when doubling the answers clearly added less than this.
SMALL_GAIN = 0.02
# Before that can be said, these must be reached: a fit that has not taken off is flat too.
FEWEST_TO_STOP, ABOVE_CHANCE = 300, 0.55


class HeldOutAccuracy(NamedTuple):
    n_answers: int
    n_tested: int
    learned: ConfidenceInterval
    halfway: ConfidenceInterval  # from the first half of the answers, on the same triplets
    euclidean: ConfidenceInterval | None
    gain: ConfidenceInterval  # of ``learned`` over ``halfway``
    has_stopped_rising: bool


def held_out_accuracy(
    X: np.ndarray | None,
    triplets: np.ndarray,
    participants: np.ndarray,
    is_random: np.ndarray,
    n_cases: int,
    *,
    embedded: bool = False,
) -> HeldOutAccuracy | None:
    """Cross-validate over the random triplets. None if they are too few.

    The triplets are in the order of their answers. A fit sees no answer about three cases that it
    is tested on, whoever gave it and whichever was the anchor. X is encoded.
    """
    if is_random.sum() < FEWEST_TESTED:
        return None
    trios = np.unique(np.sort(triplets, axis=1), axis=0, return_inverse=True)[1]
    folds = triplets.sum(axis=1) % FOLDS
    is_early = np.arange(len(triplets)) < len(triplets) / 2
    scores, tested = np.empty((2, len(triplets))), np.zeros_like(is_random)
    for fold in np.unique(folds[is_random]):
        test = is_random & (folds == fold)
        train = ~np.isin(trios, trios[test])
        for row, seen in zip(scores, (train, train & is_early), strict=True):
            points = fitted_points(
                X, triplets[seen], participants[seen], n_cases, embedded=embedded
            )
            row[test] = hits(triplet_margins(points, triplets[test]))
        tested |= test
        if tested.sum() >= ENOUGH_TESTED:
            break

    def accuracy(scored: np.ndarray) -> ConfidenceInterval:
        return _widened(proportion_interval(scored), scored, participants[tested]).within(0, 1)

    now, before = scores[:, tested]
    learned = accuracy(now)
    gain = _widened(mean_interval(now - before), now - before, participants[tested])
    can_stop = len(now) >= FEWEST_TO_STOP and learned.low > ABOVE_CHANCE
    return HeldOutAccuracy(
        n_answers=len(triplets),
        n_tested=len(now),
        learned=learned,
        halfway=accuracy(before),
        euclidean=None if X is None else accuracy(hits(triplet_margins(X, triplets[tested]))),
        gain=gain,
        has_stopped_rising=can_stop and gain.high < SMALL_GAIN,
    )


def fitted_points(
    X: np.ndarray | None,
    triplets: np.ndarray,
    participants: np.ndarray,
    n_cases: int,
    *,
    embedded: bool = False,
) -> np.ndarray:
    """The cases under the quick fit that ``choose_triplets`` makes."""
    who = participants if len(participants) else None
    with warnings.catch_warnings(action="ignore", category=NothingToLearn):
        if X is None:
            embedding = TripletEmbedding(tol=1e-5, random_state=0)
            return embedding.fit(triplets, participants=who, n_cases=n_cases).embedding_
        return quick_metric(X, 0, embedded=embedded).fit(X, triplets, who).transform(X)


def _widened(
    interval: ConfidenceInterval, values: np.ndarray, participants: np.ndarray
) -> ConfidenceInterval:
    """To what the differences between participants call for, if that is more."""
    labels, people = np.unique(participants, return_inverse=True)
    if (count := len(labels)) < FEWEST_PARTICIPANTS:
        return interval
    errors = np.bincount(people, values - values.mean()) / len(values)
    by_person = t_interval(values.mean(), float(errors @ errors) * count / (count - 1), count - 1)
    return interval._replace(
        low=min(interval.low, by_person.low), high=max(interval.high, by_person.high)
    )
