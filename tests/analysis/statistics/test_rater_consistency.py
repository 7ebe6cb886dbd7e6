import numpy as np
import pytest

from analysis.statistics.agreement import neighbour_consistency


def test_rating_twins_alike_is_perfect():
    twins = np.repeat(np.arange(5.0), 2)
    assert neighbour_consistency(twins[:, None], twins) == 1


def test_random_ratings_score_about_zero_though_every_case_has_a_twin():
    ratings = np.random.default_rng(0).integers(1, 6, size=2000)
    twins = np.repeat(np.arange(1000.0), 2)[:, None]
    assert neighbour_consistency(twins, ratings) == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("ratings", [[3] * 10, [1, 2]])
def test_constant_or_few_ratings_have_no_consistency(ratings):
    assert np.isnan(neighbour_consistency(np.eye(len(ratings)), np.array(ratings)))
