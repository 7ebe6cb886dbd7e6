"""Cases that share a text or picture."""

import numpy as np
import pandas as pd
import pytest

from analysis.embedding import Pretrained, Tfidf
from analysis.fairness.matching import Matching, spline_basis
from analysis.fairness.ranks import percentile_ranks
from analysis.metric_learning import TripletMetric
from analysis.metric_learning.direction import rated_direction
from analysis.metric_learning.twins import find_twins
from tests.support.simulated_comparisons import answered_triplets

OTHERS = [f"text {number}" for number in range(40)]


def twins_among(**columns):
    """Of the first few cases, which are followed by many that differ."""
    cases = pd.DataFrame({name: [*texts, *OTHERS] for name, texts in columns.items()})
    twins = find_twins({name: [Tfidf(column=name)] for name in columns}, cases)
    assert len({*twins[-len(OTHERS) :]}) == len(OTHERS)
    return twins[: -len(OTHERS)].tolist()


def test_case_and_spaces_tell_no_texts_apart_and_blanks_are_not_twins():
    assert twins_among(cv=["A cook", "a  cook ", None, None, "", "a nurse"]) == [0, 0, 1, 2, 3, 4]


def test_sharing_any_one_text_is_enough():
    assert twins_among(cv=["a", "a", "b", "c"], letter=["x", "y", "y", "z"]) == [0, 0, 0, 1]


def test_a_text_that_many_share_is_only_a_category():
    assert twins_among(cv=[*"aabcdefg"], letter=["Yours"] * 8) == [0, 0, 1, 2, 3, 4, 5, 6]


def test_two_files_of_one_picture_are_twins():
    vectors = np.random.default_rng(0).normal(size=(30, 8))
    vectors[1] = vectors[0] + 1e-7
    embedding = Pretrained(kind="given", column="photo", model="mine", revision="1", dimensions=8)
    cases = pd.DataFrame({"photo": OTHERS[:30], embedding.key: list(vectors)})
    assert find_twins({"photo": [embedding]}, cases).tolist() == [0, *range(29)]


def test_twins_do_not_vouch_for_a_direction():
    random, nothing = np.random.default_rng(0), np.empty((120, 0))

    def has_direction():
        X, quirks = random.normal(size=(40, 60)).repeat(3, axis=0), random.normal(size=40).repeat(3)
        return rated_direction(X, nothing, quirks + random.normal(0, 0.3, 120), np.ones(120))

    assert sum(has_direction() is not None for _ in range(30)) <= 2


@pytest.mark.slow
def test_the_penalty_does_not_reward_learning_twins_by_heart():
    random = np.random.default_rng(0)
    X, unrelated = random.normal(size=(2, 20, 18)).repeat(3, axis=1)
    triplets = answered_triplets(random, 3 * unrelated[:, :1], 800)
    apart, together = (
        TripletMetric(embedded=True, random_state=0).fit(X, triplets, groups=groups).penalty_
        for groups in (None, np.arange(60) // 3)
    )
    assert together >= 10 * apart


def test_copies_of_the_cases_do_not_narrow_a_matched_gap():
    random = np.random.default_rng(0)
    points, group = random.normal(size=(100, 1)), random.random(100) < 0.5
    scores = points[:, 0] + random.normal(size=100)

    def width(rows):
        matching = Matching(spline_basis(points[rows]), group[rows], ~group[rows])
        _, low, high = matching.interval(percentile_ranks(scores[rows]), twins=rows)
        return high - low

    assert width(np.arange(100).repeat(4)) == pytest.approx(width(np.arange(100)), rel=0.15)
