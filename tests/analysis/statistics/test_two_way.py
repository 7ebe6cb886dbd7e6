import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

from analysis.statistics.linearised import mean
from analysis.statistics.two_way import Mean, majority_share


def crossed(people, cases):
    return pd.MultiIndex.from_product(
        [range(people), range(cases)], names=["participant", "case"]
    ).to_frame(index=False)


def one_each(values):
    """Everyone judges a case of their own, so the judgments are independent."""
    judgments = pd.DataFrame({"participant": range(len(values)), "case": range(len(values))})
    return Mean.of(judgments, pd.Series(values, dtype=float))


def compared(judgments, values, is_first):
    """Two groups of people: each one's mean, and the first minus the second."""
    values, is_first = pd.Series(values, dtype=float), pd.Series(is_first)
    first, second = mean(values[is_first]), mean(values[~is_first])
    gap = (first - second).clustered(judgments, is_first)
    return first.clustered(judgments), second.clustered(judgments), gap


def test_one_persons_interval_is_students_over_the_cases():
    values = pd.Series([1.0, 4, 2, 8, 5])
    found = Mean.of(crossed(1, 5), values).interval()
    assert found[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_the_interval_widens_with_what_people_and_what_cases_share():
    random, judgments = np.random.default_rng(0), crossed(40, 40)
    people, cases = random.normal(size=(2, 40))
    values = pd.Series(people[judgments["participant"]] + cases[judgments["case"]])
    _, low, high = Mean.of(judgments, values).interval()
    error = np.sqrt(people.var(ddof=1) / 40 + cases.var(ddof=1) / 40)
    assert (high - low) / 2 == pytest.approx(2 * error, rel=0.05)


def test_what_cases_do_to_both_groups_cancels_in_their_difference():
    random, judgments = np.random.default_rng(0), crossed(20, 50)
    by_case, is_first = random.normal(size=50)[judgments["case"]], judgments["participant"] < 10
    values = 0.1 * is_first + by_case + random.normal(0, 0.1, 1_000)
    first, _, gap = compared(judgments, values, is_first)
    assert not first.interval().excludes_zero
    assert 0.07 < gap.interval().low < 0.1 < gap.interval().high < 0.13


def test_what_a_condition_does_to_each_case_counts_however_much_else_cancels():
    random, judgments = np.random.default_rng(0), crossed(20, 20)
    (shared, own), is_first = random.normal(size=(2, 20)), judgments["participant"] < 10
    values = 10 * shared[judgments["case"]] + is_first * own[judgments["case"]]
    *_, gap = compared(judgments, values + random.normal(0, 0.01, 400), is_first)
    expected = stats.ttest_1samp(own, 0)
    assert gap.interval()[1:] == pytest.approx(expected.confidence_interval(), abs=0.01)
    assert gap.p_value() == pytest.approx(expected.pvalue, abs=0.01)


def test_answers_that_never_vary_give_no_interval():
    same = one_each([0.1] * 9)
    assert np.isnan([same.interval().low, same.p_value()]).all()


def test_a_difference_of_independent_shares_has_newcombes_interval():
    everyone = np.arange(400)
    judgments = pd.DataFrame({"participant": everyone, "case": everyone})
    some, none, gap = compared(judgments, everyone < 20, everyone < 200)
    _, low, high = gap.between_shares(some, none)
    expected = confint_proportions_2indep(20, 200, 0, 200, method="newcomb")
    assert (low, high) == pytest.approx(expected, abs=0.003)


def test_a_group_of_one_person_gives_no_interval_for_a_difference():
    judgments = crossed(4, 6)
    *_, gap = compared(judgments, judgments["case"], judgments["participant"] < 3)
    assert gap.estimate == 0
    assert np.isnan(gap.interval().low)


def test_unanimity_among_a_few_is_no_certainty():
    judgments = crossed(3, 50)
    assert Mean.of(judgments, pd.Series(np.ones(150))).share_interval().low < 0.5


def test_a_tied_vote_is_half_right():
    right = pd.Series([1.0, 1, 0, 1, 0, 0])
    assert majority_share(crossed(2, 3), right).estimate == 0.5


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5), st.booleans()), min_size=1))
def test_a_shares_interval_holds_it_and_stays_between_0_and_1(rows):
    judgments = pd.DataFrame(rows, columns=["participant", "case", "right"])
    right = judgments["right"].astype(float)
    for estimate, low, high in (
        Mean.of(judgments, right).share_interval(),
        majority_share(judgments, right),
    ):
        assert np.isnan(low) or 0 <= low <= estimate <= high <= 1
