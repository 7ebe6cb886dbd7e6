import math

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.meta_analysis import effectsize_smd
from statsmodels.stats.oneway import anova_oneway
from statsmodels.stats.proportion import (
    confint_proportions_2indep,
    proportion_confint,
    proportion_effectsize,
)

from analysis.statistics.independent_groups import Contrast, Group, chi_square, welch_anova

OPEN = (-math.inf, math.inf)


def groups_of(*samples, ends=OPEN, **options):
    return Group.of_each([np.array(one, dtype=float) for one in samples], ends, **options)


def test_ordinary_groups_get_what_scipy_and_statsmodels_give():
    random = np.random.default_rng(0)
    samples = [random.normal(*one) for one in [(0.8, 1, 40), (0, 2.5, 25), (0.3, 0.5, 60)]]
    one, other, _ = groups = groups_of(*samples)
    assert one.interval()[1:] == pytest.approx(
        stats.ttest_1samp(samples[0], 0).confidence_interval()
    )

    contrast, welch = Contrast(one, other), stats.ttest_ind(*samples[:2], equal_var=False)
    assert contrast.interval()[1:] == pytest.approx(welch.confidence_interval())
    assert contrast.p_value() == pytest.approx(welch.pvalue)
    moments = [part for own in samples[:2] for part in (own.mean(), own.std(ddof=1), len(own))]
    assert contrast.effect_size().estimate == pytest.approx(effectsize_smd(*moments)[0])

    peer = anova_oneway(samples, use_var="unequal")
    assert welch_anova(groups)[1:] == pytest.approx((peer.statistic, *peer.df, peer.pvalue))


def test_an_effect_sizes_interval_is_near_the_noncentral_ts():
    random = np.random.default_rng(1)
    samples = random.normal(1.5, 1, 60), random.normal(0, 1, 60)
    _, low, high = Contrast(*groups_of(*samples)).effect_size()
    t = stats.ttest_ind(*samples).statistic
    tails = stats.nct.cdf(t, 118, np.array([low, high]) * math.sqrt(30))
    assert tails == pytest.approx([0.975, 0.025], abs=0.008)


@pytest.mark.parametrize("counts", [(12, 30, 21, 34), (0, 10, 9, 40), (5, 5, 0, 6)])
def test_shares_get_what_statsmodels_gives(counts):
    ours, of_ours, theirs, of_theirs = counts
    samples = np.arange(of_ours) < ours, np.arange(of_theirs) < theirs
    contrast = Contrast(*groups_of(*samples, ends=(0, 1), is_share=True))
    wilson = proportion_confint(ours, of_ours, method="wilson")
    assert contrast.one.interval()[1:] == pytest.approx(wilson, abs=1e-9)
    newcombe = confint_proportions_2indep(*counts, method="newcomb")
    assert contrast.interval()[1:] == pytest.approx(newcombe)
    touching = confint_proportions_2indep(*counts, method="newcomb", alpha=contrast.p_value())
    assert min(map(abs, touching)) == pytest.approx(0, abs=1e-6)
    h = proportion_effectsize(ours / of_ours, theirs / of_theirs)
    assert contrast.effect_size().estimate == pytest.approx(h)


def test_chi_square_is_scipys_and_needs_enough_answers():
    counts = np.array([[20, 9, 11], [10, 14, 22]])
    peer, found = stats.chi2_contingency(counts), chi_square(np.c_[counts, [0, 0]])
    assert (found.statistic, found.df, found.p) == pytest.approx(
        (peer.statistic, peer.dof, peer.pvalue)
    )
    assert chi_square(np.array([[20, 1], [10, 2]])) is None


def test_a_small_group_at_the_ceiling_is_no_certainty():
    large, small = [5] * 48 + [4] * 6 + [3] * 3 + [2] * 3, [5] * 12
    assert stats.ttest_ind_from_stats(5, 0, 12, 4.65, np.std(large), 60, False).pvalue < 0.01
    groups = groups_of(small, large, ends=(1, 5))
    assert Contrast(*groups).p_value() > 0.1
    assert groups[0].interval().low < 4.65
    assert welch_anova(groups) is None


def test_unanimous_groups_differ_only_if_they_are_large_and_single_answers_never():
    def p(one, other):
        return Contrast(*groups_of(one, other, ends=(1, 5))).p_value()

    assert p([5] * 2, [4] * 3) > 0.2
    assert p([5] * 40, [2] * 40) < 0.001
    assert p([3] * 40, [3] * 40) == 1
    assert math.isnan(p([5], [1, 2, 1, 2]))


def test_a_long_tail_stretches_the_interval_on_its_own_side():
    values = np.r_[np.linspace(0, 1, 14), 9]
    student = stats.ttest_1samp(values, 0).confidence_interval()
    _, low, high = groups_of(values)[0].interval()
    assert (low, high > student.high + 1) == (pytest.approx(student.low), True)
    assert groups_of(-values)[0].interval()[1:] == pytest.approx((-high, -low))
