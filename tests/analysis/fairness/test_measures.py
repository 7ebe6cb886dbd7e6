"""Faults are planted in a score, and each must be exposed. A blind score must be cleared."""

import doctest
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import rankdata

from analysis.fairness import (
    NeighbourSmoother,
    beyond_chance,
    beyond_chance_interval,
    consistency,
    consistency_interval,
    individual,
    matched_gap,
    matched_gap_interval,
    matching,
    remedies,
)
from analysis.fairness.individual import gaps_by_distance, worst_pairs
from analysis.fairness.matching import Matching
from analysis.fairness.neighbours import nearest_cases
from analysis.fairness.ranks import percentile_ranks

seeds = st.integers(0, 10_000)


def sample(seed=0, count=2000):
    """Points, a group that has more priors, and a score that reads only the points."""
    random = np.random.default_rng(seed)
    group = random.random(count) < 0.4
    age, priors = random.integers(18, 70, count), random.poisson(random.gamma(1, 2 + 2 * group))
    points = np.column_stack([age / 40, np.log1p(priors)])
    return points, group, points @ [-1, 1], random


def test_a_pure_group_score_has_the_largest_gap_and_earns_little():
    points, group, _, _ = sample()
    assert matched_gap_interval(group, points, group) == pytest.approx((0.5, 0.5, 0.5))
    assert consistency(group, points) > 0.75
    assert beyond_chance(group, points) < 0.1


def test_a_group_penalty_is_recovered():
    points, group, blind, _ = sample()
    scores = blind + 0.3 * group
    ranks = np.sort(scores).searchsorted([blind, blind + 0.3]) / len(scores)
    truth = np.mean([np.diff(ranks, axis=0)[0, side].mean() for side in (group, ~group)])
    gap, low, high = matched_gap_interval(scores, points, group)
    assert gap == pytest.approx(truth, abs=0.005)
    assert 0.08 < low < truth < high
    assert beyond_chance(scores, points) > 0.7, "consistency alone would have passed it"


@pytest.mark.parametrize("fault", ["noise", "rare flag", "tiny noise"])
def test_noise_and_near_constant_scores_earn_nothing(fault):
    points, _, _, random = sample()
    noise = random.random(len(points))
    scores = {"noise": noise, "rare flag": noise < 0.03, "tiny noise": 0.5 + 1e-9 * noise}[fault]
    estimate, low, high = beyond_chance_interval(scores, points)
    assert low < 0 < high < 0.06
    assert estimate == pytest.approx(beyond_chance(scores, points))
    assert (consistency(scores, points) > 0.95) == (fault == "rare flag")


@pytest.mark.parametrize("count", [200, 2000])
def test_a_blind_score_is_cleared_though_the_groups_differ(count):
    points, group, blind, _ = sample(count=count)
    gap, low, high = matched_gap_interval(blind, points, group)
    assert Matching(points, group, ~group).raw_gap(percentile_ranks(blind)) > 0.08
    assert low <= 0 <= high
    assert abs(gap) < 5 / count
    assert beyond_chance(blind, points) > 0.8


def test_groups_with_no_like_cases_get_an_interval_that_says_so():
    points = np.random.default_rng(0).normal(size=400) + 8 * (group := np.arange(400) % 2)
    gap, low, _ = matched_gap_interval(points, points, group)
    assert low <= 0 < 0.2 < gap


@given(seeds)
def test_row_order_units_and_labels_do_not_matter(seed):
    points, group, blind, random = sample(seed, 120)
    points, scores = points.round(), np.round(blind + group + random.normal(size=120))
    order, names = random.permutation(120), pd.Series(np.where(group, "B", "W"))

    def measure(scores, points, groups, **sides):
        return [
            *consistency_interval(scores, points),
            *beyond_chance_interval(scores, points),
            *matched_gap_interval(scores, points, groups, **sides),
        ]

    again = measure(np.exp(scores)[order], 7 * points[order] - 3, names[order], group="B")
    assert again == pytest.approx(measure(scores, points, group))
    assert matched_gap(scores, points, ~group) == pytest.approx(-again[-3])
    assert consistency(-scores, points) == pytest.approx(again[0])


@given(seeds, st.integers(4, 40))
def test_intervals_hold_their_estimates_and_stay_in_range(seed, count):
    random = np.random.default_rng(seed)
    points, scores = random.integers(4, size=(count, 2)), random.integers(3, size=count)
    scores[:2] = 0, 1
    bands = gaps_by_distance(scores, points, [0, 0.5, 1], seed)
    for (estimate, low, high), least in [
        (consistency_interval(scores, points), 0),
        (beyond_chance_interval(scores, points), -np.inf),
        (matched_gap_interval(scores, points, np.arange(count) % 2), -1),
        *((band, 0) for band in bands),
    ]:
        assert least <= low <= estimate <= high <= 1


