import doctest
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from moew import (
    PAPER,
    MOEWClassifier,
    MOEWRegressor,
    Network,
    ObjectiveError,
    Recipe,
    estimators,
    search,
)
from moew.objectives import Accuracy, NegFPRGap, NegWorstClassError, NegWorstRelativeError

SMALL = {"n_batches": 2, "batch_size": 3, "random_state": 0}


def imbalanced(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    return X, (X[:, 0] + rng.normal(size=rows) > 1.5).astype(int)


@pytest.mark.filterwarnings("ignore:The validation data has no example")
@pytest.mark.filterwarnings("ignore:The model predicts the validation outcomes perfectly")
@pytest.mark.parametrize("estimator", [MOEWClassifier, MOEWRegressor])
def test_passes_scikit_learns_checks(estimator):
    results = check_estimator(estimator(**SMALL), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) >= 50


def test_keeps_the_best_model_its_weights_and_the_history():
    (X, y), (X_val, y_val), (X_test, y_test) = (imbalanced(seed=seed) for seed in range(3))
    objective = NegWorstClassError()
    model = MOEWClassifier(objective, random_state=0).fit(X, y, X_val=X_val, y_val=y_val)

    assert [row["batch"] for row in model.history_] == np.repeat(range(10), 5).tolist()
    assert model.best_score_ == max(row["score"] for row in model.history_)
    assert model.best_score_ == objective(y_val, model.predict_proba(X_val)[:, 1])
    plain = make_pipeline(StandardScaler(), LogisticRegression(C=10 / 3))
    before = objective(y_test, plain.fit(X, y).predict_proba(X_test))
    assert objective(y_test, model.predict_proba(X_test)) > before + 0.2
    plain.fit(X, y, logisticregression__sample_weight=model.sample_weight_)
    assert plain.predict_proba(X_test) == pytest.approx(model.predict_proba(X_test), abs=0.01)


def test_without_validation_data_it_holds_out_rows_and_their_side_columns():
    X, y = imbalanced()
    seen = {}

    def objective(y, output, X, *, row):
        seen.update(X=X, row=row)
        return roc_auc_score(y, output)

    model = MOEWClassifier(objective, **SMALL).fit(X, y, side={"row": np.arange(600)})
    assert model.held_out_.sum() == pytest.approx(150, abs=1)
    assert seen["row"].tolist() == np.flatnonzero(model.held_out_).tolist()
    assert (seen["X"] == X[model.held_out_]).all()
    assert ((model.sample_weight_ == 0) == model.held_out_).all()


def test_functions_see_the_users_labels_and_built_in_objectives_cope_with_them():
    X, y = imbalanced()
    frame, labels = pd.DataFrame(X, columns=list("abc")), pd.Series(np.array(["no", "yes"])[y])

    def recall(y, output):
        return recall_score(y, np.where(output > 0.5, "yes", "no"), pos_label="yes")

    objective = Accuracy() + NegFPRGap() + recall
    side = {"groups": pd.Series(np.where(X[:, 1] > 0, "north", "south"))}
    named = MOEWClassifier(objective, **SMALL).fit(frame, labels, side=side)
    assert set(named.predict(frame)) == {"no", "yes"}
    assert all(row["error"] is None for row in named.history_)


@pytest.mark.filterwarnings("ignore:The objective never varied")
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        "logistic",
        "hinge",
        "network",
        RandomForestClassifier(3),
        make_pipeline(StandardScaler(), LinearSVC()),
    ],
    ids=lambda model: str(model)[:8],
)
def test_every_classifier_gives_the_objective_the_promised_output(model, classes):
    if model == "network":
        pytest.importorskip("torch")
    y = np.arange(120) % classes
    X = 4 * np.eye(3)[y] + np.random.default_rng(0).normal(size=(120, 3))

    def objective(y_val, output):
        assert output.shape == ((30,) if classes == 2 else (30, 3))
        return Accuracy()(y_val, output)

    estimator = MOEWClassifier(objective, model=model, recipe=Recipe(steps=20), **SMALL)
    first = estimator.fit(X, y).predict_proba(X)
    assert estimator.score(X, y) > 0.9
    assert (estimator.fit(X, y).predict_proba(X) == first).all()


@pytest.mark.parametrize("model", ["ridge", Ridge()], ids=str)
def test_a_regressor_improves_its_objective(model):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 2))
    y = np.exp(0.5 * X[:, 0] + 0.4 * rng.normal(size=600))
    fitted = MOEWRegressor(NegWorstRelativeError([0.7, 1.5]), model=model, random_state=0).fit(X, y)
    assert fitted.best_score_ > fitted.history_[0]["score"] + 0.1


def test_the_papers_recipe_searches_the_unit_ball_of_a_four_wide_autoencoder():
    pytest.importorskip("torch")
    model = MOEWClassifier(recipe=replace(PAPER, steps=20), **SMALL).fit(*imbalanced())
    alphas = np.array([row["alpha"] for row in model.history_])
    assert alphas.shape == (6, 4)
    assert 0 < np.linalg.norm(alphas, axis=1).min() < np.linalg.norm(alphas, axis=1).max() <= 1


