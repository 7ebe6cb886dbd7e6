import math
from itertools import permutations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from analysis.statistics.agreement import interval_alpha, krippendorff_alpha


def by_definition(cases, level):
    cases = [ratings for ratings in cases if len(ratings) > 1]
    pooled = [rating for ratings in cases for rating in ratings]

    def distance(a, b):
        between = sum(min(a, b) <= rating <= max(a, b) for rating in pooled)
        ranks_apart = between - (pooled.count(a) + pooled.count(b)) / 2
        return {"nominal": a != b, "ordinal": ranks_apart, "interval": a - b}[level] ** 2

    observed = sum(distance(*pair) / (len(c) - 1) for c in cases for pair in permutations(c, 2))
    expected = sum(distance(*pair) for pair in permutations(pooled, 2)) / (len(pooled) - 1)
    return 1 - observed / expected


@given(st.lists(st.lists(st.integers(0, 3), max_size=4), min_size=2, max_size=6), st.booleans())
def test_alpha_follows_its_definition_with_missing_ratings(cases, ordinal):
    assume(len({rating for ratings in cases if len(ratings) > 1 for rating in ratings}) > 1)
    counts = np.array([[ratings.count(option) for option in range(4)] for ratings in cases])
    alpha = krippendorff_alpha(counts, ordinal=ordinal)
    assert alpha == pytest.approx(by_definition(cases, "ordinal" if ordinal else "nominal"))


@given(st.lists(st.lists(st.integers(-50, 50), max_size=4), min_size=2, max_size=6))
def test_alpha_for_numbers_follows_its_definition(cases):
    assume(len({rating for ratings in cases if len(ratings) > 1 for rating in ratings}) > 1)
    numbers = np.repeat(np.arange(len(cases)), [len(ratings) for ratings in cases])
    alpha = interval_alpha(numbers, np.concatenate(cases))
    assert alpha == pytest.approx(by_definition(cases, "interval"))


@pytest.mark.parametrize("counts", [[[3, 0], [2, 0]], [[1, 0], [0, 1]]])
def test_alpha_is_undefined_without_variety_or_overlap(counts):
    assert math.isnan(krippendorff_alpha(np.array(counts), ordinal=False))
