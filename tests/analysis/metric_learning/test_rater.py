"""What must and must not change the rater model's metric."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.fairness import consistency
from analysis.metric_learning import (
    FeatureEncoder,
    Metric,
    NothingToLearn,
    RaterMetric,
    TripletMetric,
    choose_triplets,
)
from tests.support.simulated_ratings import shares, simulate_ratings

SEEDS = st.integers(0, 2**31)
FEW = settings(max_examples=10)
TOWNS = ["Ayr", "Ely", "Rye"]


def study(seed):
    """A row for each rating. Towns are equally common, and some people rate only a few cases."""
    random = np.random.default_rng(seed)
    cases = pd.DataFrame(
        {
            "age": random.uniform(18, 70, 45),
            "income": random.lognormal(10, 1.2, 45),
            "priors": random.geometric(0.3, 45) - 1,
            "town": TOWNS * 15,
        }
    )
    rows = cases.merge(pd.DataFrame({"who": list("abcdefgh")}), how="cross")
    taste = rows["who"].map(dict(zip("abcdefgh", random.normal(size=8), strict=True)))
    felt = np.log1p(rows["priors"]) + taste * (rows["town"] == "Ely") - np.log(rows["income"]) / 4
    rows["rating"] = (felt + 4.5 + random.normal(0, 0.5, len(rows))).round().clip(1, 5)
    return cases, rows.sample(frac=random.uniform(0.4, 1), random_state=random)


def distances(cases, rows, levels=()):
    numbers = [{"column": name, "kind": "numeric", "log1p": "auto"} for name in cases.columns[:3]]
    encoder = FeatureEncoder(
        [*numbers, {"column": "town", "kind": "categorical", "levels": levels}]
    )
    X = encoder.fit(cases).transform(rows)
    learner = RaterMetric().fit(X, rows["rating"], participants=rows["who"])
    return Metric.from_fitted(encoder, learner).distances(cases)


def assert_same(first, second):
    np.testing.assert_allclose(first, second, atol=1e-3 * first.max())


@FEW
@given(SEEDS)
def test_reversing_the_scale_changes_nothing(seed):
    cases, rows = study(seed)
    assert_same(distances(cases, rows), distances(cases, rows.assign(rating=6 - rows["rating"])))


@FEW
@given(SEEDS, st.floats(1e-6, 1e6))
def test_units_change_nothing(seed, factor):
    def converted(frame):
        return frame.assign(age=frame["age"] * 12 + 9, income=frame["income"] * factor)

    cases, rows = study(seed)
    assert_same(distances(cases, rows), distances(converted(cases), converted(rows)))


@FEW
@given(SEEDS, st.floats(1e-6, 1e6))
def test_features_need_no_scaling(seed, factor):
    ratings = simulate_ratings(np.random.default_rng(seed), people=6, each=20, pool=30)
    first, second = (
        RaterMetric().fit(X, ratings.y, ratings.rater).transform(X - X[0])
        for X in (ratings.X, (ratings.X + 100) * factor ** np.linspace(-1, 1, 7))
    )
    assert_same(first, second)


@FEW
@given(SEEDS, st.permutations(TOWNS), st.permutations("abcdefgh"))
def test_the_order_and_names_of_rows_participants_and_levels_change_nothing(seed, towns, names):
    cases, rows = study(seed)
    new = dict(zip([*TOWNS, *"abcdefgh"], [*towns, *names], strict=True))
    shuffled = rows.sample(frac=1, random_state=0).replace(new)
    assert_same(distances(cases, rows), distances(cases.replace(new), shuffled))
    assert_same(distances(cases, rows), distances(cases, rows, levels=towns))


@FEW
@given(SEEDS)
def test_raters_for_and_against_keep_a_feature_and_their_own_sides(seed):
    random = np.random.default_rng(seed)
    X, who = np.tile(random.normal(size=(40, 3)), (10, 1)), np.repeat(np.arange(10), 40)
    side = (-1) ** np.arange(10)
    metric = RaterMetric().fit(X, X[:, 0] + side[who] * X[:, 1] + random.normal(0, 0.5, 400), who)
    assert shares(metric.get_mahalanobis_matrix(), np.eye(3)) == pytest.approx(
        [0.5, 0.5, 0], abs=0.1
    )
    assert np.sign(metric.slopes_[:, 1]).tolist() == side.tolist()


def test_the_true_shares_are_recovered_at_the_published_studys_size():
    def worst_error(seed):
        ratings = simulate_ratings(np.random.default_rng(seed))
        matrix = RaterMetric().fit(ratings.X, ratings.y, ratings.rater).get_mahalanobis_matrix()
        # Twenty people are a small sample, so the truth is that of those who were drawn.
        drawn = ratings.own_slopes.T @ ratings.own_slopes
        return np.abs(shares(matrix, ratings.cases) - shares(drawn, ratings.cases)).max()

    errors = [worst_error(seed) for seed in range(12)]
    assert np.quantile(errors, 0.9) < 0.05


def test_a_sparse_design_recovers_them_too():
    ratings = simulate_ratings(np.random.default_rng(0), people=800, each=5, pool=2_000)
    matrix = RaterMetric().fit(ratings.X, ratings.y, ratings.rater).get_mahalanobis_matrix()
    assert shares(matrix, ratings.cases) == pytest.approx(ratings.true_shares, abs=0.07)


def test_the_panels_metric_is_the_mean_of_its_members():
    ratings = simulate_ratings(np.random.default_rng(0), people=60, each=30, pool=60)
    panel = RaterMetric().fit(ratings.X, ratings.y, ratings.rater)
    own = [panel.for_participant(who).get_mahalanobis_matrix() for who in panel.participants_]
    np.testing.assert_allclose(np.mean(own, axis=0), panel.get_mahalanobis_matrix(), atol=2e-3)
    with pytest.raises(ValueError, match="no participant 'x'"):
        panel.for_participant("x")


def test_people_who_differ_only_from_each_other_teach_nothing():
    X, who = np.random.default_rng(0).normal(size=(20, 2)), np.arange(20) % 2
    with pytest.warns(NothingToLearn, match="one rating throughout"):
        RaterMetric().fit(X, 1 + who, who)


def test_one_rating_from_each_person_gives_the_plain_regression():
    X = np.random.default_rng(0).normal(size=(50, 2))
    metric = RaterMetric().fit(X, X @ [2, -1], participants=range(50))
    np.testing.assert_allclose(metric.get_mahalanobis_matrix(), [[4, -2], [-2, 1]], atol=1e-6)


def test_a_fit_with_nothing_to_learn_keeps_nothing_of_the_fit_before():
    X = np.arange(10.0)[:, None]
    learner = RaterMetric().fit(X, X[:, 0] % 4)
    assert learner.coef_.any()
    with pytest.warns(NothingToLearn):
        assert not hasattr(learner.fit(X, np.ones(10)), "coef_")


@pytest.mark.parametrize(
    ("values", "why"), [(["a", "b", "a"], "more than numbers"), ([1, None, 2], "missing values")]
)
def test_a_frames_unusable_column_is_named_with_the_remedy(values, why):
    cases = pd.DataFrame({"age": [20, 30, 40], "town": values})
    for use in (
        lambda: RaterMetric().fit(cases, [1, 2, 3]),
        lambda: TripletMetric().fit(cases, [[0, 1, 2]]),
        lambda: choose_triplets(cases, [], 1),
        lambda: consistency([1, 2, 3], cases),
    ):
        with pytest.raises(ValueError, match=f"'town' .*{why}.*FeatureEncoder"):
            use()
