import io

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

from moew import (
    Comparison,
    Interval,
    MOEWClassifier,
    Recipe,
    Split,
    compare,
    random_splits,
    with_weighting,
)
from moew.comparison import held_back_score
from moew.objectives import (
    AUC,
    Accuracy,
    Coverage,
    NegFPRGap,
    Objective,
    PrecisionAtRecall,
    WithTrainingRows,
)


def splits(repeats=1):
    """A feature that reveals the group, and groups whose base rates differ."""
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=1200)
    X = np.column_stack([rng.normal(size=1200), groups])
    y = X[:, 0] + 1.5 * groups + rng.normal(size=1200) > 0.75
    side = {"groups": groups, "row": np.arange(1200)}
    return list(random_splits(X, y, side=side, repeats=repeats, stratify=True, random_state=0))


def finish(run):
    while not run.done:
        run.step()
    return run


def test_splits_divide_the_rows_afresh_each_repeat():
    first, second = ([part.side["row"] for part in parts] for parts in splits(2))
    assert sorted(np.concatenate(first)) == list(range(1200))
    assert [len(rows) for rows in first] == pytest.approx([600, 300, 300], abs=2)
    assert set(first[2]) != set(second[2])


def test_moew_closes_a_gap_on_test_rows():
    estimator = MOEWClassifier(Accuracy() + 0.5 * NegFPRGap(), n_batches=5, random_state=0)
    comparison = compare(estimator, splits(6), measures={"gap": -1 * NegFPRGap()})
    uniform, importance, moew, *rivals = comparison.summary()
    assert [row["weighting"] for row in rivals] == ["threshold", "group_weights"]
    assert moew["gain_low"] > 0
    assert moew["gain"] == pytest.approx(moew["test"] - uniform["test"])
    assert abs(importance["gain"]) < 0.01
    assert comparison.gain(measure="gap").high < -0.1


@pytest.mark.parametrize(
    ("objective", "allowed", "rivals"),
    [
        (Accuracy() + NegFPRGap(), True, ["threshold", "group_weights", "group_thresholds"]),
        (Accuracy(Coverage(0.3)), True, ["group_weights", "group_thresholds"]),
        (PrecisionAtRecall(), True, ["group_weights"]),
        (AUC(), False, ["group_weights"]),
    ],
)
def test_only_rivals_that_could_change_the_score_are_run(objective, allowed, rivals):
    estimator = MOEWClassifier(objective, n_batches=1)
    assert compare(estimator, splits(), group_thresholds=allowed).weightings[3:] == rivals


def test_the_recommendation_heeds_only_held_back_rows_and_prefers_the_simple():
    def recommended(*held_back):
        flattered = {"validation": 9, "test": 9}
        rows = [
            {"repeat": i, "weighting": "moew", "held_back": score, **flattered}
            for i, score in enumerate(held_back)
        ]
        simple = {"weighting": "threshold", "held_back": 0, "validation": 0, "test": 0}
        return Comparison(rows + [row | simple for row in rows]).recommended()

    assert recommended(1, 2, 3) == "moew"
    assert recommended(-1, -2, -3) == recommended(-2, 0, 3) == "threshold"
    assert recommended(np.nan, np.nan) == "moew"


def test_a_search_that_only_fits_the_luck_of_validation_is_not_recommended():
    rng = np.random.default_rng(0)
    fresh = [
        [Split(rng.normal(size=(90, 5)), rng.integers(2, size=90)) for _ in "abc"] for _ in range(8)
    ]
    comparison = compare(MOEWClassifier(random_state=0), fresh, weightings=["uniform", "moew"])
    assert comparison.gain(measure="validation").low > 0.03
    assert comparison.recommended() == "uniform"


def test_no_model_is_recommended_for_the_precision_of_a_missed_recall():
    train, validation, held = splits()[0]
    trial = finish(MOEWClassifier(PrecisionAtRecall(0.8), random_state=0).start(train, validation))
    exact = PrecisionAtRecall(0.8)(held.y.astype(int), trial.model.output(held.X))
    assert held_back_score(trial, held) == exact != trial.evaluate(trial.objective, held)


