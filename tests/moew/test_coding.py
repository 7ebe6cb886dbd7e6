"""A function written for either coding of the labels gives the same model, or else an error."""

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, f1_score, recall_score, roc_auc_score

from moew import MOEWClassifier, compare, random_splits
from moew.objectives import Accuracy, WeightedSum

pytestmark = pytest.mark.filterwarnings("error")

CODINGS = [[1, 2], [-1, 1], [0, 5], ["no", "yes"]]


def data(threshold=0.4):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 3))
    return X, (X[:, 0] + rng.normal(size=400) > threshold).astype(int)


def scores(objective, X, y):
    model = MOEWClassifier(objective, n_batches=2, random_state=0)
    return [row["score"] for row in model.fit(X, y, side={"groups": X[:, 1] > 0}).history_]


def accuracy(y, output):
    return ((output > 0.5) == y).mean()


def gap(y, output, groups):
    return -np.ptp([output[(y == 0) & (groups == group)].mean() for group in (0, 1)])


FOR_0_AND_1 = [
    accuracy,
    Accuracy() + gap,
    lambda y, output: f1_score(y, output > 0.5),
    lambda y, output: min((output[y == 1] > 0.5).mean(), (output[y == 0] <= 0.5).mean()),
    lambda y, output: roc_auc_score(y, output),
    WeightedSum([(1, Accuracy()), (-1, lambda y, output: (output[y == 1] <= 0.5).mean())]),
]


@pytest.mark.parametrize("threshold", [-0.7, 1.2])
@pytest.mark.parametrize("objective", FOR_0_AND_1)
def test_a_function_for_0_and_1_gets_them(objective, threshold):
    X, y = data(threshold)
    expected = scores(objective, X, y)
    for labels in CODINGS:
        assert scores(objective, X, np.array(labels)[y]) == expected, labels


@pytest.mark.parametrize("threshold", [-0.7, 1.2])
@pytest.mark.parametrize("labels", CODINGS)
def test_a_function_for_the_users_own_labels_gets_those(labels, threshold):
    X, y = data(threshold)
    own, expected = np.array(labels), scores(accuracy, X, y)
    assert scores(lambda y, output: np.mean((output > 0.5) == (y == own[1])), X, own[y]) == expected
    assert scores(lambda y, output: np.mean(own[1 * (output > 0.5)] == y), X, own[y]) == expected


def test_a_squared_error_is_not_fooled_by_the_scale_of_the_labels():
    X, y = data(-0.7)
    expected = scores(lambda y, output: -brier_score_loss(y, output), X, y)
    assert scores(lambda y, output: -np.mean((output - y) ** 2), X, y + 1) == pytest.approx(
        expected
    )


def test_more_classes_are_tried_too():
    X, _ = data()
    y = np.digitize(X[:, 0] + np.sin(np.arange(400)), [-0.5, 0.5])
    expected = pytest.approx(scores(Accuracy(), X, y))
    assert scores(lambda y, output: np.mean(output.argmax(1) == y), X, y + 1) == expected
    assert scores(lambda y, output: np.mean(output.argmax(1) + 1 == y), X, y + 1) == expected


def test_a_function_that_fits_both_codings_differently_is_refused():
    def either(y, output, groups):
        return -np.ptp([output[(y == 1) & (groups == group)].mean() for group in (0, 1)])

    X, y = data()
    with pytest.raises(ValueError, match=r"whether either was written for your labels, \[1, 2\]"):
        scores(Accuracy() + either, X, y + 1)


def test_measures_are_recoded_whichever_way_they_run():
    X, y = data()
    measures = {
        "error": lambda y, output: 1 - accuracy(y, output),
        "recall": lambda y, output: recall_score(y, 1 + (output > 0.5), pos_label=2),
    }
    splits = random_splits(X, y + 1, repeats=1, random_state=0)
    (row,) = compare(MOEWClassifier(), splits, measures=measures, weightings=["uniform"]).rows
    assert row["error"] == pytest.approx(1 - row["test"])
    assert 0.4 < row["recall"] < 0.8
