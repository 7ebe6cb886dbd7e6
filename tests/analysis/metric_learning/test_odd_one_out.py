"""The learners from odd ones out."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import pdist
from scipy.special import softmax

from analysis.metric_learning import OddOneEmbedding, OddOneMetric, TripletMetric
from analysis.metric_learning.answers import VoteCounts
from analysis.metric_learning.comparison_measures import odd_one_ceiling
from analysis.metric_learning.comparison_model import ComparisonModel
from analysis.metric_learning.odd_one_out import odd_hits, oddness
from tests.support.simulated_comparisons import answered_odd_ones, as_two_triplets

pytestmark = pytest.mark.filterwarnings("error")

X = np.random.default_rng(0).normal(size=(40, 4))
POINTS = X @ np.array([[1.5, 0], [0.5, 1], [0, 0], [0, 0]])


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.mark.parametrize("with_people", [False, True])
@pytest.mark.parametrize("features", [X, None], ids=["features", "none"])
def test_the_gradient_is_that_of_the_objective(random, features, with_people):
    people = random.integers(3, size=60) if with_people else None
    answers = VoteCounts.of_odd_ones(answered_odd_ones(random, POINTS, 60), len(X), people)
    model = ComparisonModel(answers, features, penalty=0.5)
    at = model.start(random.normal(size=(len(X) if features is None else 4, 2)))

    numeric = approx_fprime(at.flat(), lambda values: model.objective(at.holding(values))[0], 1e-7)
    assert model.objective(at)[1].flat() == pytest.approx(numeric, abs=1e-3)


def test_the_loss_is_that_of_one_choice_among_three(random):
    trios = answered_odd_ones(random, POINTS, 200)
    model = ComparisonModel(VoteCounts.of_odd_ones(trios, len(X)), None, penalty=0)

    expected = -np.log(softmax(oddness(POINTS, trios), axis=1)[:, 0]).sum()
    assert model.objective(model.start(POINTS))[0] == pytest.approx(expected)


def test_it_recovers_planted_distances_as_well_as_two_triplets_do(random):
    trios, truth = answered_odd_ones(random, POINTS, 3_000), pdist(POINTS)
    own = pdist(OddOneMetric().fit(X, trios).transform(X))
    rival = pdist(TripletMetric().fit(X, as_two_triplets(trios)).transform(X))

    assert np.corrcoef(own, truth)[0, 1] > 0.99
    assert own.mean() == pytest.approx(truth.mean(), rel=0.08)
    assert np.abs(own - truth).mean() < 1.1 * np.abs(rival - truth).mean()


def test_an_embedding_needs_no_features(random):
    fitted = OddOneEmbedding(2, random_state=0).fit(answered_odd_ones(random, POINTS, 3_000))

    assert np.corrcoef(pdist(fitted.embedding_), pdist(POINTS))[0, 1] > 0.9


def test_a_guesser_is_found_unreliable(random):
    trios = np.vstack([answered_odd_ones(random, scale * POINTS, 300) for scale in (2, 2, 2, 0)])
    *careful, guesser = OddOneMetric().fit(X, trios, np.arange(4).repeat(300)).reliability_

    assert guesser < 0.3 < 0.8 < min(careful)


def test_cases_in_one_place_score_a_third():
    assert odd_hits(np.zeros((3, 2)), [[0, 1, 2]]) == pytest.approx([1 / 3])


@pytest.mark.parametrize("shape", [0.3, 3])
def test_the_ceiling_is_what_the_likeliest_answer_scores(random, shape):
    chances = random.dirichlet([shape] * 3, size=3_000)
    places = (np.log(chances)[:, None] + random.gumbel(size=(3_000, 3, 3))).argmax(axis=2)
    found = odd_one_ceiling(np.arange(3_000).repeat(3), places.ravel())

    assert found.best.estimate == pytest.approx(chances.max(axis=1).mean(), abs=0.025)
