import numpy as np
import pytest
from scipy.optimize import approx_fprime

from analysis.statistics.rater_distances import Distances, share_intervals
from analysis.statistics.rater_model import RaterModel
from analysis.statistics.reml import Crossing, Likelihood
from tests.support.simulated_ratings import simulate_ratings


def fit(ratings, **options):
    return RaterModel(ratings.X, ratings.y, raters=ratings.rater, cases=ratings.case, **options)


def test_the_likelihood_and_its_gradient_are_the_textbooks():
    ratings = simulate_ratings(np.random.default_rng(0), people=5, each=8, pool=12)
    X, y = np.column_stack([np.ones(40), ratings.X[:, :2]]), ratings.y
    factors = [
        ratings.case,
        np.unique(ratings.case * 2 + ratings.rater % 2, return_inverse=True)[1],
    ]
    likelihood = Likelihood(Crossing(X, y, ratings.rater, np.eye(3), np.array([0, 2])), factors)

    def deviance(ratios):
        same = [labels == labels[:, None] for labels in (ratings.rater, *factors)]
        parts = [same[0], same[0] * np.outer(X[:, 2], X[:, 2]), *same[1:]]
        V = np.eye(40) + np.tensordot(ratios, parts, 1)
        weighted = np.linalg.solve(V, X)
        residuals = y - X @ np.linalg.solve(X.T @ weighted, weighted.T @ y)
        noise = residuals @ np.linalg.solve(V, residuals) / 37
        return np.linalg.slogdet(V)[1] + np.linalg.slogdet(X.T @ weighted)[1] + 37 * np.log(noise)

    for ratios in np.array([[0.5, 0.2, 0.3, 0.1], [0.5, 0, 0, 2]]):
        solution = likelihood.solve(ratios)
        assert solution.deviance == pytest.approx(deviance(ratios))
        np.testing.assert_allclose(solution.gradient, approx_fprime(ratios, deviance), atol=1e-3)


def test_the_variances_are_recovered():
    ratings = simulate_ratings(np.random.default_rng(0), people=300, each=40, pool=200)
    model = fit(ratings)
    sds = [model.rater_sd(change) for change in np.eye(7)[:3]]
    assert sds == pytest.approx(ratings.slope_sds[:3], abs=0.025)
    assert (model.level_sd, model.case_sd, model.noise_sd) == pytest.approx(
        (0.37, 0.2, 0.63), abs=0.04
    )


def test_allowing_for_cases_afterwards_gives_nearly_the_same_answer():
    ratings = simulate_ratings(np.random.default_rng(0), people=60, each=40, pool=100, case_sd=0.4)
    exact, quick = fit(ratings), fit(ratings, quick=True)
    np.testing.assert_allclose(quick.coefficients, exact.coefficients, atol=0.02)
    np.testing.assert_allclose(quick.covariance.diagonal(), exact.covariance.diagonal(), rtol=0.2)


def test_an_effect_that_another_feature_mimics_is_unknown():
    ratings = simulate_ratings(np.random.default_rng(0), people=5, each=30, pool=30)
    X = np.column_stack([ratings.X[:, :2], 2 * ratings.X[:, 1], np.ones(150)])
    model = RaterModel(X, ratings.y, raters=ratings.rater, cases=ratings.case)
    assert [model.can_estimate(change) for change in np.eye(4)] == [True, False, False, False]
    assert model.effect(np.array([0, 1, 2, 0])).estimate == pytest.approx(-0.2, abs=0.2)


def test_intervals_cover_the_truth_when_people_and_cases_are_both_redrawn():
    random, effects, shares = np.random.default_rng(0), [], []
    for _ in range(80):
        ratings = simulate_ratings(random, people=20, each=30, pool=40)
        model = fit(ratings)
        for change, truth in zip(np.eye(7), ratings.slopes, strict=True):
            effects.append(model.effect(change).low < truth < model.effect(change).high)
        matrix = np.outer(model.coefficients, model.coefficients) + model.disagreement
        distances = Distances(model, matrix, 400, random)
        parts = [distances.of_change(step) for step in np.diag(ratings.cases.std(axis=0))]
        for found, truth in zip(share_intervals(parts), ratings.true_shares, strict=True):
            assert 0 <= found.low <= found.estimate <= found.high <= 1
            shares.append(found.low <= truth <= found.high)
    assert 0.92 < np.mean(effects) < 0.985
    assert 0.92 < np.mean(shares) < 0.995
