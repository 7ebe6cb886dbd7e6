import io
from functools import partial

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from moew import DenseModel, Linear, Network, Recipe, Split
from moew.models import make_trainer
from moew.models.losses import HINGE, LOGISTIC


def data(classes, rows=200, features=4):
    """Features far from unit scale, a target that depends on the first, and uneven weights."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features))
    y = X[:, 0] + 0.5 * rng.normal(size=rows)
    if classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y)
    split = Split(100 + 20 * X, y, classes=np.arange(classes) if classes else None)
    return split, rng.exponential(size=(2, rows))


def fit(model, train, weights, best=None, **recipe):
    return make_trainer(model, train, Recipe(**recipe)).fit(weights, best, 0)


@pytest.mark.parametrize("loss", [LOGISTIC, HINGE])
def test_derivatives_match_finite_differences(loss):
    scores, signs = np.linspace(-3, 3, 31), np.resize([1, -1], 31)
    above, below, exact = (
        loss(scores + 1e-5, signs),
        loss(scores - 1e-5, signs),
        loss(scores, signs),
    )
    for order in (0, 1):
        assert (above[order] - below[order]) / 2e-5 == pytest.approx(exact[order + 1], abs=1e-6)


@pytest.mark.parametrize(("classes", "features"), [(2, 4), (2, 120), (2, 310), (3, 4)])
def test_logistic_matches_scikit_learn_from_a_cold_and_a_warm_start(classes, features):
    train, weights = data(classes, features=features)
    X = StandardScaler().fit_transform(train.X)
    reference = LogisticRegression(C=0.5, tol=1e-9, max_iter=5000).fit(X, train.y, weights[0])
    expected = reference.predict_proba(X)[:, 1] if classes == 2 else reference.predict_proba(X)
    cold, other = fit(Linear(penalty=2), train, weights)
    warm, _ = fit(Linear(penalty=2), train, weights, other)
    assert cold.output(train.X) == pytest.approx(expected, abs=5e-3)
    assert warm.output(train.X) == pytest.approx(expected, abs=5e-3)


def test_ridge_matches_scikit_learn():
    train, weights = data(None)
    X = StandardScaler().fit_transform(train.X)
    expected = Ridge(alpha=3).fit(X, train.y, weights[0]).predict(X)
    assert fit(Linear("ridge", 3), train, weights)[0].output(train.X) == pytest.approx(expected)


def test_hinge_is_close_to_a_support_vector_machine():
    train, weights = data(2)
    X = StandardScaler().fit_transform(train.X)
    reference = SVC(kernel="linear").fit(X, train.y, weights[0])
    coefficients = fit(Linear("hinge", 1), train, weights)[0].layers[0][0][:, 0]
    assert coefficients == pytest.approx(reference.coef_[0], abs=0.15)


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
def test_separable_data_with_constant_and_duplicated_features(loss):
    x = np.linspace(-1, 1, 50)
    train = Split(np.column_stack([x, x, x * 0 + 0.1]), (x > 0) * 1, classes=np.arange(2))
    (model,) = fit(Linear(loss, 1e-6), train, np.ones((1, 50)))
    assert ((model.output(train.X) > 0.5) == train.y).all()


@pytest.mark.parametrize(("link", "outputs"), [("identity", 1), ("sigmoid", 1), ("softmax", 3)])
def test_the_stacked_gradient_is_each_networks_own(link, outputs):
    torch = pytest.importorskip("torch")
    from moew.models.stacked import Stack, loss_slope

    rng, functional = np.random.default_rng(0), torch.nn.functional
    shapes = [(4, 5), (5, 2), (2, outputs)]
    layers = [(rng.normal(size=(3, *s)), rng.normal(size=(3, s[1]))) for s in shapes]
    X, weights = (torch.tensor(rng.random(s), dtype=torch.float32) for s in [(6, 4), (3, 6)])
    targets = torch.tensor(rng.normal(size=(6, outputs)), dtype=torch.float32)
    targets = targets.softmax(1) if link == "softmax" else targets.sigmoid()
    stack = Stack(layers, torch.device("cpu"))
    stack.backpropagate(X, partial(loss_slope, link, targets.T, weights[:, None]))

    loss = {
        "identity": lambda a, b, reduction: (a - b) ** 2 / 2,
        "sigmoid": functional.binary_cross_entropy_with_logits,
        "softmax": functional.cross_entropy,
    }[link]
    own = [[torch.tensor(p[1], dtype=torch.float32, requires_grad=True) for p in x] for x in layers]
    values = X @ own[0][0] + own[0][1]
    for matrix, bias in own[1:]:
        values = values.sigmoid() @ matrix + bias
    (loss(values, targets, reduction="none").ravel() @ weights[1]).backward()
    for (matrix, bias), (by_matrix, by_bias) in zip(own, stack.gradients, strict=True):
        assert torch.allclose(by_matrix[1].T, matrix.grad, atol=1e-5)
        assert torch.allclose(by_bias[1, :, 0], bias.grad, atol=1e-5)


def test_stacked_networks_follow_their_own_weights_and_fine_tune_in_the_targets_units():
    pytest.importorskip("torch")
    train, _ = data(None)
    train = Split(train.X, 500 + 50 * train.y)
    weights = np.array([train.y < 500, train.y > 500]) * 2.0
    low, high = fit(Network(), train, weights, steps=150, fine_tune=False)
    assert low.output(train.X).mean() < 485 < 515 < high.output(train.X).mean()

    first, second = fit(Network(), train, np.ones((2, 200)), high, steps=1)
    assert first.output(train.X) == pytest.approx(high.output(train.X), abs=10)
    assert not np.allclose(first.output(train.X), second.output(train.X))


@pytest.mark.parametrize("link", ["identity", "sigmoid", "softmax"])
def test_a_model_is_rebuilt_from_json_and_from_npz(link):
    rng = np.random.default_rng(0)
    layers = [(rng.normal(size=(3, 2)), np.ones(2)), (rng.normal(size=(2, 4)), np.ones(4))]
    model, X = DenseModel(rng.random(3), rng.random(3), layers, link), rng.random((5, 3))
    file = io.BytesIO()
    np.savez(file, **model.to_arrays())
    file.seek(0)
    assert (DenseModel.from_arrays(np.load(file)).output(X) == model.output(X)).all()
    assert (DenseModel.from_json(model.to_json()).output(X) == model.output(X)).all()
    with pytest.raises(ValueError, match="rows of 3 features"):
        model.output(X[:, :2])
    with pytest.raises(ValueError, match="format 1"):
        DenseModel.from_json('{"format_version": 2}')
