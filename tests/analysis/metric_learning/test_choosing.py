"""Choosing the triplets to ask next."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from analysis.metric_learning import TripletEmbedding, TripletMetric, choose_triplets
from analysis.metric_learning.comparisons import triplet_margins
from tests.support.simulated_comparisons import TrueOrder, answered_triplets, ordered

pytestmark = pytest.mark.filterwarnings("error")


def planted(seed, n_cases=60, n_features=5):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_cases, n_features))
    return random, X, X[:, :2] * [3, 2]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(3, 9), st.integers(0, 3), st.integers(0, 60), st.integers(0, 40))
def test_the_questions_are_distinct_and_as_many_as_can_be(n_cases, n_features, n_answers, n):
    random = np.random.default_rng(n_answers)
    X = random.integers(2, size=(n_cases, n_features)) if n_features else None
    answers = random.integers(n_cases, size=(n_answers, 3))
    chosen = choose_triplets(X, answers, n, n_cases=n_cases, random_state=0)
    assert chosen.shape == (min(n, n_cases * (n_cases - 1) * (n_cases - 2) // 2), 3)
    assert all(len(set(row) & set(range(n_cases))) == 3 for row in chosen)
    assert len({(anchor, frozenset(others)) for anchor, *others in chosen}) == len(chosen)


def test_with_no_answers_every_case_is_as_likely_in_every_place():
    chosen = choose_triplets(planted(0, 30)[1], [], 6000, random_state=0)
    counts = np.array([np.bincount(place) for place in chosen.T])
    assert counts.shape == (3, 30)
    assert np.abs(counts - 200).max() < 55


def test_neither_units_nor_the_order_of_the_answers_changes_the_choice():
    random, X, points = planted(0)
    answers = answered_triplets(random, points, 200)
    first = choose_triplets(X, answers, 20, random_state=0)
    second = choose_triplets(X * [1e5, 1, 0.01, 7, 1] + 50, answers[::-1], 20, random_state=0)
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(
    ("n_features", "closeness"),
    # 300 features of 60 cases say no more than none, so the fit is rougher.
    [(5, 0.5), (45, 0.5), pytest.param(300, 0.8, marks=pytest.mark.slow)],
)
def test_it_asks_close_questions_and_their_order_is_no_hint(n_features, closeness):
    random, X, points = planted(0, n_features=n_features)
    answers = answered_triplets(random, points, 1500)
    margins = triplet_margins(points, choose_triplets(X, answers, 200, random_state=0))
    assert np.abs(margins).mean() < closeness * np.abs(triplet_margins(points, answers)).mean()
    assert 0.4 < (margins > 0).mean() < 0.6


def test_it_asks_about_a_feature_that_no_answer_has_touched():
    random, X, points = planted(0)
    X[:, 4] = np.arange(60) >= 54
    chosen = choose_triplets(X, answered_triplets(random, points[:54], 500), 10, random_state=0)
    assert (chosen >= 54).any(axis=1).mean() > 0.6


def test_without_features_it_asks_about_the_cases_least_known():
    random, _, points = planted(0, 30)
    answers = answered_triplets(random, points[:27], 1500)
    chosen = choose_triplets(None, answers, 10, n_cases=30, random_state=0)
    assert (chosen >= 27).any(axis=1).mean() > 0.6


@pytest.mark.slow
@pytest.mark.parametrize(("features", "batch", "bound"), [(True, 50, 0.75), (False, 200, 0.9)])
def test_chosen_triplets_teach_more_than_as_many_random_ones(features, batch, bound):
    errors = []
    for seed in range(6):
        random, X, points = planted(seed, 60 if features else 30)
        chosen, known = np.empty((0, 3), int), X if features else None
        for step in range(6):
            asked = choose_triplets(known, chosen, batch, n_cases=len(X), random_state=step)
            chances = expit(triplet_margins(points, asked))
            chosen = np.vstack([chosen, ordered(random, asked, chances)])
        truth = TrueOrder.of(random, points)
        for answers in (chosen, answered_triplets(random, points, len(chosen))):
            if features:
                errors.append(truth.error(TripletMetric().fit(X, answers).transform(X)))
            else:
                errors.append(truth.error(TripletEmbedding(random_state=0).fit(answers).embedding_))
    assert np.mean(errors[::2]) < bound * np.mean(errors[1::2])


@pytest.mark.parametrize(
    ("X", "triplets", "n", "message"),
    [
        (np.eye(2), [], 5, "number of cases == 2, must be >= 3"),
        (np.eye(4), [], -1, "n == -1"),
        (np.eye(4), [], 10**6, "must be <= 10000"),
        (np.eye(4), [[0, 1, 4]], 5, "from 0 to 3"),
        (None, [[0, 1, 2]], 5, "n_cases"),
    ],
)
def test_bad_input_is_named(X, triplets, n, message):
    with pytest.raises(ValueError, match=message):
        choose_triplets(X, triplets, n)