def test_only_the_winner_meets_the_test_rows():
    scored = []

    class Watching(Objective):
        def bind(self, split, train):
            return lambda predict: scored.append(split.name) or predict(split).mean()

    compare(MOEWClassifier(Watching(), n_batches=2), splits(), weightings=["moew"])
    assert scored == ["validation"] * 11 + ["test"]


def test_training_rows_can_join_validation_but_never_test():
    ((train, validation, test),) = splits()
    counting = WithTrainingRows(lambda y, output, row: len(set(row)))
    (row,) = compare(MOEWClassifier(counting), splits(), weightings=["uniform"]).rows
    assert (row["validation"], row["test"]) == (len(train) + len(validation), len(test))


def test_an_objective_can_score_rows_of_its_own():
    rated = Split(np.array([[0.0, 0], [0.0, 1]]), np.zeros(2))

    class TreatsAlike(Objective):
        def bind(self, split, train):
            return lambda predict: -np.ptp(predict(rated))

    comparison = compare(MOEWClassifier(TreatsAlike(), random_state=0), splits())
    assert comparison.score("uniform").mean < -0.4 < -0.05 < comparison.score("moew").mean


@pytest.mark.parametrize("weighting", ["uniform", "importance"])
def test_baselines_train_as_many_random_models_with_fixed_weights(weighting):
    train, validation, _ = splits()[0]
    estimator = MOEWClassifier(
        model=LogisticRegression(), importance=lambda X, y: 1 + y, n_batches=2, batch_size=3
    )
    run = finish(with_weighting(estimator, weighting).start(train, validation))
    expected = 1.0 + train.y if weighting == "importance" else np.ones(len(train))
    assert len(run.history) == 6
    assert run.sample_weight == pytest.approx(expected / expected.mean())


def test_intervals_are_paired_by_repeat():
    uniform, moew = [0.1, 0.5, 0.9], [0.12, 0.53, 0.91]
    rows = [{"repeat": i, "weighting": "uniform", "test": uniform[i]} for i in (2, 0, 1)]
    rows += [{"repeat": i, "weighting": "moew", "test": moew[i]} for i in range(3)]
    gain = Comparison(rows).gain()
    expected = stats.ttest_rel(moew, uniform).confidence_interval()
    assert (gain.low, gain.high) == pytest.approx(tuple(expected))
    assert Comparison(rows[:1]).score("uniform") == Interval(0.9, None, None)


def plain(parts, **measures):
    return compare(MOEWClassifier(random_state=0), parts, weightings=["uniform"], measures=measures)


def reach(interval):
    return (interval.high - interval.low) / 2


@pytest.mark.parametrize("decimals", [0, 9])  # With none, most rows have hundreds of equals.
def test_the_luck_of_the_sample_stays_in_an_interval_even_if_splits_are_stratified(decimals):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1600, 1)).round(decimals)
    y = X[:, 0] + rng.normal(size=1600) > 0
    parts = random_splits(X, y, repeats=20, stratify=True, random_state=0)
    comparison = plain(parts, rate=lambda y, output: y.mean())
    assert len({row["rate"] for row in comparison.rows}) == 1
    error = 0.5 * np.sqrt(1 / 1600 + (1 / 400 - 1 / 1600) / 20)
    assert reach(comparison.score("uniform", "rate")) == pytest.approx(2.09 * error, rel=0.4)


def test_how_the_models_differ_between_repeats_is_no_error():
    class Shifted(Objective):
        def bind(self, split, train):
            shift = np.random.default_rng(train.side["row"]).normal()
            return lambda predict: shift + predict(split).mean()

    comparison = plain(splits(5), shifted=Shifted(), level=lambda y, output: output.mean())
    shifted, level = (comparison.score("uniform", key) for key in ("shifted", "level"))
    assert reach(shifted) == pytest.approx(reach(level))


