import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from analysis.metric_learning import (
    EuclideanMetric,
    FeatureEncoder,
    Metric,
    OrdinalMetric,
    load_metric,
)

VERSION_1 = {
    "format": "likewise-metric",
    "format_version": 1,
    "features": [
        {"column": "age", "value": "number", "mean": 30, "scale": 10},
        {"column": "town", "value": "level", "levels": ["Ayr"], "mean": 0.5, "scale": 0.5},
    ],
    "components": [[3, 0], [0, 2]],
}
PAIR = pd.DataFrame({"age": [20, 30], "town": ["Ayr", "Ely"]})


@pytest.fixture
def metric():
    return Metric.from_json(json.dumps({**VERSION_1, "format_version": 2}))


def test_a_version_1_file_keeps_its_meaning_and_says_that_it_is_superseded():
    with pytest.warns(UserWarning, match="superseded"):
        metric = Metric.from_json(json.dumps(VERSION_1))
    assert metric.distances(PAIR).tolist() == [[0, 5], [5, 0]]
    assert metric.distances(PAIR, PAIR[1:]).tolist() == [[5], [0]]


@pytest.mark.filterwarnings("error")
def test_a_saved_metric_gives_the_learners_distances(tmp_path):
    generator = np.random.default_rng(0)
    cases = pd.DataFrame({"priors": generator.poisson(3, 40), "town": list("abcé") * 10})
    cases["income"] = generator.lognormal(10, 1.5, 40)
    encoder = FeatureEncoder(
        [
            {"column": "priors", "kind": "numeric", "log1p": True},
            {"column": "income", "kind": "numeric", "log1p": "auto"},
            {"column": "town", "kind": "categorical", "levels": ["a", "é"]},
        ]
    )
    learner = OrdinalMetric(random_state=0).fit(encoder.fit_transform(cases), cases["priors"] // 2)
    Metric.from_fitted(encoder, learner).save(tmp_path / "metric.json")
    assert encoder.features_[1].unit > 1
    points = learner.transform(encoder.transform(cases))
    loaded = load_metric(tmp_path / "metric.json")
    np.testing.assert_allclose(loaded.distances(cases), cdist(points, points), atol=1e-12)


def test_importance_is_each_columns_share_of_squared_distance(metric):
    assert metric.importance(PAIR) == pytest.approx({"age": 9 / 25, "town": 16 / 25})


def test_curves_blanks_and_other_plausible_metrics_survive_the_file():
    cases = pd.DataFrame({"age": [*range(60), None], "town": [*"ab" * 30, "a"]})
    curving = {"column": "age", "kind": "numeric", "bends": 1, "blank": True}
    encoder = FeatureEncoder([curving, {"column": "town", "kind": "categorical"}])
    learner = EuclideanMetric().fit(X := encoder.fit_transform(cases), range(61))
    stored = Metric.from_fitted(encoder, learner, alternatives=[4 * np.eye(4)]).to_json()
    loaded = Metric.from_json(stored)
    np.testing.assert_allclose(loaded.distances(cases), cdist(X, X))
    (drawn,) = loaded.without("town").draws(5)
    np.testing.assert_allclose(drawn.distances(cases[["age"]]), 2 * cdist(X[:, :3], X[:, :3]))


def test_a_dropped_column_is_no_longer_read(metric):
    blind = Metric.from_json(metric.without("town").to_json())
    assert blind.columns == ["age"]
    assert blind.distances(PAIR[["age"]])[0, 1] == 3


@pytest.mark.parametrize(
    ("columns", "message"), [(["race"], "does not use 'race'"), (["age", "town"], "at least one")]
)
def test_dropping_the_wrong_columns_is_refused(metric, columns, message):
    with pytest.raises(ValueError, match=message):
        metric.without(*columns)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age,town", "Invalid JSON"),
        ("{}", "format"),
        (json.dumps({"kernel": "rbf", **VERSION_1, "format_version": 4}), r"\(format_version:"),
        (json.dumps({**VERSION_1, "components": [[1]]}), "one number for each feature"),
        (json.dumps({**VERSION_1, "components": [[1, float("nan")]]}), "finite"),
    ],
)
def test_a_faulty_file_is_refused_with_its_fault(text, message):
    with pytest.raises(ValueError, match=message):
        Metric.from_json(text)
