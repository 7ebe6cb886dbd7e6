import numpy as np
import pytest

from analysis.metric_learning.held_out import held_out_accuracy
from tests.support.simulated_comparisons import (
    answered_triplets,
    ordered,
    random_questions,
    sharpened,
)


def measure(X, triplets, n_cases=60, is_random=None, participants=None):
    everyone = np.arange(len(triplets))
    return held_out_accuracy(
        X,
        triplets,
        everyone % 20 if participants is None else participants,
        everyone >= 0 if is_random is None else is_random,
        n_cases,
    )


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def X(random):
    return random.normal(size=(60, 4))


@pytest.fixture
def points(random, X):
    """Two features matter, and raters are right four times in five."""
    return X[:, :2] * sharpened(random, X[:, :2])


def test_it_reaches_the_planted_accuracy_and_then_says_so(random, X, points):
    triplets = answered_triplets(random, points, 2000)
    found = measure(X, triplets)
    assert found.euclidean.high < found.learned.low < 0.8 < found.learned.high
    assert found.has_stopped_rising
    assert not measure(X, triplets[:200]).has_stopped_rising
    assert measure(X, triplets[:29]) is None


def test_an_embedding_that_is_still_learning_has_not_stopped(random, points):
    found = measure(None, answered_triplets(random, points, 800))
    assert found.gain.low > 0
    assert (found.euclidean, found.has_stopped_rising) == (None, False)


def test_chosen_triplets_are_never_tested(random, X, points):
    """The random ones here contradict the rest, so testing on any other would score well."""
    wrong = answered_triplets(random, points, 100)[:, [0, 2, 1]]
    triplets = np.vstack([answered_triplets(random, points, 500), wrong])
    found = measure(X, triplets, is_random=np.arange(600) >= 500)
    assert (found.n_answers, found.n_tested) == (600, 100)
    assert found.learned.high < 0.4


@pytest.mark.slow
def test_remembering_a_question_earns_nothing(random):
    tossed = ordered(random, random_questions(random, 60, 150), 0.5)
    found = measure(None, np.tile(tossed, (3, 1)), is_random=np.arange(450) < 150)
    assert found.learned.low < 0.5 < found.learned.high


def test_guessing_is_flat_but_is_not_called_finished(random, X):
    found = measure(X[:, :1], ordered(random, random_questions(random, 60, 600), 0.5))
    assert found.gain.high < 0.02
    assert not found.has_stopped_rising


def test_the_interval_widens_when_participants_differ(random, X, points):
    guesses = ordered(random, random_questions(random, 60, 300), 0.5)
    triplets = np.vstack([answered_triplets(random, 9 * points, 700), guesses])
    mixed = measure(X, triplets).learned
    apart = measure(X, triplets, participants=np.arange(1000) // 100).learned
    assert apart.high - apart.low > 3 * (mixed.high - mixed.low)
