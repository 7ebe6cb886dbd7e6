import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils.estimator_checks import check_estimator

from analysis.fairness import ConsistentLogisticRegression, NeighbourSmoother, consistency
from analysis.fairness.comparing import interval_over_splits, most_consistent, rates
from analysis.fairness.error_rates import calibration, platt_scaling
from analysis.fairness.neighbours import like_cases
from analysis.fairness.stored_models import BoostedTrees, SmoothedScore
from analysis.metric_learning.features import Feature
from analysis.statistics.discrimination import auc_interval
from analysis.trained import TrainedModel


@pytest.fixture
def data():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 3))
    return X, random.random(400) < expit(X @ [1, 1, 0])


@pytest.mark.parametrize("estimator", [ConsistentLogisticRegression(), NeighbourSmoother()])
def test_scikit_learns_conventions(estimator):
    assert check_estimator(estimator, on_skip=None)


def test_the_penalised_model_minimises_its_stated_objective(data):
    X, y = data
    near = like_cases(X[:, :1])
    weights = np.column_stack([near.sum(one) for one in np.eye(400)])

    def objective(theta):
        log_odds = X @ theta[:3] + theta[3]
        loss = np.mean(np.logaddexp(0, log_odds) - y * log_odds) + theta[:3] @ theta[:3] / 800
        return loss + 0.3 * np.sum(weights * (log_odds[:, None] - log_odds) ** 2) / 400

    model = ConsistentLogisticRegression(0.3).fit(X, y, points=X[:, :1])
    slopes = approx_fprime(np.append(model.coef_, model.intercept_), objective)
    assert slopes == pytest.approx(0, abs=1e-5)


def test_the_penalty_runs_from_plain_logistic_to_following_the_metric(data):
    X, y = data
    plain, held = (ConsistentLogisticRegression(n).fit(X, y, X[:, 0]) for n in (0, 10))
    assert plain.coef_ == pytest.approx(LogisticRegression(tol=1e-8).fit(X, y).coef_, abs=1e-4)
    before, after = (consistency(model.decision_function(X), X[:, 0]) for model in (plain, held))
    assert before < 0.85 < 0.96 < after
    with pytest.warns(ConvergenceWarning):
        ConsistentLogisticRegression(max_iter=1).fit(X, y)


def test_smoothing_is_a_mean_over_neighbours_that_ignores_their_order(data):
    X, y = data
    expected = KNeighborsRegressor(50).fit(X[:300], y[:300]).predict(X[300:])
    assert NeighbourSmoother(radius=0).fit(X[:300], y[:300]).predict(X[300:]) == pytest.approx(
        expected
    )
    tied = X.round()
    forwards, backwards = (NeighbourSmoother().fit(tied[::n], y[::n]).predict(X) for n in (1, -1))
    assert forwards == pytest.approx(backwards)


def stored_trees(X, y):
    fitted = HistGradientBoostingClassifier(max_iter=10).fit(X, y)
    features = tuple(Feature(column=name, value="number") for name in "abc")
    stored = TrainedModel("y", ["0", "1"], features, BoostedTrees.from_fitted(fitted), [])
    return fitted, stored.to_json()


def test_stored_trees_give_scikit_learns_probabilities(data):
    fitted, text = stored_trees(*data)
    new = np.random.default_rng(1).normal(size=(200, 3))
    found = TrainedModel.from_json(text).output(pd.DataFrame(new, columns=list("abc")))
    assert found == pytest.approx(fitted.predict_proba(new)[:, 1])


def test_a_smoothed_model_stored_without_a_radius_keeps_its_outputs(data):
    X, y = data
    stored = {"components": np.eye(3), "neighbours": 5, "points": X[:300], "scores": y[:300] * 1.0}
    expected = KNeighborsRegressor(5).fit(X[:300], y[:300]).predict(X[300:])
    assert SmoothedScore(**stored).score(X[300:]) == pytest.approx(expected)


def test_a_spoilt_model_file_is_refused(data):
    content = json.loads(stored_trees(*data)[1])
    for text in ("[]", "{}", json.dumps(content | {"format_version": 99})):
        with pytest.raises(ValueError, match="not a trained model"):
            TrainedModel.from_json(text)
    content["model"]["trees"][0]["right"][0] = 0
    with pytest.raises(ValueError, match="must come after"):
        TrainedModel.from_json(json.dumps(content))


def test_recalibration_undoes_a_shift_and_never_reverses_a_model():
    random = np.random.default_rng(0)
    log_odds = random.normal(size=20_000)
    positive = random.random(20_000) < expit(log_odds)
    assert platt_scaling(2 * log_odds + 1, positive) == pytest.approx((0.5, -0.5), abs=0.03)
    assert platt_scaling(-log_odds, positive)[0] > 0
    assert platt_scaling(np.array([-1.0, 1]), np.array([False, True]))[0] < 1


def test_error_rates_and_calibration_by_hand():
    scores, positive = np.array([1, 1, 1, 2, 2, 2]), np.array([0, 0, 1, 0, 1, 1], dtype=bool)
    assert list(rates(scores * 0.4, positive).values()) == pytest.approx([1 / 2, 1 / 3, 1 / 3, 0.1])
    assert np.isnan(rates(scores, positive, 1)["overestimate"])
    bands = calibration(scores, positive, members=np.arange(6) != 0)
    found = [(band.mean_score, band.cases, band.outcome_rate.estimate) for band in bands]
    assert found == [(1, 2, 0.5), (2, 3, pytest.approx(2 / 3))]


def test_the_headline_is_the_most_consistent_that_keeps_its_auc():
    table = pd.DataFrame(
        {"consistency": [0.90, 0.95, 0.95, 0.99, np.nan], "auc": [0.72, 0.716, 0.73, 0.714, 0.8]},
        index=["plain", "simple", "elaborate", "costly", "constant"],
    )
    assert most_consistent(table, "plain", 0.005) == "simple"


@pytest.mark.parametrize(("measure", "variance"), [("auc", 0.5), ("consistency", 1)])
def test_more_splits_of_the_same_cases_do_not_give_certainty(measure, variance):
    estimate, _, high = interval_over_splits(np.random.default_rng(0).normal(size=10_000), measure)
    assert high - estimate == pytest.approx(1.96 * np.sqrt(variance), rel=0.02)


@given(st.integers(0, 10_000))
def test_auc_is_scikit_learns_even_with_ties(seed):
    scores, positive = np.random.default_rng(seed).integers(5, size=40), np.arange(40) % 3 == 0
    found = auc_interval(scores, positive)
    assert found.estimate == pytest.approx(roc_auc_score(positive, scores))
    assert found.low < found.estimate < found.high
