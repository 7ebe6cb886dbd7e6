"""A user's estimator gets X as it was given, and side columns follow their rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from moew import MOEWClassifier, MOEWRegressor, Split, compare, random_splits
from moew.objectives import Accuracy, NegFPRGap, WithTrainingRows

SMALL = {"n_batches": 2, "batch_size": 2, "random_state": 0}
FAIR = Accuracy() + 0.5 * NegFPRGap()

pytestmark = pytest.mark.filterwarnings("error")


def loans(rows=400):
    """Words, numbered categories whose order means nothing, gaps, and a shuffled index."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "income": rng.normal(size=rows),
            "debt": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows)),
            "region": pd.Categorical(rng.choice(["north", "south"], rows)),
            "branch": pd.Categorical(rng.choice([10, 20, 30], rows)),
        },
        index=rng.permutation(rows),
    )
    return X, X["income"] + 2 * (X["branch"] == 20) + rng.normal(size=rows) > 0.7


def boosted_trees():
    return HistGradientBoostingClassifier(max_iter=5, random_state=0)


def lightgbm():
    return pytest.importorskip("lightgbm").LGBMClassifier(
        n_estimators=5, random_state=0, n_jobs=1, verbose=-1
    )


def named_columns(scaler=None, final=None):
    columns = make_column_transformer(
        (scaler or StandardScaler(), ["income"]), (OneHotEncoder(), ["region", "branch"])
    )
    return make_pipeline(columns, final or LogisticRegression())


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("make", [boosted_trees, lightgbm, named_columns])
def test_the_winner_is_the_estimator_fitted_alone_with_the_winning_weights(make, routing):
    X, y = loans()
    with config_context(enable_metadata_routing=routing):
        model = MOEWClassifier(model=make(), importance="covariates", **SMALL).fit(X, y)
        probabilities = model.predict_proba(X)
    rows = ~model.held_out_
    keyword = "logisticregression__sample_weight" if make is named_columns else "sample_weight"
    alone = make().fit(X[rows], y[rows], **{keyword: model.sample_weight_[rows]})
    assert probabilities == pytest.approx(alone.predict_proba(X))
    assert list(model.feature_names_in_) == list(X)


@pytest.mark.parametrize("scaler_asks", [True, None])
def test_with_routing_the_weights_go_to_the_steps_that_ask(scaler_asks):
    X, y = loans()
    with config_context(enable_metadata_routing=True):
        pipeline = named_columns(
            StandardScaler().set_fit_request(sample_weight=scaler_asks),
            LogisticRegression().set_fit_request(sample_weight=True),
        )
        model = MOEWClassifier(model=pipeline, importance=lambda X, y: 1 + 4 * y, **SMALL).fit(X, y)
    rows = ~model.held_out_
    mean = np.average(
        X["income"][rows], weights=model.sample_weight_[rows] if scaler_asks else None
    )
    scaler = model.model_.estimator[0].named_transformers_["standardscaler"]
    assert scaler.mean_ == pytest.approx([mean])
    features, weights = model.model_.estimator[0].transform(X[rows]), model.sample_weight_[rows]
    alone = LogisticRegression().fit(features, y[rows], weights)
    assert model.model_.estimator[-1].coef_ == pytest.approx(alone.coef_)


@pytest.mark.parametrize("routing", [False, True])
def test_a_grid_search_hands_the_weights_on(routing):
    X, y = loans()
    X, grid = X[["income"]], GridSearchCV(LogisticRegression(), {"C": [1.0]}, cv=2)
    with config_context(enable_metadata_routing=routing):
        model = MOEWClassifier(model=grid, importance=lambda X, y: 1 + 4 * y, **SMALL).fit(X, y)
    rows = ~model.held_out_
    alone = LogisticRegression().fit(X[rows], y[rows], model.sample_weight_[rows])
    assert model.predict_proba(X) == pytest.approx(alone.predict_proba(X))


def test_numbered_categories_stay_categories_through_splits_and_pooled_rows():
    X, y = loans()
    X = X.drop(columns="region")
    estimator = MOEWClassifier(WithTrainingRows(Accuracy()), model=boosted_trees(), **SMALL)
    train, validation, _ = next(random_splits(X, y, random_state=0))
    run = estimator.start(train, validation)
    run.step()
    assert run.model.estimator.is_categorical_.tolist() == [False, False, True]
    assert isinstance(train.X, np.ndarray)
    assert compare(estimator, random_splits(X, y, repeats=2, random_state=0)).overlap > 0


