import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from analysis.fairness.axes import main_axes
from analysis.fairness.neighbours import like_cases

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
    near, weights = like_cases(points, k, radius=0), by_all_pairs(points, k)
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
    assert like_cases(points, 5, among=among, radius=0).sum(values) == pytest.approx(expected)


@given(seeds, st.integers(1, 3), st.integers(1, 40))
def test_like_cases_are_those_within_the_radius_and_never_too_few(seed, dimensions, k):
    points = np.random.default_rng(seed).normal(size=(150, dimensions))
    near, distances = like_cases(points, k, radius=0.4), cdist(points, points)
    weights = np.column_stack([near.sum(one) for one in np.eye(150)]).round(12)
    assert weights.sum(axis=1) == pytest.approx(1)
    assert weights.max() <= 1 / k + 1e-9
    assert not weights.diagonal().any()
    # Cases are placed on a grid, which blurs the radius by a cell's diagonal at most.
    radius = 0.4 * np.sqrt(2) * np.linalg.norm(main_axes(points).sds)
    blur = radius * (0.26, 0.63, 0.97)[dimensions - 1]
    others = ~np.eye(150, dtype=bool)
    assert (weights > 0)[others & (distances < radius - blur)].all()
    reach = np.maximum(np.sort(distances)[:, [k]] + blur, radius) + blur
    assert (distances <= reach)[weights > 0].all()


def test_a_case_has_no_more_links_among_many_cases():
    points = np.random.default_rng(0).normal(size=(40_000, 2))
    assert np.diff(like_cases(points).weights.indptr).max() < 40


def test_identical_cases_take_no_more_room_however_many():
    points = np.arange(50_000)[:, None] % 2 + np.random.default_rng(0).random((50_000, 1)) * 1e-14
    assert like_cases(points).weights.nnz == 2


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
        like_cases(points, k)