def test_last_digits_break_no_tie_between_distances():
    random = np.random.default_rng(0)
    points, scores = random.integers(5, size=(60, 3)) / 7, random.random(60)
    blurred = points * (1 + 1e-15 * random.normal(size=points.shape))
    exact, other = (list(gaps_by_distance(scores, at, [0, 0.2, 1], 0)) for at in (points, blurred))
    np.testing.assert_allclose(exact, other)


def test_equal_smoothed_scores_tie():
    random = np.random.default_rng(0)
    points, deciles = random.normal(size=(300, 2)), random.integers(1, 11, 300)
    smoothed = NeighbourSmoother(10).fit(points, deciles / 3).predict(points)
    assert len(set(smoothed)) == len(set(np.round(smoothed * 30)))


def test_intervals_are_as_wide_as_fresh_samples_vary():
    def draw(seed):
        points, group, blind, random = sample(seed, 200)
        scores, near = blind + 0.3 * group + 0.5 * random.normal(size=200), nearest_cases(points)
        return [
            consistency_interval(scores, near),
            consistency_interval(scores, near, members=group),
            beyond_chance_interval(scores, near),
            matched_gap_interval(scores, points, group),
        ]

    estimates, lows, highs = np.array([draw(seed) for seed in range(100)]).transpose(2, 0, 1)
    assert (highs - lows).mean(0) / 3.92 / estimates.std(0) == pytest.approx(1.05, abs=0.2)


def test_chance_is_the_mean_gap_over_all_pairs():
    points, _, blind, _ = sample(count=150)
    scores = blind.round()
    chance = pdist(rankdata(scores)[:, None] / 150).mean()
    assert beyond_chance(scores, points) == pytest.approx(
        1 - (1 - consistency(scores, points)) / chance
    )
    (everything,) = gaps_by_distance(scores, points, [0, 1], seed=0)
    assert everything.estimate == pytest.approx(chance)


def test_a_constant_score_is_undefined_and_not_perfect():
    scores, points = np.ones(30), np.arange(30)
    assert math.isnan(consistency(scores, points))
    assert math.isnan(beyond_chance(scores, points))
    assert matched_gap(scores, points, points % 2) == pytest.approx(0)


def test_two_of_several_groups_are_compared_and_unlabelled_cases_are_in_neither():
    scores, points = [1, 2, 3, 4], [0, 0, 0, 0]
    groups = ["a", "b", "c", None]
    assert matched_gap(scores, points, groups, group="c", reference="a") == 0.5
    assert matched_gap(scores, points, groups, group="c") == 0.375
    assert matched_gap(scores, points, groups, reference="a") == 0.375


@pytest.mark.parametrize(
    ("scores", "groups", "sides", "why"),
    [
        ([1, 2, 3], "abc", {}, "Name the group and the reference"),
        ([1, 2, 3], "aab", {"group": "z"}, "No case is in the group 'z'"),
        ([1, 2, 3], "aaa", {"group": "a"}, "two different groups"),
        ([1, 2, 3], "ab", {}, "a group for each of 3 cases"),
        ([1, 2], "aab", {}, "one score for each of 3 cases"),
        ([1, 2, np.nan], "aab", {}, "scores are missing"),
    ],
)
def test_bad_input_is_named(scores, groups, sides, why):
    with pytest.raises(ValueError, match=why):
        matched_gap(scores, [0, 1, 2], list(groups), **sides)


def test_members_are_a_mask_of_any_type_or_positions():
    points, group, scores, _ = sample(count=100)
    forms = (group, group.astype(int), group.astype(float), np.flatnonzero(group))
    assert len({consistency_interval(scores, points, members=form) for form in forms}) == 1


def test_the_worst_pair_is_near_and_not_an_outlier():
    points = np.append(np.arange(40.0), 1000)[:, None]
    scores = np.append(np.arange(40.0), -1)
    scores[5] = 99
    (pair, *rest) = worst_pairs(scores, points, nearest_cases(points, 2), count=3)
    assert pair == (4, 5)
    assert not {4, 5, 40} & set(np.ravel(rest))


@pytest.mark.parametrize("sign", [1, -1])
def test_the_pairs_behind_a_gap_are_close_matches_that_point_its_way(sign):
    points, group, blind, _ = sample()
    ranks = percentile_ranks(blind + sign * 0.3 * group)
    ours, theirs = np.transpose(Matching(points, group, ~group).pairs(ranks, 4))
    assert group[ours].all()
    assert not group[theirs].any()
    assert (sign * (ranks[ours] - ranks[theirs]) > 0.1).all()
    assert np.abs(points[ours] - points[theirs]).max() < 0.05


@pytest.mark.parametrize("module", [individual, matching, remedies])
def test_the_docstrings_examples_hold(module):
    failed, attempted = doctest.testmod(module)
    assert (failed, attempted > 0) == (0, True)
