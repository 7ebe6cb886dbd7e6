"""The files of a `moew` result: the first repeat's model, weights and predictions."""

import json

import numpy as np
import pandas as pd

from analysis.kinds.shared.files import (
    MODEL_FILE,
    PREDICTIONS_FILE,
    UNIFORM_FILE,
    UNWEIGHTED_WINNER,
    WEIGHTS_FILE,
)
from analysis.kinds.training.problem import Problem
from analysis.trained import TrainedModel
from moew import DenseModel
from survey.exports.writers import write_csv


def files(
    problem: Problem, models: dict[str, DenseModel], weights: np.ndarray, is_unweighted: bool
) -> dict[str, bytes]:
    outcome, rows = problem.parameters["outcome"], problem.train.side["row"]
    trained_on = problem.cases.index[rows].tolist()
    trained = {
        name: TrainedModel(outcome, problem.classes, problem.features, model, trained_on)
        for name, model in models.items()
    }
    note = {"note": UNWEIGHTED_WINNER} if is_unweighted else {}
    return {
        MODEL_FILE: json.dumps(note | json.loads(trained["moew"].to_json())).encode(),
        UNIFORM_FILE: trained["uniform"].to_json().encode(),
        WEIGHTS_FILE: _csv(pd.DataFrame({"case": trained_on, "weight": weights})),
        PREDICTIONS_FILE: _csv(_predictions(problem, trained)),
    }


def _predictions(problem: Problem, trained: dict[str, TrainedModel]) -> pd.DataFrame:
    """Every case of the set, with the split that it was in. One with no outcome was in none."""
    cases = problem.work.cases
    table = pd.DataFrame({"split": ""}, index=cases.index)
    for split in (problem.train, problem.validation, problem.test):
        table.loc[problem.cases.index[split.side["row"]], "split"] = split.name
    for name, model in trained.items():
        if problem.task == "multiclass":
            table[[f"{name}_{label}" for label in problem.classes]] = model.output(cases)
        else:
            table[name] = model.output(cases)
    return table.reset_index()


def _csv(table: pd.DataFrame) -> bytes:
    return b"".join(write_csv(list(table.columns), table.itertuples(index=False)))
