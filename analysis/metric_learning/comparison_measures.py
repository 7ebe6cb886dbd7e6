"""What to set beside a metric learned from comparisons: a ceiling, a baseline, and intervals."""

import warnings
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, ndtri, stdtrit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from analysis.metric_learning.answers import (
    Answers,
    check_alike,
    check_questions,
    number_participants,
)
from analysis.metric_learning.base import NothingToLearn
from analysis.metric_learning.comparisons import PairMetric, TripletMetric, hits, pair_distances
from analysis.metric_learning.metric import column_shares
from analysis.statistics.intervals import UNKNOWN, Interval, proportion_interval
from analysis.statistics.rater_distances import HIGH, Distance, share_intervals

FEWEST_UNITS = 5
# Standard errors by which a share must clear zero. It is a length along several noisy axes, so
# two are far too few. With four, a column that does not matter passes about once in 20.
CLEAR = 4
# A stronger penalty would hand every column a share that resampling never shakes.
WEAK_PENALTY = 0.3


class Ceiling(NamedTuple):
    best: Interval  # the accuracy of always giving the answer that most people would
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
    answers = Answers.of(rows, int(rows.max(initial=0)) + 1, sides)
    repeated = answers.votes > 1
    if not repeated.any():
        return Ceiling(UNKNOWN, np.nan, 0)
    yes, votes = answers.yes[repeated], answers.votes[repeated]
    agreement = proportion_interval(1 - 2 * yes * (votes - yes) / (votes * (votes - 1)))
    # Which side of a triplet is "yes" is arbitrary.
    mean = 0.5 if alike is None else float(np.mean(yes / votes))
    best = Interval(*(_best_accuracy(mean, value) for value in agreement))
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


def importance_intervals(
    fitted: TripletMetric | PairMetric,
    X: np.ndarray,
    *answers: ArrayLike,
    spreads: Mapping[str, np.ndarray],
    participants: ArrayLike | None = None,
    n_resamples: int = 200,
    seed: int = 0,
) -> dict[str, Interval]:
    """Each column's share of the metric, with a 95% interval, by refitting to resampled answers.

    X, the answers and the participants are those that were given to ``fit``, and ``spreads`` is
    the cases' ``column_spreads``. Whole participants are resampled. With fewer than five, single
    answers are, and the intervals speak only of those people.
    """
    if fitted.fallback_reason_:
        return dict.fromkeys(spreads, UNKNOWN)
    shares = column_shares(fitted.components_, spreads)
    columns = [np.asarray(column) for column in answers]
    raters = np.zeros(len(columns[0]), dtype=int)
    if participants is not None:
        raters = number_participants(participants, len(raters))[0]
    by_person = raters.max() + 1 >= FEWEST_UNITS
    # In an order of their own, so that the order of the rows makes no difference.
    order = np.lexsort(np.column_stack([*columns, raters]).astype(float).T)
    units = np.split(order, np.flatnonzero(np.diff(raters[order])) + 1 if by_person else len(order))
    if len(units) < FEWEST_UNITS:
        return {column: Interval(share, np.nan, np.nan) for column, share in shares.items()}

    random = np.random.default_rng(seed)
    learner = clone(fitted).set_params(penalty=WEAK_PENALTY, tol=1e-5, random_state=seed)
    centre = column_shares(learner.fit(X, *answers, participants).components_, spreads)
    draws = np.empty((n_resamples, len(shares)))
    for draw in draws:
        drawn = [units[unit] for unit in random.integers(len(units), size=len(units))]
        rows = np.concatenate(drawn)
        who = np.arange(len(drawn)).repeat(list(map(len, drawn))) if by_person else raters[rows]
        with warnings.catch_warnings(action="ignore", category=NothingToLearn):
            resampled = (column[rows] for column in columns)
            learner.fit(X, *resampled, participants=None if participants is None else who)
        draw[:] = list(column_shares(learner.components_, spreads).values())
    intervals = _around(np.array(list(centre.values())), draws, len(units))
    return {
        column: Interval(share, min(low, share), max(high, share))
        for (column, share), (_, low, high) in zip(shares.items(), intervals, strict=True)
    }


def _around(shares: np.ndarray, draws: np.ndarray, n_units: int) -> list[Interval]:
    # Resampling a few units understates the doubt, by what Student's correction makes up.
    widening = stdtrit(n_units - 1, HIGH) / ndtri(HIGH) * np.sqrt(n_units / (n_units - 1))
    errors = widening * (draws - draws.mean(axis=0))
    # Noise lengthens a part whichever way it falls: once in the fit, and as much again in a refit.
    lengthening = (np.mean(draws**2, axis=0) - shares**2).clip(0)
    is_clear = shares**2 - lengthening > CLEAR**2 * errors.var(axis=0)
    return share_intervals(list(map(Distance, shares, (shares + errors).clip(0).T, is_clear)))
