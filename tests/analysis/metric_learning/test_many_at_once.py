"""What is worked out for many participants at once equals what each would get alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import RidgeCV

from analysis.metric_learning import EuclideanMetric
from analysis.metric_learning.baselines import PENALTIES, ridge_slopes
from analysis.metric_learning.protocol import held_out_losses, losses_of_each


@given(st.integers(0, 1000), st.integers(8, 30))
def test_ridge_slopes_are_scikit_learns(seed, cases):
    random = np.random.default_rng(seed)
    X = random.normal(size=(3, cases, 4))
    ratings = X[:, :, 0] + random.normal(size=(3, cases))
    expected = [RidgeCV(PENALTIES).fit(*own).coef_ for own in zip(X, ratings, strict=True)]
    np.testing.assert_allclose(ridge_slopes(X, ratings), expected, atol=1e-8)


@given(st.integers(0, 1000), st.integers(4, 20))
def test_losses_are_each_persons_own_even_with_ties(seed, tested):
    random = np.random.default_rng(seed)
    X = 1.0 * random.integers(3, size=(3, 8 + tested, 2))
    ratings = 1.0 * random.integers(1, 6, size=X.shape[:2])
    ratings[:, -3:] = 1, 2, 5
    train, plain = np.arange(8 + tested) < 8, EuclideanMetric().fit(X[0], ratings[0])
    expected = [held_out_losses(plain, *own, train, k=3) for own in zip(X, ratings, strict=True)]
    assert losses_of_each(X, ratings, 8, k=3) == pytest.approx(np.array(expected))
