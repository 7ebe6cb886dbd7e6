from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moew import PAPER, Recipe, Split
from moew.embedding import embed
from moew.importance import importance_weights
from moew.scaling import principal_components, standardize
from moew.weights import example_weights


def labelled(classes=2, rows=300, **side):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=rows)
    return Split(rng.normal(size=(rows, 6)), y, side, classes=np.arange(classes))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(seed=st.integers(0, 999), size=st.floats(0, 1e6))
def test_weights_have_mean_one_and_start_from_the_importance(seed, size):
    rng = np.random.default_rng(seed)
    alphas, importance = size * rng.normal(size=(4, 3)), rng.random(20)
    alphas[0] = 0
    weights = example_weights(alphas, rng.random((20, 3)), importance)
    assert weights.min() >= 0
    assert weights.mean(axis=1) == pytest.approx(np.ones(4))
    assert weights[0] == pytest.approx(importance / importance.mean())


def test_weights_follow_the_sigmoid():
    weights = example_weights(np.array([[np.log(3)]]), np.array([[1.0], [-1.0]]), np.ones(2))
    assert weights[0] == pytest.approx([1.5, 0.5])


@pytest.mark.parametrize(
    ("train", "dimensions"),
    [
        (labelled(), 1 + 3 + 3),
        (labelled(3), 2 + 3 + 6),
        (labelled(10), 9),
        (labelled(groups=np.arange(300) % 3), 1 + 2 + 2),
        (labelled(groups=np.arange(300) % 50), 1 + 5 + 5),
        (labelled(groups=np.zeros(300)), 1),
        (replace(labelled(), X=np.ones((300, 6))), 1),
    ],
)
def test_the_default_embedding_is_white_and_small(train, dimensions):
    z = embed(train, Recipe(), 0)
    assert z.T @ z / len(z) == pytest.approx(np.eye(dimensions + 1), abs=1e-8)


@pytest.mark.parametrize("shape", [(30, 5), (5, 30)])
def test_components_match_the_singular_vectors(shape):
    X = standardize(np.random.default_rng(0).normal(size=shape))
    expected = np.linalg.svd(X, full_matrices=False)[0][:, :2] * np.sqrt(len(X))
    assert np.abs(principal_components(X, 2)) == pytest.approx(np.abs(expected))


def test_lambda_decides_whether_the_autoencoder_keeps_the_label():
    pytest.importorskip("torch")
    train = labelled()

    def correlation(share):
        recipe = replace(PAPER, dimensions=1, steps=200, learning_rate=0.03)
        z = embed(train, replace(recipe, feature_loss_share=share), 0)
        assert z.shape == (300, 1)
        return abs(np.corrcoef(z[:, 0], train.y)[0, 1])

    assert correlation(0.0) > 0.95
    assert correlation(1.0) < 0.5


def test_label_ratio_gives_training_the_validation_shares():
    train = labelled()
    validation = replace(labelled(rows=10), y=np.array([1] + [0] * 9))
    weights = importance_weights("labels", train, validation)
    assert np.average(train.y, weights=weights) == pytest.approx(0.1)


def test_a_label_that_validation_lacks_keeps_its_weight():
    train = labelled(3)
    weights = importance_weights("labels", train, replace(labelled(rows=10), y=np.arange(10) % 2))
    assert weights[train.y == 2].min() > 0.5


@pytest.mark.parametrize("importance", ["labels", "covariates"])
def test_importance_moves_training_towards_shifted_validation(importance):
    rng = np.random.default_rng(0)
    x, x_val = rng.normal(size=2000), rng.normal(0.5, size=2000)
    weights = importance_weights(importance, Split(x[:, None], x), Split(x_val[:, None], x_val))
    assert np.average(x, weights=weights) == pytest.approx(0.5, abs=0.1)


def test_the_users_own_importance():
    train = labelled(rows=4, importance=[0, 2, 2, 4])
    assert importance_weights("given", train, train).tolist() == [0, 1, 1, 2]
    assert importance_weights(lambda X, y: [3, 1, 0, 0], train, train).tolist() == [3, 1, 0, 0]
    for weights in ([1, 1], [1, 1, 1, -1], [0, 0, 0, 0], [1, 1, 1, np.nan]):
        with pytest.raises(ValueError, match="mportance weights"):
            importance_weights(lambda X, y, weights=weights: weights, train, train)
