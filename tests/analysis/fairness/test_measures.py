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
from analysis.fairness.matching import Matching, matched_pairs, spline_basis
from analysis.fairness.neighbours import like_cases
from analysis.fairness.ranks import percentile_ranks, with_metric_doubt
from analysis.statistics.intervals import ConfidenceInterval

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
    assert matched_gap_interval(group, points, group) == pytest.approx((0.5, 0.5, 0.5), abs=0.004)
    assert consistency(group, points) > 0.75
    assert beyond_chance(group, points) < 0.1


@pytest.mark.parametrize("n_neighbors", [None, 5])
def test_a_group_penalty_is_recovered(n_neighbors):
    points, group, blind, _ = sample()
    scores = blind + 0.3 * group
    ranks = np.sort(scores).searchsorted([blind, blind + 0.3]) / len(scores)
    truth = np.mean([np.diff(ranks, axis=0)[0, side].mean() for side in (group, ~group)])
    gap, low, high = matched_gap_interval(scores, points, group, n_neighbors=n_neighbors)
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
    assert Matching(spline_basis(points), group, ~group).raw_gap(percentile_ranks(blind)) > 0.08
    assert low <= 0 <= high
    assert abs(gap) < 5 / count
    assert beyond_chance(blind, points) > 0.8


def test_groups_with_no_like_cases_get_an_interval_that_says_so():
    points = np.random.default_rng(0).normal(size=400) + 8 * (group := np.arange(400) % 2)
    _, low, high = matched_gap_interval(points, points, group)
    assert low <= 0 <= high
    assert high - low > 0.4


@pytest.mark.parametrize("own_axis", [False, True])
def test_a_tiny_weight_does_not_excuse_a_proxy(own_axis):
    points, group, _, random = sample(count=4000)
    record, district = points[:, 1], group == (random.random(4000) < 0.85)
    scores = record + 0.6 * district
    noisy = np.column_stack([record, 0.1 * district]) if own_axis else record + 0.02 * district
    assert matched_gap(scores, noisy, group) == pytest.approx(
        truth := matched_gap(scores, record, group), abs=0.01
    )
    assert truth > 0.1
    assert beyond_chance(scores, noisy) == pytest.approx(beyond_chance(scores, record), abs=0.04)
    smoothed = NeighbourSmoother().fit(noisy.reshape(4000, -1), scores)
    assert abs(matched_gap(smoothed.predict(noisy.reshape(4000, -1)), record, group)) < 0.02
    # A proxy that raters really divide on does make cases unlike.
    assert abs(matched_gap(scores, np.column_stack([record, district]), group)) < 0.01


@given(st.lists(st.floats(-1, 1), max_size=20))
def test_doubt_about_the_metric_only_widens_an_interval(shifts):
    estimate, low, high = with_metric_doubt(ConfidenceInterval(0.2, 0.1, 0.25), shifts)
    assert low <= 0.1 < estimate == 0.2 < 0.25 <= high
    if len(shifts) > 1:
        assert low < 0.2 + np.mean(shifts) < high


def test_no_figure_jumps_as_a_minor_axis_grows():
    random = np.random.default_rng(0)
    group = random.random(3000) < 0.5
    major, minor = random.normal(size=3000), (random.normal(size=3000) + group) / 1.12
    scores, variances = major + minor, np.linspace(0.02, 0.06, 21)
    places = [np.column_stack([major, np.sqrt(variance) * minor]) for variance in variances]
    gaps = [matched_gap(scores, points, group) for points in places]
    assert gaps[0] > 0.15 > 0.01 > abs(gaps[-1])
    assert np.abs(np.diff(gaps)).max() < 0.025
    assert np.abs(np.diff([beyond_chance(scores, points) for points in places])).max() < 0.06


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
    smoothed = NeighbourSmoother(10, radius=0).fit(points, deciles / 3).predict(points)
    assert len(set(smoothed)) == len(set(np.round(smoothed * 30)))


def test_intervals_are_as_wide_as_fresh_samples_vary():
    def draw(seed):
        points, group, blind, random = sample(seed, 200)
        scores, near = blind + 0.3 * group + 0.5 * random.normal(size=200), like_cases(points)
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


def test_one_outlier_does_not_make_all_the_others_alike():
    points, _, blind, _ = sample()
    usual = beyond_chance(blind, points)
    points[0, 1] = 1e6
    assert beyond_chance(blind, points) == pytest.approx(usual, abs=0.01)


def test_members_are_a_mask_of_any_type_or_positions():
    points, group, scores, _ = sample(count=100)
    forms = (group, group.astype(int), group.astype(float), np.flatnonzero(group))
    assert len({consistency_interval(scores, points, members=form) for form in forms}) == 1


def test_the_worst_pair_is_near_and_not_an_outlier():
    points = np.append(np.arange(40.0), 1000)[:, None]
    scores = np.append(np.arange(40.0), -1)
    scores[5] = 99
    (pair, *rest) = worst_pairs(scores, points, like_cases(points, 2, radius=0), count=3)
    assert pair == (4, 5)
    assert not {4, 5, 40} & set(np.ravel(rest))


@pytest.mark.parametrize("sign", [1, -1])
def test_the_pairs_behind_a_gap_are_close_matches_that_point_its_way(sign):
    points, group, blind, _ = sample()
    ranks = percentile_ranks(blind + sign * 0.3 * group)
    ours, theirs = np.transpose(*matched_pairs([sign * ranks], points, group, ~group, 4))
    assert group[ours].all()
    assert not group[theirs].any()
    assert (sign * (ranks[ours] - ranks[theirs]) > 0.1).all()
    assert np.abs(points[ours] - points[theirs]).max() < 0.15


@pytest.mark.parametrize("module", [individual, matching, remedies])
def test_the_docstrings_examples_hold(module):
    failed, attempted = doctest.testmod(module)
    assert (failed, attempted > 0) == (0, True)
