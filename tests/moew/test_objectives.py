import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import make_scorer, precision_recall_curve, roc_auc_score

from moew import Split
from moew.objectives import (
    AUC,
    Accuracy,
    CostPerWrongImpression,
    Coverage,
    NegFPRGap,
    NegMeanSquaredError,
    NegWorstClassError,
    NegWorstRelativeError,
    PositiveRate,
    PrecisionAtRecall,
    ShiftedThresholds,
    SubjectTo,
    Threshold,
    TopShareGrade,
    WeightedSum,
)
from moew.objectives.base import as_objective
from moew.splits import as_split

Y = np.array([1, 0, 1, 0, 0, 1, 0, 0])
OUTPUT = np.array([0.9, 0.8, 0.7, 0.6, 0.4, 0.3, 0.2, 0.1])
GROUPS = np.array(list("aaaabbba"))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(seed=st.integers(0, 999), recall=st.sampled_from([0.1, 0.5, 0.95, 1.0]))
def test_precision_at_recall_is_a_point_on_scikit_learns_curve(seed, recall):
    rng = np.random.default_rng(seed)
    y, output = rng.integers(2, size=40), rng.integers(10, size=40) / 10
    precisions, recalls, _ = precision_recall_curve(y, output)
    expected = precisions[recalls >= recall][-1]
    assert PrecisionAtRecall(recall)(y, output) == pytest.approx(expected)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(seed=st.integers(0, 999))
def test_ties_keep_the_coverage_exact_and_the_order_of_rows_irrelevant(seed):
    rng = np.random.default_rng(seed)
    y, output, order = np.arange(40) % 2, rng.integers(3, size=40) / 3, rng.permutation(40)
    assert PositiveRate(Coverage(0.25))(y, output) == pytest.approx(0.25)
    accuracy = Accuracy(Coverage(0.25))
    assert accuracy(y, output) == pytest.approx(accuracy(y[order], output[order]))


def test_accuracy_by_each_rule():
    assert Accuracy()(Y, OUTPUT) == 5 / 8
    assert Accuracy(Threshold(0.85))(Y, OUTPUT) == 6 / 8
    assert Accuracy(Coverage(0.75))(Y, OUTPUT) == 5 / 8


def test_worst_class_error_ignores_a_class_that_is_absent():
    assert NegWorstClassError()(Y, OUTPUT) == -2 / 5
    assert NegWorstClassError()([0, 0, 2, 2], np.eye(3)[[0, 1, 2, 2]]) == -0.5


def test_fpr_gap_at_a_threshold_and_at_a_coverage():
    assert NegFPRGap()(Y, OUTPUT, groups=GROUPS) == pytest.approx(-2 / 3)
    assert NegFPRGap(Coverage(0.25))(Y, OUTPUT, groups=GROUPS) == pytest.approx(-1 / 3)


def test_fpr_gap_leaves_out_a_group_without_negatives_and_refuses_a_single_group():
    groups = np.where(Y == 1, "c", GROUPS)
    assert NegFPRGap()(Y, OUTPUT, groups=groups) == pytest.approx(-2 / 3)
    with pytest.raises(ValueError, match=r"two groups with negative examples.*\['a'\]"):
        NegFPRGap(among=["a", "c"])(Y, OUTPUT, groups=groups)


def test_shifted_thresholds_equalise_training_fpr_at_the_coverage():
    rng = np.random.default_rng(0)
    groups, y = rng.integers(3, size=3000), rng.integers(2, size=3000)
    output = (rng.random(3000) + 0.5 * y + 0.3 * groups) / 2.2
    rule = ShiftedThresholds(0.4)
    assert NegFPRGap(Coverage(0.4))(y, output, groups=groups) < -0.3
    assert NegFPRGap(rule)(y, output, groups=groups) > -0.01
    assert PositiveRate(rule)(y, output, groups=groups) == pytest.approx(0.4, abs=0.002)


def test_shifted_thresholds_come_from_training_and_cover_an_unseen_group():
    train = Split(OUTPUT[:, None], Y, {"groups": GROUPS})
    scored = Split([[0.99], [0.98], [0.01]], [0, 0, 1], {"groups": ["a", "new", "new"]})
    decide = ShiftedThresholds(0.3).bind(scored, train)
    assert decide(lambda split: split.X[:, 0]).tolist() == [1, 1, 0]


