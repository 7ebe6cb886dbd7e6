"""A model makes the decisions that were scored, on any rows and one row at a time."""

import json

import numpy as np
import pytest
from sklearn.metrics import f1_score

from moew import (
    DecisionRule,
    MOEWClassifier,
    MOEWRegressor,
    Split,
    final_scores,
    objectives,
    with_weighting,
)
from moew.objectives import (
    AUC,
    Accuracy,
    CostPerWrongImpression,
    Coverage,
    NegFPRGap,
    NegWorstClassError,
    NegWorstRelativeError,
    PositiveRate,
    Precision,
    PrecisionAtRecall,
    Recall,
    ShiftedThresholds,
    SubjectTo,
    Threshold,
    TopShareGrade,
    TruePositiveRate,
    WithTrainingRows,
)

FAIR = Accuracy() + 0.5 * NegFPRGap()


def sample(seed, rows=600, decimals=9):
    rng = np.random.default_rng(seed)
    groups = rng.integers(2, size=rows)
    X = np.column_stack([rng.normal(size=rows) + groups, rng.normal(size=rows)]).round(decimals)
    y = (X[:, 0] + rng.normal(size=rows) > 1).astype(int)
    amounts = dict.fromkeys(["costs", "impressions", "grades"], rng.uniform(1, 2, rows))
    return Split(X, y, {"groups": np.array(["a", "b"])[groups], **amounts})


def fitted(estimator, train, validation):
    sides = {"side": train.side, "side_val": validation.side}
    estimator.set_params(n_batches=2, random_state=0)
    return estimator.fit(train.X, train.y, X_val=validation.X, y_val=validation.y, **sides)


@pytest.mark.parametrize("decimals", [0, 9])  # With none, many rows tie.
@pytest.mark.parametrize(
    ("rule", "threshold"),
    [
        (Threshold(0.3), "fixed"),
        (Coverage(0.2), "fixed"),
        (Coverage(0.2), "by_group"),
        (Recall(0.8), "fixed"),
        (ShiftedThresholds(0.2), "fixed"),
        (Threshold(), "tuned"),
        (Threshold(), "by_group"),
    ],
)
def test_predict_gives_the_decisions_that_were_scored(rule, threshold, decimals):
    train, validation, test = (sample(seed, decimals=decimals) for seed in range(3))
    estimator = MOEWClassifier(Accuracy(rule) + 0.5 * NegFPRGap(rule), threshold=threshold)
    model, run = fitted(estimator, train, validation), estimator.start(train, validation)
    while not run.done:
        run.step()
    scored = final_scores(run, test, {"flagged": PositiveRate(rule)})
    decisions = model.predict(test.X, groups=test.groups)
    assert FAIR(test.y, decisions, groups=test.groups) == pytest.approx(scored["test"], abs=1e-12)
    assert decisions.mean() == scored["flagged"]
    alone = [model.predict(test.X[[row]], groups=test.groups[[row]])[0] for row in range(30)]
    assert alone == decisions[:30].tolist()
    saved = json.loads(json.dumps(model.decision_rule_.to_dict()))
    assert DecisionRule.from_dict(saved) == model.decision_rule_


class OwnAccuracy(Accuracy):
    pass


def precision(rows, flagged):
    return rows.y[flagged].mean()


def accuracy(rows, flagged):
    return (flagged == rows.y).mean()


def cost_per_impression(rows, flagged):
    costs, impressions = rows.side["costs"], rows.side["impressions"]
    return costs[flagged & (rows.y == 1)].sum() / impressions[flagged & (rows.y == 0)].sum()


def gap(rows, flagged):
    return np.ptp([flagged[(rows.y == 0) & (rows.groups == name)].mean() for name in "ab"])


def worst_error(rows, flagged):
    return max(flagged[rows.y == 0].mean(), 1 - flagged[rows.y == 1].mean())


SHARE = Coverage(0.3)
BY_HAND = [
    (Accuracy(SHARE), accuracy),
    (PositiveRate(Recall(0.8)), lambda rows, flagged: flagged.mean()),
    (Precision(SHARE), precision),
    (TruePositiveRate(SHARE), lambda rows, flagged: flagged[rows.y == 1].mean()),
    (NegWorstClassError(SHARE), lambda *given: -worst_error(*given)),
    (NegFPRGap(SHARE), lambda *given: -gap(*given)),
    (PrecisionAtRecall(0.8), precision),
    (CostPerWrongImpression(0.3), cost_per_impression),
    (TopShareGrade(0.3), lambda rows, flagged: rows.side["grades"][flagged].mean()),
    (OwnAccuracy(SHARE), accuracy),
    (Accuracy() + PrecisionAtRecall(0.8), lambda *given: accuracy(*given) + precision(*given)),
    (PrecisionAtRecall(0.8) + NegFPRGap(), lambda *given: precision(*given) - gap(*given)),
    (SubjectTo(PrecisionAtRecall(0.8), NegFPRGap(), at_least=-1), precision),
    (WithTrainingRows(PrecisionAtRecall(0.8)), precision),
]


