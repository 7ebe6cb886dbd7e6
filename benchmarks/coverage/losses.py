"""Held-out losses as `metrics`, `planning` and `sensitivity` give them, and rank correlations.

A loss's truth is its mean over all studies of this size: 10 raters of 100 cases, in 5 splits.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.metric_learning import RaterMetric, triplet_loss
from analysis.metric_learning.protocol import training_mask
from analysis.statistics.intervals import (
    ConfidenceInterval,
    crossed_interval,
    mean_interval,
    rank_correlation,
)
from tests.support.simulated_ratings import simulate_ratings

PEOPLE, CASES, SPLITS, TRAIN_SHARE = 10, 100, 5, 0.7
CORRELATION = 0.5


def trial(random: np.random.Generator) -> Iterator[tuple[str, ConfidenceInterval, float]]:
    study = simulate_ratings(random, PEOPLE, CASES, CASES)
    ratings = np.clip(np.round(study.y), 1, 5)
    own, plain = np.empty((2, PEOPLE, SPLITS))
    for split in range(SPLITS):
        seen = training_mask(CASES, TRAIN_SHARE, int(random.integers(2**31)))[study.case]
        panel = RaterMetric().fit(study.X[seen], ratings[seen], study.rater[seen], study.case[seen])
        for person in range(PEOPLE):
            rows = ~seen & (study.rater == person)
            X, y = study.X[rows], ratings[rows]
            points = X @ panel.for_participant(person).components_.T
            own[person, split] = triplet_loss(points, y, rule="symmetric")
            plain[person, split] = triplet_loss(X, y, rule="symmetric")
    yield "a learner's loss", crossed_interval(pd.DataFrame(own), TRAIN_SHARE), np.nan
    yield "one loss minus another", crossed_interval(pd.DataFrame(own - plain), TRAIN_SHARE), np.nan

    draws = random.normal(size=(10, 60, 4))
    losses = [triplet_loss(X, np.round(2 * X[:, 0])) for X in draws]
    yield "a loss over independent draws", mean_interval(losses), np.nan

    first, noise = random.normal(size=(2, 20))
    second = CORRELATION * first + np.sqrt(1 - CORRELATION**2) * noise
    truth = 6 / np.pi * np.arcsin(CORRELATION / 2)
    yield "a rank correlation", rank_correlation(pd.Series(first), pd.Series(second)), truth
