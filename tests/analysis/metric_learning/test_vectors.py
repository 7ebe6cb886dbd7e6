"""Texts and pictures as features."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge

from analysis.embedding import Pretrained, Tfidf
from analysis.embedding.pretrained import load_network
from analysis.metric_learning import (
    EuclideanMetric,
    FeatureEncoder,
    Metric,
    RaterMetric,
    TripletMetric,
    load_metric,
)
from analysis.metric_learning.direction import rated_direction
from analysis.metric_learning.reduction import pretrained_points
from analysis.metric_learning.words import word_correlations
from tests.support.simulated_comparisons import answered_triplets
from tests.support.texts import reviews


def given(vectors):
    """Cases that bring these vectors, and their embedding."""
    size = {"dimensions": vectors.shape[1]}
    embedding = Pretrained(kind="given", column="cv", model="mine", revision="1", **size)
    return pd.DataFrame({"cv": "text", embedding.key: list(vectors)}), embedding


def encoder_of(*embeddings, **options):
    spec = {"column": embeddings[0].column, "kind": "embedded", "embeddings": embeddings}
    return FeatureEncoder([spec | options])


def spread_out(count, dimensions=20, seed=0):
    return np.random.default_rng(seed).normal(size=(count, dimensions)) / np.arange(
        1, dimensions + 1
    )


@pytest.mark.parametrize("most_spanning", [2_000, 40])
def test_components_are_those_of_the_training_cases_and_count_as_one_column(
    most_spanning, monkeypatch
):
    monkeypatch.setattr("analysis.metric_learning.reduction.MOST_SPANNING", most_spanning)
    cases, embedding = given(vectors := 50 + spread_out(100))
    encoder = encoder_of(embedding, components=5).fit(cases[:80])

    X, spanning = encoder.transform(cases), vectors[: 80 : max(80 // most_spanning, 1)]
    expected = pdist(PCA(5).fit(spanning).transform(vectors))
    assert pdist(X) / pdist(X).mean() == pytest.approx(expected / expected.mean(), abs=1e-3)
    assert X[:80].var(axis=0).sum() == pytest.approx(1)
    assert X[:80].mean(axis=0) == pytest.approx(0, abs=1e-9)


def test_embeddings_side_by_side_count_equally_whatever_their_units():
    cases, first = given(spread_out(50, 3))
    second = first.model_copy(update={"model": "other"})
    cases[second.key] = list(1e4 * spread_out(50, 3, seed=1))
    X = encoder_of(first, second).fit_transform(cases)
    parts = [
        one.vectors(cases) / np.sqrt(2 * one.vectors(cases).var(0).sum()) for one in (first, second)
    ]
    assert pdist(X) == pytest.approx(pdist(np.hstack(parts)), abs=1e-4)


@pytest.mark.parametrize("texts", [[None, " ", None], ["same", "same", "same"], ["one", None, ""]])
@pytest.mark.parametrize("direction", [False, True])
def test_texts_that_never_differ_give_nothing(texts, direction):
    encoder = encoder_of(Tfidf(column="cv"), direction=direction)
    X = encoder.fit_transform(pd.DataFrame({"cv": texts}), [1, 2, 3])
    assert X.shape == (3, 1)
    assert not X.any()
    assert not encoder.transform(pd.DataFrame({"cv": ["another"]})).any()


def test_a_blank_text_is_put_at_the_mean():
    cases = pd.DataFrame({"cv": ["a nurse", "a welder", None, "a baker"]})
    X = encoder_of(Tfidf(column="cv")).fit_transform(cases)
    assert X.any(axis=1).tolist() == [True, True, False, True]


def test_a_direction_is_ridge_regression_and_each_case_is_left_out_of_its_own_place():
    random, X = np.random.default_rng(0), spread_out(60)
    other, weights = random.normal(size=(60, 1)), random.uniform(0.5, 2, 60)
    ratings = 2 * X[:, 0] + 3 * X[:, 1] + other[:, 0] + random.normal(size=60)
    found = rated_direction(X, other, ratings, weights)

    def ridge(penalty, rows):  # a huge unit spares the other column
        fitted = Ridge(penalty).fit(np.c_[X, 1e4 * other][rows], ratings[rows], weights[rows])
        return fitted.coef_[:-1]

    residuals = ratings - X @ found.slopes
    residuals -= np.polyval(np.polyfit(other[:, 0], residuals, 1, w=weights**0.5), other[:, 0])
    penalty = (weights * residuals) @ X[:, 0] / found.slopes[0]
    assert found.slopes == pytest.approx(ridge(penalty, slice(None)), abs=1e-5)
    left_out = [X[case] @ ridge(penalty, np.arange(60) != case) for case in range(60)]
    assert X @ found.slopes - found.optimism == pytest.approx(left_out, abs=1e-5)


def test_noise_seldom_gets_a_direction():
    random, X = np.random.default_rng(0), spread_out(50, 80)
    found = [
        rated_direction(X, np.empty((50, 0)), random.normal(size=50), np.ones(50))
        for _ in range(200)
    ]
    assert sum(one is not None for one in found) <= 6


def test_a_direction_reaches_what_the_leading_components_miss():
    cases, embedding = given(vectors := spread_out(400))
    truth = 15 * vectors[:, 14]
    ratings = truth + np.random.default_rng(1).normal(0, 0.5, 400)
    encoder = encoder_of(embedding, components=4, direction=True)
    fitted_to = encoder.fit_transform(cases[:300], ratings[:300])
    X = encoder.transform(cases)

    assert [*encoder.get_feature_names_out()[:2]] == ["direction(cv)", "component(cv)1"]
    assert np.corrcoef(X[300:, 0], truth[300:])[0, 1] > 0.95
    flattered, honest = (np.corrcoef(one[:300, 0], ratings[:300])[0, 1] for one in (X, fitted_to))
    assert honest < flattered
    assert fitted_to[:, 1:] == pytest.approx(X[:300, 1:])


@pytest.mark.parametrize("dimensions", [1, 3, 400])
def test_no_mix_of_the_features_gives_away_a_cases_own_rating(dimensions):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(300, dimensions)) * np.arange(1, dimensions + 1) ** -0.3
    luck = random.normal(size=300)
    cases, embedding = given(vectors)
    encoder = encoder_of(embedding, components=4, direction=True)
    X = encoder.fit_transform(cases, vectors[:, :3].sum(axis=1) + luck)
    assert encoder.features_[0].value == "direction"
    assert LinearRegression().fit(X, luck).score(X, luck) < 0.1
    leading = PCA(min(dimensions, 5), svd_solver="full").fit_transform(vectors)
    assert leading @ np.linalg.lstsq(leading, X[:, 1:])[0] == pytest.approx(X[:, 1:], abs=1e-4)


def test_a_column_that_goes_with_what_the_vectors_miss_is_not_clear():
    random = np.random.default_rng(0)
    group = random.random(600) < 0.5
    read, unread = random.normal(size=(2, 600)) + 0.7 * group
    cases, embedding = given(np.c_[read, spread_out(600, 5)])
    cases["group"] = group
    columns = [*encoder_of(embedding).columns, {"column": "group", "kind": "categorical"}]
    encoder, case = FeatureEncoder(columns), np.tile(np.arange(600), 3)
    X = encoder.fit_transform(cases)[case]

    def fitted(bias):
        ratings = (read + unread + bias * group)[case] + random.normal(0, 0.5, len(case))
        learner = RaterMetric(features=encoder.features_, quick=True)
        return learner.fit(X, ratings, np.arange(len(case)) // 90, case)

    fair = fitted(bias=0)
    assert fair.model_.effect(np.eye(X.shape[1])[-1]).excludes_zero
    assert fair.evidence_.clear == ["cv"]
    assert fair.captured_ == pytest.approx(0.5, abs=0.07)
    assert fitted(bias=1).evidence_.clear == ["cv", "group"]


def test_with_few_answers_components_keep_the_embeddings_own_distances():
    X, triplets = spread_out(30, 8), [[0, 1, 2], [3, 4, 5]]
    kept, even = (
        pdist(TripletMetric(penalty=300, embedded=flag).fit(X, triplets).transform(X))
        for flag in (True, False)
    )
    assert np.corrcoef(kept, pdist(X))[0, 1] > 0.999 > 0.9 > np.corrcoef(even, pdist(X))[0, 1]


def test_the_penalty_does_not_reward_learning_cases_by_heart():
    random = np.random.default_rng(0)
    X, unrelated = random.normal(size=(2, 30, 25))
    triplets = answered_triplets(random, 3 * unrelated[:, :1], 1500)
    on_answers, on_cases = (
        TripletMetric(embedded=flag, random_state=0).fit(X, triplets).penalty_
        for flag in (False, True)
    )
    assert on_cases >= 10 * on_answers


def test_the_pretrained_rival_is_the_cosine_of_the_models_own_vectors():
    cases, embedding = given(vectors := 1 + spread_out(30))
    squares = pdist(pretrained_points([[embedding, Tfidf(column="cv")]], cases)) ** 2
    assert np.corrcoef(squares, pdist(vectors, "cosine"))[0, 1] == pytest.approx(1)


@pytest.fixture(scope="module")
def rated_reviews():
    cases = reviews(150)
    encoder = encoder_of(Tfidf(column="review"), components=3, direction=True)
    X = encoder.fit_transform(cases, cases["warmth"])
    learner = RaterMetric(features=encoder.features_).fit(X, cases["warmth"])
    return Metric.from_fitted(encoder, learner, "", [learner.get_mahalanobis_matrix()] * 3)


def test_a_metric_file_embeds_new_texts(rated_reviews, tmp_path):
    rated_reviews.save(tmp_path / "metric.json")
    metric = load_metric(tmp_path / "metric.json")
    new = pd.DataFrame({"review": ["lovely soup", "A superb hotel", "awful soup"]})
    ((_, warm, cold),) = metric.distances(new[:1], new)
    assert metric == rated_reviews
    assert warm < cold / 2
    assert [one.name for one in metric.embeddings["review"]] == ["TF-IDF"]


def test_draws_of_a_metric_have_other_directions(rated_reviews):
    places = [one.transform(reviews(30))[:, 0] for one in rated_reviews.draws(3, 0)]
    assert 0.9 < np.corrcoef(places).min() < 0.9999


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"weights": ["not base64"]}, "features.0"),
        ({"weights": []}, "needs weights"),
        ({"embeddings": []}, "for each embedding"),
        ({"weights": ["AAAAAA=="]}, "do not fit its vectors"),
    ],
)
def test_damaged_weights_are_named(rated_reviews, change, fault):
    content = json.loads(rated_reviews.to_json())
    content["features"][0] |= change
    with pytest.raises(ValueError, match=fault):
        Metric.from_json(json.dumps(content)).transform(reviews(3))


@pytest.mark.slow
def test_a_metric_file_runs_its_model_on_new_texts(text_model, tmp_path):
    model = {
        "model": text_model,
        "revision": load_network("text", text_model).revision,
        "dimensions": 384,
    }
    cases = pd.DataFrame({"cv": ["I nurse the sick.", "I weld steel.", "I bake bread."]})
    encoder = encoder_of(Pretrained(kind="text", column="cv", **model))
    learner = EuclideanMetric().fit(encoder.fit_transform(cases), [1, 2, 3])
    Metric.from_fitted(encoder, learner).save(tmp_path / "metric.json")

    new = pd.DataFrame({"cv": ["Pastry chef", "Hospital carer", "Metalworker"]})
    assert load_metric(tmp_path / "metric.json").distances(new, cases).argmin(1).tolist() == [
        2,
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("high", "low", "joint"),
    [("don’t", "café", ", "), ("अच्छा", "बुरा", "। "), ("好", "坏", ""), ("جيد", "سيئ", "، ")],
)
def test_words_are_whole_in_any_script(high, low, joint):
    texts = [f"{word}{joint}{number}" for number in range(10) for word in (high, low)]
    found = word_correlations(texts, np.tile([1.0, -1.0], 10))
    assert found.to_dict() == pytest.approx({low: -1, high: 1})