def test_fresh_samples_get_students_interval():
    rng = np.random.default_rng(0)
    fresh = [[Split(rng.normal(size=(40, 2)), np.arange(40) % 2) for _ in "abc"] for _ in "abc"]
    independent = plain(fresh)
    expected = stats.ttest_1samp([row["test"] for row in independent.rows], 0).confidence_interval()
    assert independent.score("uniform").low == pytest.approx(expected.low)


def test_an_interval_allows_for_a_gap_looking_larger_on_few_rows():
    rng = np.random.default_rng(0)
    X, groups = rng.normal(size=(2000, 1)), rng.integers(6, size=2000)
    y = X[:, 0] + rng.normal(size=2000) > 0
    parts = random_splits(X, y, side={"groups": groups}, random_state=0)
    gap = plain(parts, gap=-1 * NegFPRGap()).score("uniform", "gap")
    assert gap.mean > 0.12
    assert gap.low == 0  # The groups are alike.


def test_scores_that_halves_cannot_measure_take_nadeau_and_bengios_interval():
    rated = Split(np.array([[0.0, 0], [1.0, 1]]), np.zeros(2))

    class OnOwnRows(Objective):
        def bind(self, split, train):
            return lambda predict: predict(rated).mean() + predict(split).mean()

    comparison = plain(splits(5), own=OnOwnRows(), total=lambda y, output: 2.0 * output @ y)
    for key in ("own", "total"):
        error = np.std([row[key] for row in comparison.rows], ddof=1) * np.sqrt(1 / 5 + 1 / 3)
        expected = stats.t.ppf(0.975, 4) * error
        assert reach(comparison.score("uniform", key)) == pytest.approx(expected, rel=0.01)


@pytest.mark.filterwarnings("ignore:The")
@pytest.mark.parametrize("seed", range(4))
def test_no_interval_leaves_its_range_or_misses_its_mean(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(80, 2))
    y, side = X[:, 0] + 0.2 * rng.normal(size=80) > 0, {"groups": X[:, 1] > 0}
    measures = {"gap": -1 * NegFPRGap(), "own": lambda y, output: np.mean((output > 0.5) == y)}
    estimator = MOEWClassifier(Accuracy() + 0.5 * NegFPRGap(), n_batches=1, random_state=0)
    parts = random_splits(X, y, side=side, repeats=3, stratify=True, random_state=seed)
    comparison = compare(estimator, parts, measures=measures)
    for measure, low, high in [("test", -0.5, 1), ("gap", 0, 1), ("own", 0, 1)]:
        score, gain = comparison.score("moew", measure), comparison.gain(measure=measure)
        assert low <= score.low <= score.mean <= score.high <= high
        assert low - high <= gain.low <= gain.mean <= gain.high <= high - low


def test_a_declared_range_overrules_the_guess_that_scores_are_rates():
    rows = [{"repeat": i, "weighting": "moew", "test": r} for i, r in enumerate([0.01, 0.3])]
    assert Comparison(rows).score("moew").low == 0
    assert Comparison(rows, ranges={"test": (-1, 1)}).score("moew").low == -1


@pytest.mark.parametrize("model", ["logistic", "network"])
@pytest.mark.slow
def test_a_run_handed_on_through_npz_after_every_batch_ends_the_same(model):
    if model == "network":
        pytest.importorskip("torch")
    train, validation, test = splits()[0]
    estimator = MOEWClassifier(model=model, recipe=Recipe(steps=10), n_batches=3, random_state=1)
    whole, run = finish(estimator.start(train, validation)), estimator.start(train, validation)
    while not run.done:
        run.step()
        file = io.BytesIO()
        np.savez(file, **run.state())
        file.seek(0)
        run = estimator.start(train, validation, state=np.load(file, allow_pickle=False))
    assert run.history == whole.history
    assert run.model.output(test.X) == pytest.approx(whole.model.output(test.X))
    with pytest.raises(ValueError, match="different training data"):
        estimator.start(test, validation, state=run.state())
