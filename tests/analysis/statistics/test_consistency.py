import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

from analysis.statistics.consistency import (
    consistency,
    consistency_interval,
    nearest_cases,
    worst_pairs,
)
from analysis.statistics.discrimination import auc_interval

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(2, 40))
def test_the_tree_finds_what_all_pairs_would(seed, count):
    points = np.random.default_rng(seed).normal(size=(count, 3))
    assert (nearest_cases(points) == cdist(points, points).argsort()[:, 1:11]).all()


@given(seeds)
def test_only_the_order_of_scores_matters(seed):
    random = np.random.default_rng(seed)
    neighbours, scores = nearest_cases(random.normal(size=(50, 2))), random.normal(size=50)
    expected = pytest.approx(consistency(scores, neighbours))
    assert consistency(np.tanh(scores / 100), neighbours) == expected
    assert consistency_interval(scores, neighbours).estimate == expected


def test_a_constant_score_is_undefined_and_not_perfect():
    assert math.isnan(consistency(np.ones(30), nearest_cases(np.arange(30.0)[:, None])))


def test_identical_cases_are_not_matched_by_their_place_in_the_file():
    neighbours = nearest_cases(np.zeros((2000, 2)))
    assert (neighbours != np.arange(2000)[:, None]).all()
    assert consistency(np.arange(2000.0), neighbours) == pytest.approx(2 / 3, abs=0.02)


def test_the_interval_covers_the_mean_over_fresh_samples():
    def draw(seed):
        points, noise = np.split(np.random.default_rng(seed).normal(size=(300, 3)), [2], axis=1)
        return consistency_interval(points[:, 0] + 0.5 * noise[:, 0], nearest_cases(points))

    estimates, lows, highs = np.array([draw(seed) for seed in range(200)]).T
    assert np.mean((lows < estimates.mean()) & (estimates.mean() < highs)) > 0.88
    assert np.mean(highs - lows) < 8 * estimates.std()


def test_the_worst_pair_is_near_and_not_an_outlier():
    points = np.append(np.arange(40.0), 1000)[:, None]
    scores = np.append(np.arange(40.0), -1)
    scores[5] = 99
    (pair, *rest) = worst_pairs(points, scores, nearest_cases(points, k=2), count=3)
    assert pair == (4, 5)
    assert not {4, 5, 40} & set(np.ravel(rest))


@given(seeds)
def test_auc_is_scikit_learns_even_with_ties(seed):
    scores, positive = np.random.default_rng(seed).integers(5, size=40), np.arange(40) % 3 == 0
    found = auc_interval(scores, positive)
    assert found.estimate == pytest.approx(roc_auc_score(positive, scores))
    assert found.low < found.estimate < found.high
