"""The learners from pairs and triplets."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.pipeline import make_pipeline

from analysis.metric_learning import (
    FeatureEncoder,
    Metric,
    NothingToLearn,
    PairEmbedding,
    PairMetric,
    TripletEmbedding,
    TripletMetric,
)
from analysis.metric_learning.answers import VoteCounts
from analysis.metric_learning.comparison_model import ComparisonModel
from analysis.metric_learning.comparisons import hits, pair_distances, triplet_margins
from tests.support.simulated_comparisons import (
    TrueOrder,
    answered_pairs,
    answered_triplets,
    random_questions,
)

pytestmark = pytest.mark.filterwarnings("error")

PLANTED = np.array([[3, 0], [1, 2], [0, 0], [0, 0]])
KINDS = [TripletMetric, PairMetric, TripletEmbedding, PairEmbedding]
X = np.random.default_rng(0).normal(size=(30, 4))
POINTS = X @ PLANTED


@pytest.fixture
def random():
    return np.random.default_rng(1)


def study(kind, random, n):
    """The arguments of its ``fit``."""
    if kind in (TripletMetric, TripletEmbedding):
        answers = [answered_triplets(random, POINTS, n)]
    else:
        answers = list(answered_pairs(random, POINTS, n)[:2])
    return ([X] if hasattr(kind, "transform") else []), answers


@pytest.mark.parametrize("with_people", [False, True])
@pytest.mark.parametrize("features", [X, None], ids=["features", "none"])
@pytest.mark.parametrize("width", [2, 3])
def test_the_gradient_is_that_of_the_objective(random, width, features, with_people):
    answers = VoteCounts.of(
        random_questions(random, 30, 60, width),
        30,
        random.random(60) if width == 2 else None,
        np.arange(60) % 3 if with_people else None,
    )
    model = ComparisonModel(answers, features, 0.7)
    like = model.start(np.zeros((30 if features is None else 4, 2)))
    at = random.normal(size=like.flat().size)
    numerical = approx_fprime(at, lambda values: model.objective(like.holding(values))[0], 1e-7)
    np.testing.assert_allclose(model.objective(like.holding(at))[1].flat(), numerical, atol=1e-3)


def test_merging_repeats_leaves_the_loss_of_every_answer(random):
    triplets = random.integers(4, size=(200, 3))
    model = ComparisonModel(VoteCounts.of(triplets, 30), None, 0)
    assert len(model.answers.yes) < 50
    expected = np.logaddexp(0, -triplet_margins(POINTS, triplets)).sum()
    assert model.objective(model.start(POINTS))[0] == pytest.approx(expected)


@pytest.mark.parametrize("kind", [TripletMetric, PairMetric])
def test_a_planted_metric_is_recovered_in_its_own_units_and_reaches_unseen_cases(random, kind):
    _, answers = study(kind, random, 3000)
    fitted = kind().fit(X, *answers)
    np.testing.assert_allclose(fitted.get_mahalanobis_matrix(), PLANTED @ PLANTED.T, atol=2)
    unseen = random.normal(size=(100, 4))
    truth = TrueOrder.of(random, unseen @ PLANTED)
    assert truth.error(fitted.transform(unseen)) < 0.04 < 0.2 < truth.error(unseen)


@pytest.mark.parametrize("kind", [TripletEmbedding, PairEmbedding])
@pytest.mark.parametrize("n_components", [2, 10])
def test_an_embedding_recovers_planted_distances(random, kind, n_components):
    _, answers = study(kind, random, 3000)
    points = kind(n_components, random_state=0).fit(*answers).embedding_
    assert points.shape == (30, n_components)
    assert np.corrcoef(pdist(points[:, :2]), pdist(POINTS))[0, 1] > 0.95


def test_graded_likeness_teaches_more_than_yes_or_no(random):
    pairs, alike, likeness = answered_pairs(random, POINTS, 150)
    truth = TrueOrder.of(random, POINTS)
    graded, plain = (PairMetric().fit(X, pairs, answers) for answers in (likeness, alike))
    assert truth.error(graded.transform(X)) < truth.error(plain.transform(X)) / 2
    np.testing.assert_allclose(graded.predict_proba(X, pairs)[:, 1], likeness, atol=0.08)


def test_answers_that_teach_nothing_leave_nearly_the_euclidean_metric(random):
    wide = random.normal(size=(80, 25))
    fitted = TripletMetric(random_state=0).fit(wide, answered_triplets(random, wide, 300))
    trusting = clone(fitted).set_params(penalty=1).fit(wide, answered_triplets(random, wide, 300))
    truth = TrueOrder.of(random, wide)
    assert truth.error(fitted.transform(wide)) < 0.1 < truth.error(trusting.transform(wide))


@pytest.mark.parametrize("kind", KINDS)
def test_the_order_of_the_answers_makes_no_difference(random, kind):
    cases, answers = study(kind, random, 100)
    who, order = random.choice(["a", "b", "c"], 100), random.permutation(100)
    first = kind(penalty=1, random_state=0).fit(*cases, *answers, participants=who)
    second = clone(first).fit(*cases, *(part[order] for part in answers), participants=who[order])
    second = pickle.loads(pickle.dumps(second))
    np.testing.assert_array_equal(
        *(fit.predict_proba(*cases, answers[0]) for fit in (first, second))
    )
    np.testing.assert_array_equal(first.reliability_, second.reliability_)


@pytest.mark.parametrize("kind", [TripletMetric, PairMetric])
def test_units_a_constant_column_and_the_order_of_the_cases_make_no_difference(random, kind):
    _, (questions, *alike) = study(kind, random, 200)
    expected = pdist(kind(penalty=1).fit(X, questions, *alike).transform(X))
    other = np.column_stack([X * [1e6, -1e-4, 1, 30] + 2000, np.full(30, 0.1)])
    order = random.permutation(30)
    fitted = kind(penalty=1).fit(other[order], np.argsort(order)[questions], *alike)
    np.testing.assert_allclose(pdist(fitted.transform(other)), expected, rtol=0.02)


@pytest.mark.parametrize("kind", [TripletMetric, TripletEmbedding])
def test_careless_participants_are_found_and_count_for_less(random, kind):
    cases, (triplets,) = study(kind, random, 1500)
    who = np.arange(1500) % 10
    triplets[who < 3] = random_questions(random, 30, 450)
    triplets[who == 3] = triplets[who == 3][:, [0, 2, 1]]
    aware = kind(random_state=0).fit(*cases, triplets, participants=who)
    assert aware.reliability_[:4].max() < 0.5 < 0.8 < aware.reliability_[4:].min()
    blind, truth = kind(random_state=0).fit(*cases, triplets), TrueOrder.of(random, POINTS).triplets
    assert 1 - aware.score(*cases, truth) < 0.8 * (1 - blind.score(*cases, truth))
    assert blind.reliability_.shape == (0,)


def test_a_lenient_participant_is_reliable_and_one_who_always_says_yes_is_not(random):
    given = [answered_pairs(random, POINTS, 200, leniency)[:2] for leniency in (-2, 0, 2, 99)]
    pairs, alike = map(np.concatenate, zip(*given, strict=True))
    who = np.repeat(["strict", "middling", "lenient", "always"], 200)
    fitted = PairMetric().fit(X, pairs, alike, who)
    assert fitted.participants_.tolist() == ["always", "lenient", "middling", "strict"]
    assert fitted.reliability_[0] < 0.3 < 0.85 < fitted.reliability_[1:].min()
    np.testing.assert_allclose(np.diff(fitted.leniency_[1:]), -2, atol=0.8)


def test_predictions_and_scores_follow_the_distances(random):
    triplets, (pairs, alike, _) = (
        answered_triplets(random, POINTS, 99),
        answered_pairs(random, X, 99),
    )
    fitted = TripletMetric(penalty=1).fit(X, triplets)
    nearer = triplet_margins(fitted.transform(X), triplets) > 0
    np.testing.assert_array_equal(fitted.predict_proba(X, triplets).argmax(axis=1), nearer)
    assert fitted.score(X, triplets) == fitted.predict(X, triplets).mean() == nearer.mean()
    assert fitted.score(X, [[0, 1, 1]]) == 0.5

    fitted = PairMetric(penalty=1).fit(X, pairs, alike)
    near = pair_distances(fitted.transform(X), pairs) < fitted.threshold_
    np.testing.assert_array_equal(fitted.predict(X, pairs), near)
    assert fitted.score(X, pairs, alike) == (near == alike).mean()
    np.testing.assert_array_equal(hits(np.ones(3), [0.75, 0.5, 0.25]), [1, np.nan, 0])


def test_it_becomes_a_metric_file_that_reads_raw_cases(random):
    cases = pd.DataFrame({"age": random.integers(18, 70, 30), "town": ["Ayr", "Ely", "Rye"] * 10})
    encoder = FeatureEncoder(
        [{"column": "age", "kind": "numeric"}, {"column": "town", "kind": "categorical"}]
    )
    triplets = answered_triplets(random, cases[["age"]].to_numpy() / 4, 300)
    pipeline = make_pipeline(encoder, TripletMetric(penalty=1)).fit(cases, triplets)
    metric = Metric.from_json(Metric.from_fitted(*pipeline).to_json())
    np.testing.assert_allclose(metric.transform(cases), pipeline.transform(cases))
    assert metric.importance(cases)["age"] > 0.75


def test_a_case_that_nobody_was_asked_about_lies_at_the_centre():
    points = TripletEmbedding(2).fit([[0, 1, 3]] * 9, n_cases=5).embedding_
    assert points.any(axis=1)[[2, 3, 4]].tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("kind", "arguments", "reason"),
    [
        (TripletMetric, (X, []), "no answers"),
        (TripletMetric, (np.ones((3, 2)), [[0, 1, 2]]), "identical"),
        (PairMetric, (X, [], [], []), "no answers"),
        (PairMetric, (X, [[0, 1], [2, 3]], [True, True]), "equally alike"),
        (TripletEmbedding, ([],), "no answers"),
    ],
)
def test_says_why_when_there_is_nothing_to_learn(kind, arguments, reason):
    with pytest.warns(NothingToLearn, match=reason):
        fitted = kind().fit(*arguments)
    assert reason in fitted.fallback_reason_
    if arguments[0] is X:
        ratios = pdist(fitted.transform(X)) / pdist(X / X.std(axis=0))
        np.testing.assert_allclose(ratios, ratios[0])


@pytest.mark.parametrize(
    ("learner", "arguments", "message"),
    [
        (TripletMetric(), (X, [0, 1, 2]), r"shape \(n_answers, 3\)"),
        (TripletMetric(), (X, [[0, 1, 30]]), "from 0 to 29, but hold 30"),
        (TripletMetric(), (X, [[0, 1, -1]]), "but hold -1"),
        (TripletMetric(), (X, [[0, 1, 2.5]]), "whole numbers"),
        (TripletMetric(), (X, [[0, 1, np.nan]]), "whole numbers"),
        (TripletMetric(), (X, [["a", "b", "c"]]), "whole numbers"),
        (TripletMetric(), (X * np.nan, [[0, 1, 2]]), "NaN"),
        (TripletMetric(), (X, [[0, 1, 2]], ["a", "b"]), "one label for every answer"),
        (TripletMetric(), (X, [[0, 1, 2]], [None]), "one label for every answer"),
        (TripletMetric(penalty=0), (X, [[0, 1, 2]]), "penalty"),
        (PairMetric(), (X, [[0, 1]], [1, 0]), "one answer for each of the 1 pairs"),
        (PairMetric(), (X, [[0, 1]], [5]), "from 0 to 1, but holds '5'"),
        (PairMetric(), (X, [[0, 1]], ["yes"]), "holds 'yes'"),
        (TripletEmbedding(0), ([[0, 1, 2]],), "n_components"),
        (TripletEmbedding(), ([[0, 1, 20240001]],), "but hold 20240001"),
    ],
)
def test_bad_input_is_named(learner, arguments, message):
    with pytest.raises(ValueError, match=message):
        learner.fit(*arguments)


@pytest.mark.parametrize("kind", KINDS)
def test_says_when_it_is_not_fitted_or_ran_out_of_steps(random, kind):
    cases, answers = study(kind, random, 50)
    with pytest.raises(NotFittedError):
        kind().score(*cases, *answers)
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        assert kind(penalty=1, max_iter=1).fit(*cases, *answers).n_iter_ == 1


def test_fit_transform_and_a_pipeline_take_what_fit_does(random):
    _, (pairs, alike) = study(PairMetric, random, 60)
    points = PairMetric(penalty=1).fit(X, pairs, alike).transform(X)
    np.testing.assert_allclose(PairMetric(penalty=1).fit_transform(X, pairs, alike), points)
    piped = make_pipeline(PairMetric(penalty=1)).fit_transform(X, pairs, pairmetric__alike=alike)
    np.testing.assert_allclose(piped, points)

    triplets = answered_triplets(random, POINTS, 60)
    assert make_pipeline(TripletEmbedding(2)).fit(triplets)[-1].embedding_.shape == (30, 2)
    with pytest.raises(TypeError, match="use TripletMetric"):
        TripletEmbedding().fit(X, triplets)
