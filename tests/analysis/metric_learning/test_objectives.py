"""Each objective against its written definition, its numerical gradient, and metric-learn."""

from functools import partial

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist

from analysis.metric_learning import LMNN, LSML, MMC, PrecisionMetric, geometry
from analysis.metric_learning.constraints import sample_triplets
from analysis.metric_learning.geometry import triplet_differences
from analysis.metric_learning.lmnn import LMNNObjective, target_neighbors
from analysis.metric_learning.lsml import lsml_objective
from analysis.metric_learning.mmc import diagonal_objective, full_objective
from analysis.metric_learning.ordinal import ordinal_objective
from benchmarks.metric_speed import lmnn_contest, lsml_contest, mmc_contest

generator = np.random.default_rng(0)
X = generator.normal(size=(30, 3))
X[1] = X[0]
RATINGS = np.digitize(X[:, 0] + generator.normal(size=30), [-0.6, 0.6]).astype(float)
RARE = np.concatenate([RATINGS[:-3], [7, 8, 8]])
L = generator.normal(size=(3, 3))
TRIPLETS = sample_triplets(RATINGS, 300, random_state=0)
SIDES = triplet_differences(X, TRIPLETS)
DISTANCES = cdist(X @ L.T, X @ L.T)
EXCESS = DISTANCES[*TRIPLETS[:, [0, 1]].T] - DISTANCES[*TRIPLETS[:, [0, 2]].T]

lmnn = LMNNObjective(X, RARE, target_neighbors(X, RARE, 3), pull=0.3)
lsml = partial(lsml_objective, sides=SIDES, alpha=0.1)
ordinal = partial(ordinal_objective, sides=SIDES, penalty=0.1, prior=np.eye(3))


@pytest.mark.parametrize(
    ("objective", "point"),
    [
        (lmnn, L),
        (lsml, L),
        (ordinal, L),
        (partial(full_objective, scatter=np.cov(X.T), dissimilar=SIDES), L),
        (partial(diagonal_objective, scatter=np.cov(X.T), squares=SIDES**2), L[0]),
    ],
    ids=["lmnn", "lsml", "ordinal", "mmc", "mmc_diagonal"],
)
def test_gradient_matches_finite_differences(objective, point):
    numerical = approx_fprime(point.ravel(), lambda p: objective(p.reshape(point.shape))[0], 1e-7)
    np.testing.assert_allclose(objective(point)[1].ravel(), numerical, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("block_cells", [100, 10_000])
def test_lmnn_value_follows_its_definition(monkeypatch, block_cells):
    monkeypatch.setattr(geometry, "BLOCK_CELLS", block_cells)
    squared = DISTANCES**2
    expected = sum(
        0.3 * squared[i, j]
        + 0.7 * np.maximum(0, 1 + squared[i, j] - squared[i, RARE[i] != RARE]).sum()
        for i, targets in enumerate(target_neighbors(X, RARE, 3))
        for j in targets[targets != i]
    )
    assert lmnn(L)[0] == pytest.approx(expected)


def test_a_rare_rating_gets_the_neighbours_it_has():
    assert target_neighbors(X, RARE, 3)[-3:].tolist() == [[27, 27, 27], [29, 28, 28], [28, 29, 29]]


def test_lsml_value_follows_its_definition():
    M = L.T @ L
    expected = np.mean(np.maximum(EXCESS, 0) ** 2) + 0.1 * (M.trace() - np.log(np.linalg.det(M)))
    assert lsml(L)[0] == pytest.approx(expected)


def test_ordinal_value_follows_its_definition():
    expected = np.logaddexp(0, EXCESS).mean() + 0.1 * np.square(L - np.eye(3)).sum()
    assert ordinal(L)[0] == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("ours", "contest"),
    [
        (LMNN(), lmnn_contest),
        (LSML(alpha=1, n_triplets=200, random_state=0), lsml_contest),
        (MMC(random_state=0), mmc_contest),
        (MMC(diagonal=True, random_state=0), mmc_contest),
    ],
)
def test_objective_is_within_a_hundredth_of_metric_learns(ours, contest):
    fit_peer, objective = contest(ours.fit(X, RATINGS), X, RATINGS)
    assert objective(ours.components_) <= 1.01 * objective(fit_peer().components_)


def test_diagonal_mmc_is_diagonal():
    M = MMC(diagonal=True, random_state=0).fit(X, RATINGS).get_mahalanobis_matrix()
    np.testing.assert_array_equal(M, np.diag(M.diagonal()))


def test_precision_inverts_the_covariance():
    M = PrecisionMetric().fit(X, RATINGS).get_mahalanobis_matrix()
    np.testing.assert_allclose(M, np.linalg.inv(np.cov(X.T, bias=True)))


def test_semi_supervised_lsml_is_drawn_to_the_unjudged_cases_precision():
    unjudged = np.random.default_rng(1).normal(size=(500, 3)) @ L
    metric = LSML(alpha=1e4, random_state=0).fit(X, RATINGS, X_unjudged=unjudged)
    product = metric.get_mahalanobis_matrix() @ np.cov(unjudged.T)
    np.testing.assert_allclose(product, np.eye(3), atol=0.05)


def test_semi_supervised_lsml_takes_a_singular_covariance():
    padded = np.column_stack([X, -X[:, 0], np.ones(30)])
    metric = LSML(random_state=0).fit(padded, RATINGS, X_unjudged=padded[::-1])
    assert np.isfinite(metric.components_).all()