def test_cost_per_wrong_impression_stays_finite_without_mistakes():
    side = {"costs": np.arange(1, 9), "impressions": np.full(8, 10)}
    assert CostPerWrongImpression(0.5)(Y, OUTPUT, **side) == (1 + 3) / 20
    assert CostPerWrongImpression(1 / 8)(Y, OUTPUT, **side) == 1


def test_top_share_grade():
    assert TopShareGrade(0.25)(Y, OUTPUT, grades=[5, 2, 0, 0, 0, 0, 0, 9]) == 3.5


def test_worst_relative_error_is_the_same_on_logs():
    prices, predicted = np.array([10, 17, 20, 100]), np.array([12, 17, 23, 95])
    assert NegWorstRelativeError([17, 25, 42])(prices, predicted) == pytest.approx(-0.15)
    on_logs = NegWorstRelativeError([17, 25, 42], log=True)
    assert on_logs(np.log(prices), np.log(predicted)) == pytest.approx(-0.15)
    assert NegMeanSquaredError()(prices, predicted) == -9.5


def test_sums_take_plain_functions_and_their_side_columns():
    def share_in_a(y, output, *, groups):
        return np.mean(groups == "a")

    expected = pytest.approx(5 / 8 - 1 / 3 + 5 / 8)
    assert (Accuracy() + 0.5 * NegFPRGap() + share_in_a)(Y, OUTPUT, groups=GROUPS) == expected
    assert WeightedSum([(2, share_in_a)])(Y, OUTPUT, groups=GROUPS) == 10 / 8


def test_meeting_a_constraint_beats_any_miss_and_a_near_miss_beats_a_far_one():
    def score(value, constraint):
        return SubjectTo(lambda y, o: value, lambda y, o: constraint, at_least=0.5)(Y, OUTPUT)

    assert score(0.2, 0.5) == 0.2
    assert score(0.0, 0.5) > score(1.0, 0.499) > score(1.0, 0.1)
    assert np.isnan(score(1.0, np.nan))
    with pytest.raises(ValueError, match="lower floor"):
        score(-7.0, 0.9)


@pytest.mark.parametrize(
    ("objective", "y", "side", "message"),
    [
        (NegFPRGap(), Y, {}, "no side column 'groups'"),
        (NegFPRGap(), Y, {"groups": GROUPS[:3]}, "has 8 rows"),
        (NegFPRGap(), Y, {"groups": [*GROUPS[1:], None]}, "missing values"),
        (NegFPRGap(), Y, {"groups": [*Y[1:], np.nan]}, "missing values"),
        (PrecisionAtRecall(), Y * 0, {}, "no positives"),
        (PrecisionAtRecall(), Y * 2, {}, "two classes"),
        (Accuracy(), GROUPS, {}, "needs classes"),
        (TopShareGrade(), Y, {"grades": Y * np.nan}, "finite numbers"),
        (NegWorstRelativeError([1]), Y, {}, "target is zero"),
    ],
)
def test_unusable_data_is_named(objective, y, side, message):
    with pytest.raises(ValueError, match=message):
        objective(y, OUTPUT, **side)


def test_a_percentage_in_place_of_a_share_is_refused():
    with pytest.raises(ValueError, match="at most 1, not 95"):
        PrecisionAtRecall(95)


def test_auc_is_scikit_learns():
    y, output = [0, 1, 1, 0, 1, 0], [0.2, 0.2, 0.9, 0.5, 0.4, 0.1]
    assert AUC()(y, output) == pytest.approx(roc_auc_score(y, output))


def test_a_scikit_learn_scorer_is_refused_by_name():
    with pytest.raises(TypeError, match="not a scikit-learn scorer"):
        as_objective(make_scorer(roc_auc_score))


def test_side_columns_may_be_a_data_frame():
    split = as_split([[0], [1]], [0, 1], pd.DataFrame({"groups": ["a", "b"]}))
    assert split.column("groups").tolist() == ["a", "b"]
