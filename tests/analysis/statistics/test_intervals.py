import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.statistics.intervals import (
    crossed_interval,
    mean_interval,
    proportion_interval,
    rank_correlation,
)


def test_mean_interval_is_students():
    values = [1, 4, 2, 8, 5]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval([*values, np.nan]) == pytest.approx((4, *expected))


def test_one_value_has_no_interval():
    assert mean_interval([3]) == pytest.approx((3, np.nan, np.nan), nan_ok=True)


def test_crossed_interval_covers_where_treating_fits_as_independent_does_not():
    generator = np.random.default_rng(0)
    crossed, naive = [], []
    for _ in range(200):
        # Splits that hold out 6 of the same 20 cases, scored by 8 people who differ.
        cases = generator.normal(size=20)
        splits = [generator.choice(cases, 6, replace=False).mean() for _ in range(10)]
        scores = 0.3 * generator.normal(size=(8, 1)) + splits + 0.1 * generator.normal(size=(8, 10))
        for covered, interval in [
            (crossed, crossed_interval(pd.DataFrame(scores), train_share=0.7)),
            (naive, mean_interval(scores.ravel())),
        ]:
            covered.append(interval.low < 0 < interval.high)
    assert 0.92 < np.mean(crossed) < 0.995
    assert np.mean(naive) < 0.5


def test_one_participant_gets_nadeau_and_bengios_interval():
    scores = np.array([0.1, 0.3, 0.2, 0.4])
    reach = stats.t.ppf(0.975, 3) * np.sqrt((1 / 4 + 1 / 3) * scores.var(ddof=1))
    interval = crossed_interval(pd.DataFrame([scores]), train_share=0.75)
    assert interval == pytest.approx((0.25, 0.25 - reach, 0.25 + reach))


def test_each_participant_counts_once_however_many_scores_they_have():
    scores = pd.DataFrame([[1, 1, 1], [3, np.nan, np.nan], [np.nan] * 3])
    assert crossed_interval(scores, train_share=0.7).estimate == 2


def test_rank_correlation_pairs_by_label():
    first = pd.Series([1, 2, 3, 4, 5, 6, 7], list("abcdefg"))
    second = pd.Series([9, 7, 8, 3, 1, 2], list("fedcba"))
    rho, low, high = rank_correlation(first, second)
    assert rho == pytest.approx(stats.spearmanr(range(6), [2, 1, 3, 8, 7, 9]).statistic)
    assert -1 < low < rho < high < 1


def test_five_ranks_in_perfect_agreement_are_not_certain():
    ranks = pd.Series(range(5))
    assert rank_correlation(ranks, ranks).low < 0
    assert np.isnan(rank_correlation(ranks[:4], ranks).estimate)


def test_wilsons_interval_is_scipys():
    wilson = stats.binomtest(3, 10).proportion_ci(method="wilson")
    assert proportion_interval([1] * 3 + [0] * 7)[1:] == pytest.approx(wilson)
