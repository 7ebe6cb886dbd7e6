import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from analysis.fairness.neighbours import nearest_cases

seeds = st.integers(0, 10_000)


def by_all_pairs(points, k, among=None):
    """The weights, written out: those tied for the last place share what is left."""
    distances = cdist(points, points if among is None else among).round(9)
    if among is None:
        np.fill_diagonal(distances, np.inf)
    k = min(k, np.isfinite(distances[0]).sum())
    last = np.sort(distances)[:, [k - 1]]
    nearer, tied = distances < last, distances == last
    return (nearer + tied * ((k - nearer.sum(1)) / tied.sum(1))[:, None]) / k


@given(seeds, st.integers(2, 60), st.integers(1, 12), st.sampled_from([2, 4, 1000]))
def test_the_tree_gives_what_all_pairs_would_even_with_ties(seed, count, k, levels):
    random = np.random.default_rng(seed)
    points = random.integers(levels, size=(count, 3)) * 0.1
    ranks, mass = random.integers(1, 6, size=count) / 5, random.random(count)
    near, weights = nearest_cases(points, k), by_all_pairs(points, k)
    differences = ranks[:, None] - ranks
    for found, matrix in ((near, weights), (near.reverse, weights.T)):
        assert found.sum(mass) == pytest.approx(matrix @ mass)
        assert found.gaps(ranks, mass) == pytest.approx((matrix * np.abs(differences)) @ mass)
        assert found.signs(ranks, mass) == pytest.approx((matrix * np.sign(differences)) @ mass)


@given(seeds, st.integers(1, 30))
def test_neighbours_may_come_from_other_cases(seed, count):
    random = np.random.default_rng(seed)
    points, among = random.integers(5, size=(20, 2)), random.integers(3, size=(count, 2))
    values = random.random(count)
    expected = by_all_pairs(points, 5, among) @ values
    assert nearest_cases(points, 5, among=among).sum(values) == pytest.approx(expected)


def test_identical_cases_take_no_more_room_however_many():
    points = np.arange(50_000)[:, None] % 2 + np.random.default_rng(0).random((50_000, 1)) * 1e-14
    assert nearest_cases(points).weights.nnz == 2


@pytest.mark.parametrize(
    ("points", "k", "why"),
    [
        ([[0], [np.nan]], 1, "missing or infinite"),
        ([[0]], 1, "too few cases"),
        ([], 1, "a row of coordinates"),
        ([[0], [1]], 0, "from 1 up"),
    ],
)
def test_bad_input_is_named(points, k, why):
    with pytest.raises(ValueError, match=why):
        nearest_cases(points, k)