def test_a_split_whose_features_are_replaced_forgets_the_old_ones():
    X, y = loans()
    split = Split(X[["income", "branch"]], y)
    assert replace(split, name="test").given is split.given
    assert (replace(split, X=-split.X).given == -split.X).all()


def test_a_regressor_takes_a_frame_for_validation_too():
    X, _ = loans()
    trees = HistGradientBoostingRegressor(max_iter=5, learning_rate=0.3)
    model = MOEWRegressor(model=trees, **SMALL)
    model.fit(X[:300], X["income"][:300], X_val=X[300:], y_val=X["income"][300:])
    assert model.score(X, X["income"]) > 0.9
    assert model.n_iter_ == 5


def test_text_and_sparse_matrices_reach_the_estimator():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    said = np.where(rng.random(200) < 0.9, y, 1 - y)
    texts = [f"{('bad', 'good')[word]} word{rng.integers(30)}" for word in said]
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression())
    assert MOEWClassifier(model=pipeline, **SMALL).fit(texts, y).score(texts, y) > 0.8
    counts = sparse.coo_array(CountVectorizer().fit_transform(texts))
    estimator = MOEWClassifier(model=LogisticRegression(), importance="covariates", **SMALL)
    assert estimator.fit(counts, y).score(counts, y) > 0.8
    assert compare(estimator, random_splits(counts, y, repeats=2, random_state=0)).overlap > 0


def test_a_built_in_model_says_that_it_reads_categories_as_numbers():
    X, y = loans()
    with pytest.warns(UserWarning, match=r"\['branch'\] hold categories"):
        MOEWClassifier(**SMALL).fit(X[["income", "branch"]], y)


def test_groups_may_be_a_frame_of_one_column_or_several():
    X, y = loans()
    crossed = X["region"].astype(str) + ", " + X["branch"].astype(str)

    def history(groups, objective=FAIR):
        estimator = MOEWClassifier(objective, **SMALL)
        return estimator.fit(X[["income"]], y, side={"groups": groups}).history_

    assert history(X[["region"]]) == history(X["region"].to_numpy())
    assert history(X[["region", "branch"]]) == history(crossed) != history(X["region"])
    by_tuple, by_name = [("north", 10), ("south", 30)], ["north, 10", "south, 30"]
    assert history(X[["region", "branch"]], NegFPRGap(among=by_tuple)) == history(
        crossed, NegFPRGap(among=by_name)
    )
    with pytest.raises(ValueError, match="missing values"):
        history(X[["region", "debt"]])


def test_crossings_that_read_alike_stay_apart():
    groups = pd.DataFrame({"first": ["a, b", "a"], "second": ["c", "b, c"]})
    assert len(set(Split(np.eye(2), [0, 1], {"groups": groups}).groups)) == 2


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("as_side", [dict, lambda side: pd.concat(side, axis="columns")])
def test_side_columns_follow_their_rows_through_cross_validation(as_side, routing):
    X, y = loans()
    side = as_side({"groups": X[["region", "branch"]], "income": X[["income"]]})

    def objective(y, output, X, *, income, groups):
        assert (income == X).all()
        return FAIR(y, output, groups=groups)

    with config_context(enable_metadata_routing=routing):
        estimator = MOEWClassifier(objective, **SMALL)
        folds = ShuffleSplit(2, random_state=0)
        scores = cross_val_score(estimator, X[["income"]], y, params={"side": side}, cv=folds)
    assert scores.min() > 0.55


def test_a_dict_of_arrays_that_cross_validation_cannot_cut_names_the_remedy():
    X, y = loans()
    side, features = {"groups": X["region"].to_numpy()}, X[["income"]].to_numpy()
    estimator = MOEWClassifier(FAIR, **SMALL)
    with pytest.raises(ValueError, match="give side as a DataFrame"):
        cross_val_score(estimator, features, y.to_numpy(), params={"side": side}, cv=2)
    scores = cross_val_score(estimator, features, y, params={"side": pd.DataFrame(side)}, cv=2)
    assert scores.min() > 0.55
