import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

from analysis.metric_learning import FeatureEncoder, OrdinalMetric

AGE = {"column": "age", "kind": "numeric"}
TOWN = {"column": "town", "kind": "categorical"}


def fitted(spec, values):
    return FeatureEncoder([spec]).fit(pd.DataFrame({spec["column"]: values}))


def encoded(encoder, values):
    return encoder.transform(pd.DataFrame({encoder.columns[0]["column"]: values}))


def test_scaling_comes_from_the_training_cases_alone():
    assert encoded(fitted(AGE, [10, 30]), [20, 50]).tolist() == [[0], [3]]


def test_log1p_comes_before_scaling():
    encoder = fitted({**AGE, "log1p": True}, np.expm1([0, 2]))
    assert encoded(encoder, np.expm1([3]))[0, 0] == pytest.approx(2)


AUTO = {**AGE, "log1p": "auto"}
RANDOM = np.random.default_rng(0)
SKEWED = {
    "count": RANDOM.geometric(0.3, 200) - 1,
    "income": RANDOM.lognormal(10, 1, 200),
    "debt that most lack": RANDOM.lognormal(8, 1, 200) * (RANDOM.random(200) < 0.3),
    "year of a recent event": 2020 - RANDOM.lognormal(1, 1, 200),
}


def test_a_skewed_count_gets_the_usual_log_scale():
    chosen, usual = (fitted({**AGE, "log1p": how}, SKEWED["count"]) for how in ("auto", True))
    assert chosen.features_ == usual.features_


@pytest.mark.parametrize("values", [RANDOM.integers(18, 70, 200), [0] * 99 + [1], range(11)])
def test_an_even_or_two_valued_column_is_left_alone(values):
    assert fitted(AUTO, values).features_[0].value == "number"


@pytest.mark.parametrize("name", SKEWED)
@pytest.mark.parametrize("factor", [0.001, 12])
def test_a_fitting_scale_lessens_skew_whatever_the_units(name, factor):
    values = SKEWED[name]
    features = encoded(fitted(AUTO, values[:140]), values)
    rescaled = encoded(fitted(AUTO, values[:140] * factor), values * factor)
    np.testing.assert_allclose(rescaled, features, atol=1e-6)
    assert abs(pd.Series(features[:, 0]).skew()) < 0.6 * abs(pd.Series(values).skew())


def test_a_log_scale_keeps_the_order_of_values_beyond_those_it_was_fitted_to():
    features = encoded(fitted(AUTO, SKEWED["count"]), [-50, -1, 0, 1, 1e9])
    assert (np.diff(features[:, 0]) > 0).all()


def test_numbers_typed_as_text_read_the_same():
    assert encoded(fitted(AGE, [" 10", "30.0 ", ""]), ["50"]).tolist() == [[3]]


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, "", "  "])
@pytest.mark.parametrize(("spec", "values"), [(AGE, [1, 2, 9]), (TOWN, ["a", "b", "c"])])
def test_a_missing_value_sits_at_the_training_mean(spec, values, missing):
    features = encoded(fitted(spec, [*values, missing]), [*values, missing])
    np.testing.assert_array_equal(features[-1], 0)
    np.testing.assert_allclose(features[:-1].mean(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(features[:-1].std(axis=0), 1)


@pytest.mark.parametrize("spec", [AGE, TOWN])
@pytest.mark.parametrize("value", [0.1, None])
def test_a_constant_or_empty_column_encodes_as_zero(spec, value):
    np.testing.assert_allclose(encoded(fitted(spec, [value] * 3), [value]), 0, atol=1e-12)


@pytest.mark.parametrize(
    ("levels", "values", "names"),
    [
        ([], "ba", ["town=a"]),
        ([], "bca", ["town=a", "town=b", "town=c"]),
        (["c"], "abc", ["town=c"]),
        (["c", "a"], "abcd", ["town=c", "town=a", "town=(other)"]),
    ],
)
def test_levels_become_features(levels, values, names):
    assert list(fitted({**TOWN, "levels": levels}, list(values)).get_feature_names_out()) == names


def test_rare_and_unseen_levels_count_as_other():
    encoder = fitted(TOWN, [f"common {n}" for n in range(20)] * 2 + ["a rare one"])
    rare, unseen, common = encoded(encoder, ["a rare one", "new", "common 1"])
    assert len(rare) == 21
    assert rare.tolist() == unseen.tolist() != common.tolist()


def test_a_level_is_the_same_as_integer_float_or_text():
    encoder = fitted(TOWN, [1, 2, 3])
    assert encoded(encoder, [2.0]).tolist() == encoded(encoder, ["2"]).tolist()
    assert encoded(encoder, [2.0])[0].argmax() == 1


@pytest.mark.parametrize(
    ("columns", "values", "message"),
    [
        ([AGE], ["12", "old"], "'age' should hold numbers, but holds 'old'"),
        ([AGE], [1, np.inf], "holds 'inf'"),
        ([{**AGE, "log1p": True}], [1, -2], "negative"),
        ([TOWN], [1, 2], "no column 'town'"),
        ([AGE, AGE], [1, 2], "only once"),
        ([], [1, 2], "at least one"),
        ([{**AGE, "levels": ["1"]}], [1, 2], "levels for categorical"),
    ],
)
def test_faults_are_named(columns, values, message):
    with pytest.raises(ValueError, match=message):
        FeatureEncoder(columns).fit(pd.DataFrame({"age": values}))


def test_heads_a_pipeline():
    cases = pd.DataFrame({"age": np.arange(30), "town": list("abc") * 10})
    pipeline = make_pipeline(FeatureEncoder([AGE, TOWN]), OrdinalMetric(random_state=0))
    assert pipeline.fit(cases, cases["age"] // 10).score(cases, cases["age"] // 10) > 0.85
