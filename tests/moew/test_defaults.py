"""When a search closes in, and when it scores on the training rows too."""

import json

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from moew import MOEWClassifier, Recipe, Search, Split
from moew.objectives import Accuracy, NegFPRGap, WithTrainingRows

FAIR = Accuracy() + 0.5 * NegFPRGap()


def sample(seed, rows=800, features=2, shift=0.0, flipped=0.0):
    rng = np.random.default_rng(seed)
    groups = rng.integers(2, size=rows)
    X = np.column_stack([rng.normal(shift, size=(rows, features)), groups])
    y = (X[:, 0] + groups + rng.normal(size=rows) > 0.5) ^ (rng.random(rows) < flipped)
    return Split(X, y, {"groups": groups})


def start(objective=FAIR, train=None, validation=None, state=None, **parameters):
    estimator = MOEWClassifier(objective, random_state=0, **parameters)
    return estimator.start(train or sample(0), validation or sample(1), state=state)


def test_a_gap_is_scored_on_training_and_validation_rows_once_each():
    run, asked = start(), start(WithTrainingRows(FAIR))
    run.step()
    asked.step()
    assert run.uses_training_rows
    assert run.history == asked.history
    output = run.model.output(run.validation.X)
    alone = FAIR(run.validation.y, output, groups=run.validation.groups)
    assert run.evaluate(run.objective, run.validation) == alone != run.best_score


@pytest.mark.parametrize(
    "change",
    [
        {"objective": Accuracy()},
        {"objective": FAIR + (lambda y, output: 0.0)},
        {"model": LogisticRegression()},
        {"importance": "covariates"},
        {"recipe": Recipe(training_rows=False)},
        {"train": sample(0, features=30), "validation": sample(1, features=30)},
        {"validation": sample(1, shift=0.3)},
        {"validation": sample(1, rows=100)},
        {"train": sample(0, flipped=0.25)},
        {"train": Split(sample(0).X, sample(0).y)},
    ],
)
def test_training_rows_stay_out_wherever_they_could_mislead(change):
    assert not start(**change).uses_training_rows


def test_a_search_saved_without_the_new_settings_goes_on_as_it_began():
    run = start(recipe=Recipe(zoom=1, training_rows=False))
    run.step()
    state = run.state()
    search = json.loads(state["search"].item())
    del state["uses_training_rows"], search["zoom"]
    resumed = start(state=state | {"search": np.array(json.dumps(search).encode())})
    run.step()
    resumed.step()
    assert resumed.history == run.history


def test_only_a_small_model_with_weights_by_group_zooms():
    wide = {"train": sample(0, features=30), "validation": sample(1, features=30)}
    others = [wide, {"recipe": Recipe(embedding="components")}, {"recipe": Recipe(radius=1.5)}]
    assert start().search.zoom < 1
    assert [start(**change).search.zoom for change in others] == [1, 1, 1]


@pytest.mark.parametrize("distance", [0.2, 2.0])
def test_zooming_finds_a_sharp_peak_more_exactly(distance):
    def miss(zoom, seed):
        search, peak = Search(dimensions=4, zoom=zoom, seed=seed), np.full(4, distance / 2)
        while not search.done:
            alphas = search.ask()
            search.tell(alphas, -np.abs(alphas - peak).sum(axis=1))
        assert np.linalg.norm(search.alphas, axis=1).max() <= 3 + 1e-9
        return -max(search.scores)

    close, far = (np.mean([miss(zoom, seed) for seed in range(4)]) for zoom in (0.05, 1))
    assert close < 0.7 * far
