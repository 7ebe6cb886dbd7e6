"""Simulated participants who compare cases by a planted metric."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from analysis.metric_learning.comparisons import hits, pair_distances, triplet_margins
from analysis.metric_learning.odd_one_out import oddness


def random_questions(random, n_cases, n, width=3):
    """Pairs or triplets of distinct cases."""
    rows = random.integers(n_cases, size=(3 * n + 50, width))
    return rows[np.diff(np.sort(rows), axis=1).all(axis=1)][:n]


def sharpened(random, points, right=0.8):
    """The factor at which logistic answers to random triplets are right this often."""
    margins = np.abs(triplet_margins(points, random_questions(random, len(points), 5000)))
    return brentq(lambda factor: expit(factor * margins).mean() - right, 1e-6, 1e6)


def ordered(random, triplets, chances):
    """The triplets as answered, given the chance that each one's second case is chosen."""
    kept = random.random(len(triplets)) < chances
    return np.where(kept[:, None], triplets, triplets[:, [0, 2, 1]])


def answered_triplets(random, points, n):
    triplets = random_questions(random, len(points), n)
    return ordered(random, triplets, expit(triplet_margins(points, triplets)))


def answered_pairs(random, points, n, leniency=0):
    """Pairs, whether each was called alike, and the chance of that."""
    pairs = random_questions(random, len(points), n, 2)
    distances = pair_distances(points, pairs)
    chances = expit(np.median(distances) + leniency - distances)
    return pairs, random.random(n) < chances, chances


def answered_odd_ones(random, points, n):
    """Trios, each with the case that was called odd first."""
    trios = random_questions(random, len(points), n)
    odd = (oddness(points, trios) + random.gumbel(size=trios.shape)).argmax(axis=1)
    return np.take_along_axis(trios, (odd[:, None] + np.arange(3)) % 3, axis=1)


def as_two_triplets(trios):
    """Each of the two that were left is nearer to the other than to the odd one."""
    return np.vstack([trios[:, [1, 2, 0]], trios[:, [2, 1, 0]]])


@dataclass
class TrueOrder:
    """Random triplets in their true order, on which to measure a learner's error."""

    triplets: np.ndarray

    @classmethod
    def of(cls, random, points, n=5000):
        triplets = random_questions(random, len(points), n)
        return cls(ordered(random, triplets, triplet_margins(points, triplets) > 0))

    def error(self, points):
        return 1 - hits(triplet_margins(points, self.triplets)).mean()
