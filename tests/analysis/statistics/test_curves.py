import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.statistics.curves import curve, fitting_curves


@given(st.integers(0, 1000), st.sampled_from(["normal", "poisson", "lognormal"]), st.integers(1, 4))
def test_curves_are_uncorrelated_with_each_other_and_with_the_line(seed, shape, most):
    values = 1.0 * getattr(np.random.default_rng(seed), shape)(2, size=200)
    knots, heights = fitting_curves(values, most)
    terms = [values, *(curve(values, knots, own) for own in heights)]
    assert 1 <= len(heights) <= most
    np.testing.assert_allclose(np.corrcoef(terms), np.eye(len(terms)), atol=1e-6)


@pytest.mark.parametrize("values", [[0, 1] * 50, [0] * 95 + [1, 2, 3, 4, 5], [np.nan] * 30])
def test_a_number_with_too_few_values_to_shape_a_curve_gets_none(values):
    assert len(fitting_curves(np.array(values, dtype=float), 3)[1]) == 0


def test_a_curve_is_level_beyond_the_cases_that_shaped_it():
    knots, (heights, *_) = fitting_curves(np.arange(100.0), 2)
    assert curve(np.array([-500, 500]), knots, heights) == pytest.approx(heights[[0, -1]])
