"""What to set beside a metric learned from comparisons: a ceiling, a baseline, and intervals."""

import warnings
from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.integrate import quad
from scipy.special import betainc, gammainc, ndtri, stdtrit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from analysis.metric_learning.answers import (
    VoteCounts,
    check_alike,
    check_questions,
    number_participants,
)
from analysis.metric_learning.base import NothingToLearn
from analysis.metric_learning.comparisons import PairMetric, TripletMetric, hits, pair_distances
from analysis.metric_learning.metric import column_shares
from analysis.statistics.intervals import UNKNOWN, ConfidenceInterval, proportion_interval
from analysis.statistics.rater_distances import HIGH, Distance, share_intervals

FEWEST_UNITS = 5
MIXED_DRAWS = 4_000
# A stronger penalty would hand every column a share that resampling never shakes.
WEAK_PENALTY = 0.3


class Ceiling(NamedTuple):
    best: ConfidenceInterval  # the accuracy of always giving the answer that most people would
    agreement: float  # how often two answers to one question are the same
    n_questions: int  # those answered more than once


def agreement_ceiling(questions: ArrayLike, alike: ArrayLike | None = None) -> Ceiling:
    """The best accuracy that people's agreement allows, from triplets, or pairs and their answers.

    Scoring answers against their own majority flatters: two coin tosses score 0.75. Scoring each
    against the others' majority falls short, since a few others are often wrong. So this takes
    how often two answers to a question agree, which has neither bias, and supposes that the
    questions' chances of "yes" have the beta distribution that gives that agreement.
    """
    rows = check_questions(questions, 3 if alike is None else 2)
    sides = None
    if alike is not None:
        likeness = check_alike(alike, len(rows))
        rows, sides = rows[likeness != 0.5], likeness[likeness != 0.5].round()
    answers = VoteCounts.of(rows, int(rows.max(initial=0)) + 1, sides)
    repeated = answers.votes > 1
    if not repeated.any():
        return Ceiling(UNKNOWN, np.nan, 0)
    yes, votes = answers.yes[repeated], answers.votes[repeated]
    agreement = proportion_interval(1 - 2 * yes * (votes - yes) / (votes * (votes - 1)))
    # Which side of a triplet is "yes" is arbitrary.
    mean = 0.5 if alike is None else float(np.mean(yes / votes))
    best = ConfidenceInterval(*(_best_accuracy(mean, value) for value in agreement))
    if alike is not None:
        # Where agreement is no more than chance, the commoner answer's share sets the ceiling.
        commoner = proportion_interval((yes if mean > 0.5 else votes - yes) / votes)
        low = _best_accuracy(max(commoner.low, 0.5), agreement.low)
        best = best._replace(low=min(best.low, low), high=max(best.high, commoner.high))
    return Ceiling(best, float(agreement.estimate), len(yes))


def _best_accuracy(mean: float, agreement: float) -> float:
    """The mean of ``max(p, 1 - p)``, for the beta distribution with this mean and agreement."""
    if agreement > 1 - 1e-12:
        return 1.0
    variance = mean * (1 - mean) - (1 - agreement) / 2
    if variance < 1e-9:
        return max(mean, 1 - mean)
    size = (1 - agreement) / 2 / variance
    a, b = mean * size, (1 - mean) * size
    return float(mean * betainc(b, a + 1, 0.5) + (1 - mean) * betainc(a, b + 1, 0.5))


def odd_one_ceiling(questions: np.ndarray, places: np.ndarray) -> Ceiling:
    """The same for odd ones out, from a number for each answer's question and the place it named.

    The three cases' chances are supposed to have the Dirichlet distribution with that agreement.
    """
    counts = pd.crosstab(questions, places).to_numpy()
    counts = counts[counts.sum(axis=1) > 1]
    if not len(counts):
        return Ceiling(UNKNOWN, np.nan, 0)
    votes = counts.sum(axis=1)
    agreement = proportion_interval((counts * (counts - 1)).sum(axis=1) / (votes * (votes - 1)))
    return Ceiling(
        ConfidenceInterval(*map(_best_of_three, agreement)), float(agreement.estimate), len(votes)
    )


def _best_of_three(agreement: float) -> float:
    """The mean of the greatest of three chances, which are three gamma variables' shares."""
    if not 1 / 3 + 1e-4 < agreement < 1 - 1e-4:
        return float(np.clip(agreement, 1 / 3, 1))
    shape = (1 - agreement) / (3 * agreement - 1)
    end = shape + 10 * np.sqrt(shape) + 30
    return quad(lambda x: 1 - gammainc(shape, x) ** 3, 0, end, points=[shape])[0] / (3 * shape)