@pytest.mark.parametrize(("objective", "by_hand"), BY_HAND)
def test_every_objective_with_a_rule_scores_the_decisions_of_predict(objective, by_hand):
    train, validation, test = (sample(seed) for seed in range(3))
    model = fitted(MOEWClassifier(objective), train, validation)
    run = model.start(train, validation)
    while not run.done:
        run.step()
    scored, flagged = final_scores(run, test, {"accuracy": Accuracy()}), model.predict(test.X) == 1
    assert scored["test"] == pytest.approx(by_hand(test, flagged), abs=1e-12)
    assert scored["accuracy"] == pytest.approx(accuracy(test, flagged), abs=1e-12)


def test_no_objective_with_a_rule_is_left_untested():
    ruled = {kind for kind in vars(objectives).values() if hasattr(kind, "rule")}
    assert ruled <= {type(objective) for objective, _ in BY_HAND}


def test_a_rule_is_set_on_the_training_rows_too_if_they_are_scored():
    train, validation = sample(0), sample(1)
    model = fitted(MOEWClassifier(WithTrainingRows(Precision(SHARE))), train, validation)
    assert model.predict(np.vstack([train.X, validation.X])).mean() == 0.3


def test_a_share_and_a_recall_are_met_on_the_validation_rows():
    train, validation = sample(0), sample(1)
    covering = fitted(MOEWClassifier(Accuracy(Coverage(0.2))), train, validation)
    assert covering.predict(validation.X).mean() == 0.2
    finding = fitted(MOEWClassifier(PrecisionAtRecall(0.9)), train, validation)
    flagged = finding.predict(validation.X) == 1
    assert 0.9 <= flagged[validation.y == 1].mean() < 0.91
    assert validation.y[flagged].mean() == finding.best_score_


def test_a_plain_function_is_scored_at_the_tuned_threshold():
    train, validation = sample(0), sample(1)
    estimator = MOEWClassifier(lambda y, output: f1_score(y, output > 0.5))
    plain, tuned = (
        fitted(with_weighting(estimator, name), train, validation)
        for name in ("uniform", "threshold")
    )
    assert tuned.decision_rule_.threshold < 0.5
    assert f1_score(validation.y, tuned.predict(validation.X)) == tuned.best_score_
    assert tuned.best_score_ > plain.best_score_


def test_thresholds_by_group_close_a_gap_and_ask_for_the_groups():
    estimator = with_weighting(MOEWClassifier(FAIR), "group_thresholds")
    model, test = fitted(estimator, sample(0, 3000), sample(1, 1500)), sample(2, 20_000)
    decisions = model.predict(test.X, groups=test.groups)
    assert NegFPRGap()(test.y, decisions, groups=test.groups) > -0.03
    assert NegFPRGap()(test.y, model.predict_proba(test.X)[:, 1], groups=test.groups) < -0.12
    unseen = model.predict(test.X, groups=["c"] * len(test))
    assert (unseen == (model.predict_proba(test.X)[:, 1] > model.decision_rule_.threshold)).all()
    with pytest.raises(ValueError, match="needs groups="):
        model.predict(test.X)


def test_offsets_serve_more_classes_and_quantities():
    train, validation = sample(0), sample(1)
    for estimator, target in [
        (MOEWClassifier(NegWorstClassError()), lambda z: np.digitize(z, [-1, 2])),
        (MOEWRegressor(NegWorstRelativeError([9, 12])), lambda z: 10 + 2 * z),
    ]:
        first, second = (
            Split(s.X, target(s.X[:, 0] + np.sin(np.arange(600)))) for s in (train, validation)
        )
        plain, tuned = (
            fitted(with_weighting(estimator, name), first, second)
            for name in ("uniform", "threshold")
        )
        output = tuned.predict(second.X)
        output = np.eye(3)[output] if hasattr(tuned, "classes_") else output
        assert estimator.objective(second.y, output) == pytest.approx(tuned.best_score_)
        assert tuned.best_score_ > plain.best_score_


@pytest.mark.parametrize(
    ("objective", "threshold"), [(AUC(), "tuned"), (Accuracy(Coverage(0.2)), "tuned"), (FAIR, 0.3)]
)
def test_a_threshold_setting_that_could_do_nothing_is_refused(objective, threshold):
    with pytest.raises(ValueError, match="threshold"):
        fitted(MOEWClassifier(objective, threshold=threshold), sample(0), sample(1))
