import numpy as np
import pytest
from scipy import optimize, stats

from analysis.statistics.ordered_probit import ordered_probit, points_of


def answers(shift, size=2000):
    random = np.random.default_rng(0)
    X = random.normal(size=(size, 2))
    felt = shift + X @ [1, -0.5] + random.normal(size=size)
    return X, points_of(np.clip(np.round(felt), -2, 2))


def test_the_slopes_maximise_the_textbooks_likelihood():
    X, points = answers(0, 300)

    def deviance(found):
        cuts = np.array([-np.inf, *np.cumsum(found[2:]), np.inf])
        low, high = (stats.norm.cdf(cuts[points + end] - X @ found[:2]) for end in (0, 1))
        return -np.log(high - low).sum()

    bounds = [(None, None)] * 3 + [(0.1, None)] * 3
    best = optimize.minimize(deviance, [0, 0, -1, 1, 1, 1], bounds=bounds)
    assert ordered_probit(X, points)[0] == pytest.approx(best.x[:2], abs=1e-3)


def test_a_ceiling_flattens_a_line_but_not_these_slopes():
    X, points = answers(2)
    slopes, pulls = ordered_probit(X, points)
    assert np.polyfit(X[:, 0], points, 1)[0] < 0.6
    assert np.abs(slopes - [1, -0.5]).max() < 3 * np.linalg.norm(pulls, axis=0).min() < 0.15


def test_many_values_are_banded_with_each_end_apart():
    points = points_of(np.array([0] * 30 + list(range(1, 100)) + [100] * 30))
    assert (np.bincount(points)[[0, -1]].tolist(), points.max() < 11) == ([30, 30], True)