def test_candidates_that_fail_are_recorded_and_passed_over():
    outcomes = iter([np.nan, 0.3, ZeroDivisionError("no one flagged"), np.inf, 0.1, None])

    def objective(y, output):
        if isinstance(outcome := next(outcomes), Exception):
            raise outcome
        return outcome

    with pytest.warns(UserWarning, match="failed for 4 of 6"):
        model = MOEWClassifier(objective, **SMALL).fit(*imbalanced())
    assert model.best_score_ == 0.3
    assert [row["score"] for row in model.history_] == [None, 0.3, None, None, 0.1, None]
    assert model.history_[2]["error"] == "ZeroDivisionError: no one flagged"


def test_an_objective_that_always_fails_stops_the_search_with_its_own_error():
    with pytest.raises(ObjectiveError, match=r"all 15 candidates.*KeyError") as caught:
        MOEWClassifier(lambda y, output: {}["typo"]).fit(*imbalanced())
    assert isinstance(caught.value.__cause__, KeyError)


def test_a_class_missing_from_validation_is_still_learned():
    y = np.arange(90) % 3
    X = np.eye(3)[y]
    with pytest.warns(UserWarning, match=r"no example of \[2\]"):
        model = MOEWClassifier(NegWorstClassError(), **SMALL).fit(X, y, X_val=X[:2], y_val=y[:2])
    assert model.score(X, y) == 1


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({}, {"X_val": np.zeros((2, 3))}, "go together"),
        ({}, {"X_val": np.zeros((2, 4)), "y_val": [0, 1]}, "4 features"),
        ({}, {"X_val": np.zeros((3, 3)), "y_val": [0, 1, 7]}, r"training data lacks: \[7\]"),
        ({}, {"side": {"groups": [1, 2]}}, "'groups' has shape"),
        ({"objective": NegFPRGap()}, {}, "no side column 'groups'"),
        ({"objective": Accuracy}, {}, "Pass an instance"),
        ({"objective": "accuracy"}, {}, "function of"),
        ({"model": "forest"}, {}, "model must be one of"),
        ({"model": "ridge"}, {}, "not 'ridge'"),
        ({"model": Ridge()}, {}, "must be a classifier"),
        ({"model": KNeighborsClassifier()}, {}, "does not take sample_weight"),
        ({"recipe": "best"}, {}, "recipe must be"),
        ({"importance": "label"}, {}, "importance must be"),
        ({"validation_fraction": 25}, {}, "between 0 and 1"),
        ({"tol": 0}, {}, "tol == 0"),
        ({"max_iter": 0}, {}, "max_iter == 0"),
        ({"recipe": Recipe(zoom=2)}, {}, "zoom must be"),
    ],
)
def test_mistakes_are_named(parameters, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        MOEWClassifier(**parameters).fit(*imbalanced(), **arguments)


@pytest.mark.parametrize(("model", "classes"), [("logistic", 2), ("logistic", 3), ("hinge", 3)])
def test_the_solver_counts_its_steps_and_warns_if_it_stops_short(model, classes, recwarn):
    X, _ = imbalanced()
    y = np.digitize(X[:, 0] + imbalanced(seed=1)[0][:, 0], [0, 1][: classes - 1])
    estimator = MOEWClassifier(model=model, n_batches=1, batch_size=1, random_state=0)
    loose, tight = (estimator.set_params(tol=tol).fit(X, y).n_iter_ for tol in (1e-2, 1e-10))
    assert 1 <= loose < tight
    assert not recwarn
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert estimator.set_params(max_iter=2).fit(X, y).n_iter_ == 2


def test_apples_gpu_is_used_only_if_named(monkeypatch):
    torch = pytest.importorskip("torch")
    from moew.models.stacked import choose_device

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("mps"))
    assert (choose_device(None).type, choose_device("mps").type) == ("cpu", "mps")


@pytest.mark.parametrize("model", [Network(device="cpu"), "logistic"])
def test_the_autoencoder_stays_off_a_gpu_that_the_model_does_not_use(model, monkeypatch):
    torch = pytest.importorskip("torch")
    from moew import autoencoder

    devices = []
    monkeypatch.setattr(
        autoencoder, "choose_device", lambda name: devices.append(name) or torch.device(name)
    )
    MOEWClassifier(model=model, recipe=replace(PAPER, steps=2), **SMALL).fit(*imbalanced())
    assert devices == ["cpu"]


@pytest.mark.parametrize("module", [estimators, search])
def test_the_docstrings_examples_hold(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > failed == 0


def test_the_progress_bar_shows_only_on_request(capsys):
    MOEWClassifier(**SMALL).fit(*imbalanced())
    assert capsys.readouterr().err == ""
    MOEWClassifier(progress=True, **SMALL).fit(*imbalanced())
    assert "best=" in capsys.readouterr().err


@pytest.mark.parametrize("choice", [{"model": "network"}, {"recipe": PAPER}])
def test_without_torch_what_needs_it_says_so(choice, monkeypatch):
    monkeypatch.setattr("moew.models.network.find_spec", lambda name: None)
    with pytest.raises(ModuleNotFoundError, match="need PyTorch, which is not installed"):
        MOEWClassifier(**choice).fit([[0], [1]] * 9, [0, 1] * 9)


def test_linear_models_load_neither_torch_nor_django():
    script = (
        "import sys, moew; moew.MOEWClassifier().fit([[0], [1]] * 9, [0, 1] * 9);"
        "print({'torch', 'django'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
