"""Sampling and losses against brute force."""

import tracemalloc
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsRegressor

from analysis.metric_learning import NoTripletsError, geometry, knn_loss, triplet_loss
from analysis.metric_learning.constraints import sample_pairs, sample_triplets

quick = settings(derandomize=True, max_examples=60, deadline=None)
ratings_lists = st.lists(st.integers(1, 6), min_size=1, max_size=9)
sigmas = st.sampled_from([0, 0.5, 1, 2])
rules = st.sampled_from(["paper", "symmetric"])


def every_triplet(S, sigma, rule):
    return [
        (a, b, c)
        for a, b, c in permutations(range(len(S)), 3)
        if (
            S[a] <= S[b] and S[b] + sigma < S[c]
            if rule == "paper"
            else abs(S[a] - S[b]) + sigma < abs(S[a] - S[c])
        )
    ]


def brute_force_loss(X, triplets):
    excess = [np.square(X[a] - X[b]).sum() - np.square(X[a] - X[c]).sum() for a, b, c in triplets]
    return (np.mean(np.sign(excess)) + 1) / 2


@quick
@given(ratings_lists, sigmas, rules)
def test_a_large_budget_draws_every_triplet_once(ratings, sigma, rule):
    drawn = sample_triplets(np.array(ratings), 1000, sigma=sigma, rule=rule, random_state=0)
    assert sorted(map(tuple, drawn.tolist())) == every_triplet(ratings, sigma, rule)


@quick
@given(ratings_lists)
def test_a_large_budget_draws_every_pair_once(ratings):
    similar, dissimilar = sample_pairs(np.array(ratings), 1000, random_state=0)
    drawn = [sorted(pair) for pair in [*similar.tolist(), *dissimilar.tolist()]]
    assert sorted(map(tuple, drawn)) == list(combinations(range(len(ratings)), 2))
    assert all(ratings[a] == ratings[b] for a, b in similar)
    assert all(ratings[a] != ratings[b] for a, b in dissimilar)


def test_a_small_budget_is_spread_like_the_whole():
    ratings = np.repeat([1, 2, 3], [5, 25, 10])
    whole = ratings[np.array(every_triplet(ratings, 0, "paper"))]
    drawn = ratings[sample_triplets(ratings, 2000, rule="paper", random_state=0)]
    assert len(drawn) == 2000
    np.testing.assert_allclose(drawn.mean(axis=0), whole.mean(axis=0), atol=0.03)


@quick
@given(ratings_lists, sigmas, rules, st.integers(0, 100))
def test_triplet_loss_equals_brute_force_ties_included(ratings, sigma, rule, seed):
    X = np.random.default_rng(seed).integers(3, size=(len(ratings), 2))
    if triplets := every_triplet(ratings, sigma, rule):
        # Tenths are inexact in binary, and must still tie.
        loss = triplet_loss(X / 10, np.array(ratings) / 10, sigma / 10, rule=rule)
        assert loss == pytest.approx(brute_force_loss(X, triplets))
    else:
        with pytest.raises(NoTripletsError):
            triplet_loss(X, ratings, sigma, rule=rule)


@pytest.mark.parametrize("rule", ["paper", "symmetric"])
def test_triplet_loss_on_continuous_scores_in_blocks(monkeypatch, rule):
    monkeypatch.setattr(geometry, "BLOCK_CELLS", 50)
    generator = np.random.default_rng(0)
    X, scores = generator.normal(size=(16, 3)), generator.normal(size=16)
    expected = brute_force_loss(X, every_triplet(scores, 0.3, rule))
    assert triplet_loss(X, scores, 0.3, rule=rule) == pytest.approx(expected)


def test_a_collapsed_metric_scores_a_half():
    assert triplet_loss(np.zeros((4, 2)), [1, 2, 3, 4]) == 0.5


def test_memory_stays_far_below_a_table_of_all_distances():
    generator = np.random.default_rng(0)
    X, ratings = generator.normal(size=(1500, 3)), generator.integers(5, size=1500)
    tracemalloc.start()
    triplet_loss(X, ratings)
    sample_triplets(ratings, 2000, random_state=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1500**2 * 8


@pytest.mark.parametrize(
    ("X", "ratings", "message"),
    [(np.eye(3), [1, 2], "one rating for each"), (np.eye(3), [1, 2, np.nan], "NaN")],
)
def test_bad_input_is_refused(X, ratings, message):
    with pytest.raises(ValueError, match=message):
        triplet_loss(X, ratings)


def test_knn_loss_agrees_with_scikit_learn():
    generator = np.random.default_rng(0)
    X, ratings = generator.normal(size=(60, 3)), generator.integers(1, 6, size=60)
    model = KNeighborsRegressor(5, weights="distance").fit(X[:40], ratings[:40])
    errors = model.predict(X[40:]) - ratings[40:]
    loss = knn_loss(X[:40], ratings[:40], X[40:], ratings[40:])
    assert loss == pytest.approx((np.abs(errors).mean(), np.square(errors).mean()))


def test_identical_cases_share_all_the_weight_even_beyond_k():
    assert knn_loss([[0], [0], [0], [1]], [1, 2, 6, 9], [[0]], [1], k=2) == (2, 4)


def test_cases_tied_for_the_last_place_share_it():
    # Weights 1, then a half of 1/2 for each of the tied: (1 + 2/4 + 6/4) / 1.5 = 2.
    assert knn_loss([[1], [2], [-2]], [1, 2, 6], [[0]], [0], k=2).l1 == pytest.approx(2)


def test_k_may_exceed_the_training_cases():
    assert knn_loss([[-1], [1]], [1, 3], [[0]], [2], k=5).l1 == 0
