import numpy as np
import pytest

from analysis.statistics.rater_model import RaterModel


def p_value(seed, effects, people, each):
    """Half of the people have each of the two effects."""
    random, rater = np.random.default_rng(seed), np.arange(people).repeat(each)
    X = np.column_stack([random.integers(2, size=len(rater)), random.normal(size=len(rater))])
    y = np.take(effects, rater % 2) * X[:, 0] + X[:, 1] + random.normal(size=len(rater))
    model = RaterModel(X, y, raters=rater, cases=np.arange(len(rater)))
    return model.opposite_signs_p(np.array([1.0, 0]))


@pytest.mark.parametrize(
    ("effects", "people", "each"), [((0, 0), 60, 3), ((0.3, 0.3), 60, 3), ((0, 10), 30, 20)]
)
def test_noise_and_mere_spread_are_no_disagreement(effects, people, each):
    assert sum(p_value(seed, effects, people, each) < 0.05 for seed in range(20)) <= 2


def test_two_camps_are_found():
    assert max(p_value(seed, (-1.5, 1.5), 30, 20) for seed in range(5)) < 0.001
