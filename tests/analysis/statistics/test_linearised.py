import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from analysis.statistics.discrimination import auc_interval
from analysis.statistics.linearised import auc, brier, mean, slope

SIZE = 300


def judgments(seed):
    random = np.random.default_rng(seed)
    x, noise = random.uniform(size=(2, SIZE))
    columns = {"x": x.round(1), "y": x + noise, "happened": 1.0 * (noise < x)}
    return pd.DataFrame({"participant": range(SIZE), "case": range(SIZE), **columns})


@given(st.integers(0, 1_000), st.integers(0, SIZE - 1))
def test_a_pull_is_what_counting_a_judgment_twice_would_do(seed, row):
    once = judgments(seed)
    twice = pd.concat([once, once.loc[[row]]], ignore_index=True)
    for statistic in (
        lambda own: auc(own["x"], own["happened"]) - brier(own["x"], own["happened"]),
        lambda own: slope(own["y"], own["x"], own["happened"]) / mean(own["y"]),
        lambda own: mean(own["x"]) * mean(own["y"]),
    ):
        change = statistic(twice).value - statistic(once).value
        assert statistic(once).pulls[row] == pytest.approx(change, rel=0.06, abs=5e-5)


def test_independent_judgments_get_delongs_interval():
    own = judgments(0)
    found = auc(own["x"], own["happened"]).interval(own)
    assert found.estimate == pytest.approx(roc_auc_score(own["happened"], own["x"]))
    expected = auc_interval(own["x"].to_numpy(), own["happened"].to_numpy(bool))
    assert found == pytest.approx(expected, abs=5e-4)


def test_delongs_interval_is_that_from_every_pair_of_cases():
    scores, positive = np.random.default_rng(0).integers(5, size=60), np.arange(60) % 3 == 0
    wins = (np.sign(scores[positive, None] - scores[~positive]) + 1) / 2
    variance = wins.mean(axis=1).var(ddof=1) / 20 + wins.mean(axis=0).var(ddof=1) / 40
    expected = wins.mean() + 1.959964 * np.sqrt(variance) * np.array([0, -1, 1])
    assert auc_interval(scores, positive) == pytest.approx(expected)


def test_more_answers_on_the_same_cases_do_not_narrow_an_interval_over_cases():
    own = judgments(0)
    copies = pd.concat([own] * 5, ignore_index=True).assign(participant=range(5 * SIZE))
    intervals = [auc(rows["x"], rows["happened"]).interval(rows) for rows in (own, copies)]
    assert intervals[1] == pytest.approx(intervals[0], abs=5e-4)
