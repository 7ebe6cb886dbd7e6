"""Thresholds and combinations that a sum of columns misses."""

import numpy as np
import pandas as pd
import pytest

from analysis.metric_learning import FeatureEncoder, Metric, RaterMetric
from analysis.metric_learning.combinations import find_combinations

RANDOM = np.random.default_rng(0)
CASES = pd.DataFrame(
    {"priors": RANDOM.poisson(3, 150), "charge": RANDOM.choice(["felony", "minor"], 150)}
)
IS_FELONY = CASES["charge"] == "felony"
ENCODER = FeatureEncoder(
    [
        {"column": "priors", "kind": "numeric", "bends": 2},
        {"column": "charge", "kind": "categorical"},
    ]
).fit(CASES)
CASE, RATER = np.tile(np.arange(150), 4), np.arange(4).repeat(150)


def fitted(encoder, felt, seed=0):
    ratings = np.asarray(felt)[CASE] + np.random.default_rng(seed).normal(0, 0.4, len(CASE))
    return RaterMetric(quick=True).fit(encoder.transform(CASES)[CASE], ratings, RATER, CASE)


def combinations(felt, seed=0):
    model = fitted(ENCODER, felt, seed).model_
    return find_combinations(model, ENCODER.features_, CASES, ["priors", "charge"])


@pytest.mark.parametrize("felt", [0 * IS_FELONY, np.log1p(CASES["priors"]) + IS_FELONY])
def test_none_is_found_where_the_columns_add_up(felt):
    assert [combinations(felt, seed) for seed in range(10)] == [[]] * 10


def test_a_record_that_counts_double_for_a_felony_is_found_and_stored():
    felt = (CASES["priors"] >= 3) * (1.0 + IS_FELONY)
    found = combinations(felt)
    assert [one.name for one in found] == ["priors>2", "priors>2 × charge=felony"]

    encoder = ENCODER.with_features([*ENCODER.features_, *found])
    metric = Metric.from_json(Metric.from_fitted(encoder, fitted(encoder, felt)).to_json())
    new = pd.DataFrame({"priors": [1, 1, 4, 4], "charge": ["minor", "felony"] * 2})
    np.testing.assert_allclose(metric.distances(new)[0], [0, 0, 1, 2], atol=0.15)
    assert metric.without("charge").distances(new[["priors"]]).shape == (4, 4)
    assert metric.without("priors").columns == ["charge"]
