"""What must hold for every learner."""

import doctest
import subprocess
import sys

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from analysis import metric_learning
from analysis.learners import DEFAULT_LEARNERS, LEARNERS
from analysis.metric_learning import (
    LMNN,
    LSML,
    MMC,
    NothingToLearn,
    OrdinalMetric,
    PrecisionMetric,
    RaterMetric,
    triplet_loss,
)

LEARNING = [key for key in LEARNERS if key not in ("euclidean", "precision")]
ESTIMATORS = [
    name
    for name in metric_learning.__all__
    if hasattr(getattr(metric_learning, name), "fit") and name != "MetricLearner"
]


@pytest.fixture(autouse=True)
def _few_pairs_for_itml(monkeypatch):
    monkeypatch.setattr("analysis.metric_learning.adapter.ITML_PAIRS", 15)


def rated_cases(n=60, seed=0):
    """Four features, of which only the first decides the rating."""
    X = np.random.default_rng(seed).normal(size=(n, 4))
    return X, np.digitize(X[:, 0], [-0.8, 0, 0.8]) + 1.0


def build(key):
    return LEARNERS[key].build(random_state=0)


@pytest.mark.filterwarnings("ignore::analysis.metric_learning.NothingToLearn")
@pytest.mark.parametrize(
    "estimator",
    [
        LMNN(),
        LSML(n_triplets=50),
        MMC(n_pairs=50),
        MMC(diagonal=True, n_pairs=50),
        OrdinalMetric(n_triplets=50),
        PrecisionMetric(),
        RaterMetric(),
    ],
)
def test_scikit_learn_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("key", LEARNING)
def test_finds_the_feature_behind_the_ratings(key):
    X, ratings = rated_cases()
    X_test, ratings_test = rated_cases(seed=1)
    metric = build(key).fit(X, ratings)
    assert metric.get_mahalanobis_matrix().diagonal().argmax() == 0
    learned = triplet_loss(metric.transform(X_test), ratings_test)
    assert learned < triplet_loss(X_test, ratings_test) - 0.05


@pytest.mark.parametrize("key", LEARNERS)
def test_the_same_seed_gives_the_same_metric(key):
    first, second = (build(key).fit(*rated_cases(30)).components_ for _ in range(2))
    np.testing.assert_array_equal(first, second)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("key", LEARNERS)
def test_learns_despite_constant_and_redundant_columns_twins_and_a_rating_used_once(key):
    X, ratings = rated_cases(30)
    X = np.column_stack([X, np.full(30, 0.1), 1 - X[:, 1]])
    X[1::5] = X[::5]
    ratings[7] = 0
    metric = build(key).fit(X, ratings)
    assert metric.fallback_reason_ is None
    assert metric.components_.shape == (6, 6)
    assert np.isfinite(metric.components_).all()
    assert metric.components_.any()


@pytest.mark.parametrize("key", LEARNING)
@pytest.mark.parametrize(
    ("X", "ratings", "reason"),
    [
        (rated_cases(10)[0], np.full(10, 3), "same rating"),
        (np.ones((10, 4)), np.arange(10) % 3, "identical"),
    ],
)
def test_says_why_when_there_is_nothing_to_learn(key, X, ratings, reason):
    with pytest.warns(NothingToLearn, match=reason):
        metric = build(key).fit(X, ratings)
    assert reason in metric.fallback_reason_
    np.testing.assert_array_equal(metric.components_, np.eye(4))


@pytest.mark.parametrize(
    ("learner", "ratings", "reason"),
    [
        (LMNN(), [1, 2, 3, 4], "share a rating"),
        (MMC(), [1, 2, 3, 4], "share a rating"),
        (LSML(sigma=2), [1, 2, 2, 3], "no triplet at sigma 2"),
        (OrdinalMetric(sigma=2), [1, 2, 2, 3], "no triplet at sigma 2"),
    ],
)
def test_says_why_when_ratings_give_no_constraint(learner, ratings, reason):
    with pytest.warns(NothingToLearn, match=reason):
        learner.fit(np.eye(4), ratings)


@pytest.mark.parametrize("key", ["mmc", "mmc_diagonal", "lsml", "ordinal"])
def test_learns_from_features_in_very_different_units(key):
    units = np.array([10, 1e5, 1, 300])
    X, ratings = rated_cases()
    X_test, ratings_test = rated_cases(seed=1)
    assert build(key).fit(X * units, ratings).score(X_test * units, ratings_test) > 0.8


@pytest.mark.parametrize(
    ("learner", "name"),
    [
        (LMNN(n_neighbors=0), "n_neighbors"),
        (LMNN(pull=1.5), "pull"),
        (MMC(n_pairs=0), "n_pairs"),
        (LSML(alpha=0), "alpha"),
        (LSML(sigma=-1), "sigma"),
        (OrdinalMetric(rule="both"), "rule"),
        (OrdinalMetric(prior=np.eye(2)), "prior"),
    ],
)
def test_a_bad_parameter_is_named(learner, name):
    with pytest.raises(ValueError, match=name):
        learner.fit(*rated_cases(10))


@pytest.mark.parametrize("key", ["lmnn", "mmc", "lsml", "ordinal", "itml", "nca", "rater_model"])
def test_running_out_of_steps_is_said(key):
    X, ratings = rated_cases(30)
    X, ratings = np.tile(X, (2, 1)), np.concatenate([ratings, ratings.clip(2, 3)])
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        hurried = build(key).set_params(max_iter=1).fit(X, ratings)
    assert hurried.n_iter_ == 1 < build(key).set_params(max_iter=50).fit(X, ratings).n_iter_


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_estimator_has_an_example_that_runs(name):
    (example,) = doctest.DocTestFinder(recurse=False).find(getattr(metric_learning, name))
    found = doctest.DocTestRunner().run(example)
    assert (found.failed, found.attempted > 0) == (0, True)


def test_labels_are_refused_as_ratings():
    with pytest.raises(ValueError, match="must be numbers"):
        OrdinalMetric().fit(np.eye(3), ["Likely", "Unlikely", "Likely"])


def test_grid_search_over_a_pipeline_prefers_the_weaker_prior():
    pipeline = make_pipeline(StandardScaler(), LSML(random_state=0))
    search = GridSearchCV(pipeline, {"lsml__alpha": [100, 0.01]}, cv=2).fit(*rated_cases())
    assert search.best_params_ == {"lsml__alpha": 0.01}


def test_settings_reach_only_the_learners_that_have_them():
    built = {key: LEARNERS[key].build(alpha=0.5, sigma=1) for key in DEFAULT_LEARNERS}
    assert (built["lsml"].alpha, built["lsml"].sigma, built["ordinal"].sigma) == (0.5, 1, 1)
    assert built["mmc_diagonal"].diagonal


def test_learners_can_be_listed_without_scikit_learn():
    code = "import sys, analysis.learners; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
