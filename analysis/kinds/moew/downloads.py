"""The files of a `moew` result: the first repeat's model, weights and predictions."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from analysis.kinds.shared.files import (
    MODEL_FILE,
    PREDICTIONS_FILE,
    UNIFORM_FILE,
    UNWEIGHTED_WINNER,
    WEIGHTS_FILE,
)
from analysis.kinds.training.estimators import make_estimator
from analysis.kinds.training.predictions import predictions_csv
from analysis.kinds.training.problem import Problem
from analysis.trained import TrainedModel
from moew import DenseModel
from moew.models import make_trainer
from moew.recipe import as_recipe
from moew.splits import encode_labels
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
    by_case = zip(trained_on, weights.tolist(), strict=True)
    return {
        MODEL_FILE: json.dumps(note | json.loads(trained["moew"].to_json())).encode(),
        UNIFORM_FILE: trained["uniform"].to_json().encode(),
        WEIGHTS_FILE: b"".join(write_csv(["case", "weight"], by_case)),
        PREDICTIONS_FILE: predictions_csv(
            problem, trained, partial(_refit, trained["moew"], pd.Series(weights, rows))
        ),
    }


def _refit(winner: TrainedModel, weights: pd.Series, problem: Problem) -> TrainedModel:
    """The winner's weights, by row of the cases, on a problem that has fewer of them."""
    estimator = make_estimator(problem, seed := problem.work.seed("refit"))
    classes = np.arange(len(problem.classes)) if problem.classes else None
    trainer = make_trainer(
        estimator.model or ("logistic" if problem.classes else "ridge"),
        encode_labels(problem.train, classes, problem.train.name),
        as_recipe(estimator.recipe),
    )
    (model,) = trainer.fit(weights[problem.train.side["row"]].to_numpy()[None], None, seed)
    assert isinstance(model, DenseModel)
    return replace(winner, model=model)
