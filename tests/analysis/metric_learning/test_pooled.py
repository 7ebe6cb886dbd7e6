import numpy as np
import pytest

from analysis.metric_learning import NothingToLearn, OrdinalMetric, PooledOrdinalMetric


def judgments(n, weights=(1, 1, 0, 0, 0, 0), seed=0, noise=0.5):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(n, 6))
    return X, np.digitize(X @ weights + noise * generator.normal(size=n), [-1.5, -0.5, 0.5, 1.5])


@pytest.fixture(scope="module")
def pooled():
    """Thirty people who saw ten cases each, no case twice."""
    participants = np.repeat([f"p{number}" for number in range(30)], 10)
    return PooledOrdinalMetric(random_state=0).fit(*judgments(300), participants=participants)


def test_few_ratings_go_further_with_the_panel_than_alone(pooled):
    few, held_out = judgments(10, seed=1), judgments(100, seed=2)
    alone = OrdinalMetric(random_state=0).fit(*few).score(*held_out)
    assert pooled.personalize(*few).score(*held_out) > alone + 0.05


def test_many_ratings_move_a_dissenter_away_from_the_panel(pooled):
    own, held_out = (judgments(200, (0, 0, 0, 0, 1, 1), seed) for seed in (1, 2))
    assert pooled.personalize(*own).score(*held_out) > pooled.score(*held_out) + 0.2


def test_how_each_person_uses_the_scale_does_not_matter():
    X, ratings = judgments(60)
    participants = np.arange(60) % 3
    plain, shifted = (
        PooledOrdinalMetric(random_state=0).fit(X, y, participants).components_
        for y in (ratings, ratings + 10 * participants)
    )
    np.testing.assert_array_equal(plain, shifted)


def test_someone_who_gave_one_rating_gets_the_panels_metric(pooled):
    with pytest.warns(NothingToLearn):
        personal = pooled.personalize(judgments(10)[0], np.full(10, 3))
    np.testing.assert_array_equal(personal.components_, pooled.components_)


def test_a_panel_in_which_nobody_varies_is_reported():
    with pytest.warns(NothingToLearn, match="Nobody's ratings"):
        PooledOrdinalMetric().fit(np.eye(6), [1, 1, 1, 2, 2, 2], list("aaabbb"))
