"""The files of a `moew` result: the first repeat's models, weights and predictions."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from analysis.kinds.moew.methods import file_of
from analysis.kinds.shared.files import PREDICTIONS_FILE, UNWEIGHTED_WINNER, WEIGHTS_FILE
from analysis.kinds.training.estimators import make_estimator
from analysis.kinds.training.predictions import predictions_csv
from analysis.kinds.training.problem import Problem
from analysis.trained import TrainedModel
from moew import DenseModel, Run
from moew.models import make_trainer
from moew.recipe import as_recipe
from moew.splits import encode_labels
from survey.exports.writers import write_csv


def trained_model(problem: Problem, run: Run) -> TrainedModel:
    assert isinstance(run.model, DenseModel)
    return TrainedModel(
        problem.parameters["outcome"],
        problem.classes,
        problem.features,
        run.model,
        training_cases=problem.cases.index[problem.train.side["row"]].tolist(),
        calibration_cases=problem.cases.index[problem.validation.side["row"]].tolist(),
        rule=run.decision_rule,
        groups=problem.groups if run.decision_rule.by_group else None,
    )


def files(
    problem: Problem, models: dict[str, TrainedModel], weights: np.ndarray, is_unweighted: bool
) -> dict[str, bytes]:
    notes = {
        name: f"This model reads “{model.groups.column}” at decision time, to choose a threshold."
        for name, model in models.items()
        if model.groups
    }
    if is_unweighted:
        notes["moew"] = f"{UNWEIGHTED_WINNER} {notes.get('moew', '')}".strip()
    found = {}
    for name, model in models.items():
        note = {"note": notes[name]} if name in notes else {}
        found[file_of(name)] = json.dumps(note | json.loads(model.to_json())).encode()
    by_case = zip(models["moew"].training_cases, weights.tolist(), strict=True)
    refit = partial(_refit, models["moew"], pd.Series(weights, problem.train.side["row"]))
    scoring = {name: models[name] for name in ("uniform", "moew")}
    return found | {
        WEIGHTS_FILE: b"".join(write_csv(["case", "weight"], by_case)),
        PREDICTIONS_FILE: predictions_csv(problem, scoring, refit, deciding=models),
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
