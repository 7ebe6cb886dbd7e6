import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.anova import AnovaRM

from analysis.statistics.reliability import alpha_interval, cronbach_alpha, item_rest_correlation


@pytest.fixture
def items():
    random = np.random.default_rng(0)
    return random.normal(size=(30, 1)) + random.normal(size=(30, 4))


def test_alpha_is_hoyts_from_an_analysis_of_variance(items):
    long = pd.DataFrame(items).stack().rename_axis(["person", "item"]).reset_index(name="answer")
    between_people = (
        AnovaRM(long, "answer", "item", ["person"]).fit().anova_table["F Value"].iloc[0]
    )
    assert cronbach_alpha(items) == pytest.approx(1 - 1 / between_people)


def test_its_interval_is_the_wider_of_feldts_and_the_jackknifes(items):
    items[0] = [4, -4, 4, -4]
    alpha, low, high = alpha_interval(items)
    logs = np.log([1 - cronbach_alpha(np.delete(items, one, axis=0)) for one in range(30)])
    jackknife = np.exp(stats.t.interval(0.95, 29, scale=np.sqrt(29 * logs.var())))
    assert jackknife[1] > stats.f.ppf(0.975, 29, 87)
    assert (high, low) == pytest.approx(1 - (1 - alpha) * jackknife)
    assert alpha_interval(items[1:]).high >= 1 - (1 - cronbach_alpha(items[1:])) * stats.f.ppf(
        0.025, 28, 84
    )


def test_an_items_fit_is_scipys_correlation_with_the_rest(items):
    peer = stats.pearsonr(items[:, 0], items[:, 1:].sum(axis=1))
    expected = (peer.statistic, *peer.confidence_interval())
    assert item_rest_correlation(items, 0) == pytest.approx(expected)


def test_answers_that_never_vary_have_no_reliability():
    same = np.full((8, 3), 2.0)
    assert np.isnan([*alpha_interval(same), *item_rest_correlation(same, 0)]).all()
