"""A search that has gone wrong says so, and one that has not stays quiet."""

import numpy as np
import pytest
from celery.exceptions import SoftTimeLimitExceeded
from sklearn.metrics import f1_score, mean_squared_error

from moew import MOEWClassifier, MOEWRegressor, random_splits
from moew.objectives import Accuracy

pytestmark = pytest.mark.filterwarnings("error")


def data(threshold=0.4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 3))
    return X, (X[:, 0] + rng.normal(size=1000) > threshold).astype(int)


def naive_accuracy(y, output):
    return ((output > 0.5) == y).mean()


def worst_class_accuracy(y, output):
    return min((output[y == 1] > 0.5).mean(), (output[y == 0] <= 0.5).mean())


def constant(y, output):
    return y.mean()


@pytest.mark.parametrize(
    ("objective", "subject"), [(constant, "objective"), (Accuracy() + constant, "term constant")]
)
def test_an_objective_or_a_term_that_never_varies_is_named(objective, subject):
    with pytest.warns(UserWarning, match=f"{subject} never varied"):
        MOEWClassifier(objective, random_state=0).fit(*data())


def test_a_search_handed_on_after_every_batch_warns_too():
    train, validation, _ = next(random_splits(*data()))
    estimator = MOEWClassifier(constant, n_batches=4, random_state=0)
    run = estimator.start(train, validation)
    for _ in range(3):
        run.step()
        run = estimator.start(train, validation, state=run.state())
    with pytest.warns(UserWarning, match="never varied"):
        run.step()


def test_an_error_that_is_maximised_by_mistake_is_noticed():
    X, _ = data()
    y = X[:, 0] + data(seed=1)[0][:, 0]
    with pytest.warns(UserWarning, match="Larger must be better"):
        MOEWRegressor(mean_squared_error, random_state=0).fit(X, y)


@pytest.mark.parametrize("threshold", [0.4, 1.8])
@pytest.mark.parametrize(
    "objective", [naive_accuracy, worst_class_accuracy, lambda y, output: f1_score(y, output > 0.5)]
)
def test_sound_objectives_give_no_warning_even_where_they_cost_accuracy(objective, threshold):
    for seed in range(3):
        model = MOEWClassifier(objective, random_state=seed).fit(*data(threshold, seed))
        assert model.best_score_ >= model.history_[0]["score"]


@pytest.mark.parametrize(
    ("estimator", "classes"), [(MOEWClassifier, 2), (MOEWClassifier, 3), (MOEWRegressor, 50)]
)
def test_a_perfect_score_warns_of_a_leak(estimator, classes):
    X, _ = data()
    y = np.arange(1000) % classes
    with pytest.warns(UserWarning, match="outcome has leaked"):
        estimator(n_batches=1, random_state=0).fit(np.column_stack([X, y]), y)


@pytest.mark.parametrize("limit", [SoftTimeLimitExceeded, TimeoutError, MemoryError])
def test_a_limit_ends_the_search_at_once(limit):
    calls = []

    def objective(y, output):
        calls.append(None)
        if len(calls) == 2:
            raise limit
        return naive_accuracy(y, output)

    with pytest.raises(limit):
        MOEWClassifier(objective).fit(*data())
    assert len(calls) == 2
