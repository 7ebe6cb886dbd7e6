import numpy as np
import pandas as pd
import pytest

from analysis.statistics.clustered import ClusteredModel

RACE = np.array([1.0, 0])


def fitted(random, names, name_sd):
    """No effect of race, which is told by one of so many names for each."""
    name = random.integers(0, 2 * names, 300)
    X = np.c_[name % 2, random.normal(size=300)]
    y = random.normal(0, name_sd, 2 * names)[name] + random.normal(size=300)
    raters, samples = pd.Series(np.arange(300) // 6), pd.DataFrame({"name": name})
    return ClusteredModel(X, y, raters=raters, sets=raters * 0, samples=samples)


def test_over_a_few_names_it_is_students_test_of_their_means():
    name, means = np.arange(240) % 6, np.array([0, 5, 9, 4, 1, 20.0])
    raters, samples = pd.Series(np.arange(240) // 6), pd.DataFrame({"name": name})
    X = np.c_[name % 2].astype(float)
    model = ClusteredModel(X, means[name], raters=raters, sets=raters * 0, samples=samples)
    effect = model.tested(np.ones(1), ["name"])
    assert effect.variance == pytest.approx(means.reshape(3, 2).var(0, ddof=1).sum() / 3, rel=0.05)
    assert effect.freedom == pytest.approx(4, rel=0.05)


def test_names_that_differ_raise_false_alarms_only_if_they_are_ignored():
    random = np.random.default_rng(0)
    models = [fitted(random, names=3, name_sd=0.5) for _ in range(150)]
    assert np.mean([model.tested(RACE).p_value() < 0.05 for model in models]) > 0.3
    assert np.mean([model.tested(RACE, ["name"]).p_value() < 0.05 for model in models]) < 0.09