def euclidean_pair_hits(
    X: np.ndarray, pairs: ArrayLike, alike: ArrayLike, train: np.ndarray
) -> np.ndarray:
    """``hits`` outside the mask ``train`` for plain distance, with a threshold fitted within it."""
    distances = pair_distances(X, pairs)[:, None]
    likeness = check_alike(alike, len(distances))
    rule = LogisticRegression(C=100).fit(
        np.tile(distances[train], (2, 1)),
        np.repeat([1, 0], train.sum()),
        sample_weight=np.concatenate([likeness[train], 1 - likeness[train]]),
    )
    return hits(rule.decision_function(distances[~train]), likeness[~train])


@dataclass(frozen=True)
class Refits:
    """A metric's components when it is fitted again: to the same answers, and to resampled ones.

    Whole participants are resampled. With fewer than five, single answers are, and the intervals
    speak only of those people.
    """

    centre: np.ndarray
    draws: list[np.ndarray]
    n_units: int

    @classmethod
    def of(
        cls,
        fitted: TripletMetric | PairMetric,
        X: np.ndarray,
        *answers: ArrayLike,
        participants: ArrayLike | None = None,
        n_resamples: int = 200,
        seed: int = 0,
    ) -> Self:
        """X, the answers and the participants are those that were given to ``fit``."""
        columns = [np.asarray(column) for column in answers]
        raters = np.zeros(len(columns[0]), dtype=int)
        if participants is not None:
            raters = number_participants(participants, len(raters))[0]
        by_person = raters.max(initial=0) + 1 >= FEWEST_UNITS
        if fitted.fallback_reason_:
            return cls(fitted.components_, [], 0)
        # In an order of their own, so that the order of the rows makes no difference.
        order = np.lexsort(np.column_stack([*columns, raters]).astype(float).T)
        cuts = np.flatnonzero(np.diff(raters[order])) + 1 if by_person else len(order)
        if len(units := np.split(order, cuts)) < FEWEST_UNITS:
            return cls(fitted.components_, [], len(units))

        random, draws = np.random.default_rng(seed), []
        learner = clone(fitted).set_params(penalty=WEAK_PENALTY, tol=1e-5, random_state=seed)
        centre = learner.fit(X, *answers, participants).components_
        for _ in range(n_resamples):
            drawn = [units[unit] for unit in random.integers(len(units), size=len(units))]
            rows, sizes = np.concatenate(drawn), list(map(len, drawn))
            who = np.arange(len(drawn)).repeat(sizes) if by_person else raters[rows]
            with warnings.catch_warnings(action="ignore", category=NothingToLearn):
                resampled = (column[rows] for column in columns)
                learner.fit(X, *resampled, participants=None if participants is None else who)
            draws.append(learner.components_)
        return cls(centre, draws, len(units))

    def intervals(
        self, shares: Mapping[str, float], spreads: Mapping[str, np.ndarray], clear: Container[str]
    ) -> dict[str, ConfidenceInterval]:
        """Around the metric's own shares. One that is not ``clear`` reaches down to 0."""
        if not self.draws:
            return {
                column: ConfidenceInterval(share, np.nan, np.nan)
                for column, share in shares.items()
            }
        centre, *draws = (
            np.sqrt(list(column_shares(one, spreads).values()))
            for one in (self.centre, *self.draws)
        )
        # Resampling a few units understates the doubt, and so do a few refits. Student's
        # correction makes up for both.
        count, refits = self.n_units, len(draws)
        freedom = 1 / (1 / (count - 1) + 1 / max(refits - 1, 1))
        widening = stdtrit(freedom, HIGH) / ndtri(HIGH) * np.sqrt(count / (count - 1))
        # The refits alone seldom reach the tails, so they are mixed into many, with their spread.
        mixing = np.random.default_rng(0).normal(size=(MIXED_DRAWS, refits))
        errors = mixing @ (draws - np.mean(draws, axis=0)) / np.sqrt(max(refits - 1, 1))
        lengths = (centre + widening * errors).clip(0)
        parts = map(Distance, centre, lengths.T, (column in clear for column in spreads))
        found = zip(shares.items(), share_intervals(list(parts)), strict=True)
        return {
            column: ConfidenceInterval(share, min(low, share), max(high, share))
            for (column, share), (_, low, high) in found
        }
