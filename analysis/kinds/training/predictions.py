"""Trained models' outputs for every case, as a file."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.kinds.shared.files import OUT_OF_FOLD
from analysis.kinds.training.problem import Problem
from analysis.trained import TrainedModel
from survey.exports.writers import write_csv

FOLDS = 5
Refit = Callable[[Problem], TrainedModel]


def predictions_csv(
    problem: Problem,
    trained: dict[str, TrainedModel],
    refit: Refit,
    deciding: Mapping[str, TrainedModel] | None = None,
) -> bytes:
    """Every case of the set, with the split that it was in. One with no outcome was in none.

    The last of the models is the main one, which `refit` trains again on fewer training cases.
    Those in `deciding` get a column of their decisions.
    """
    cases = problem.work.cases
    table = pd.DataFrame({"split": ""}, index=cases.index)
    for split in (problem.train, problem.validation, problem.test):
        table.loc[problem.cases.index[split.side["row"]], "split"] = split.name
    for name, model in trained.items():
        if problem.task == "multiclass":
            table[[f"{name}_{label}" for label in problem.classes]] = model.output(cases)
        else:
            table[name] = model.output(cases)
    if problem.task != "multiclass":
        main = table.iloc[:, -1]
        table[OUT_OF_FOLD] = _out_of_fold(problem, refit).reindex(cases.index).fillna(main)
    for name, model in (deciding or {}).items():
        table[f"{name}_decision"] = model.predict(cases)
    return b"".join(write_csv(["case", *table.columns], table.itertuples()))


def _out_of_fold(problem: Problem, refit: Refit) -> pd.Series:
    """For each training case and its twins, the output of a model that saw none of them."""
    train, parts = problem.train, []
    twins = problem.twins[problem.cases.index[train.side["row"]]]
    first = ~twins.duplicated().to_numpy()
    shuffled = np.random.default_rng(problem.work.seed("folds")).permutation(first.sum())
    folds = np.argsort(np.lexsort([shuffled, train.y[first]])) % FOLDS  # dealt out by outcome
    for fold in range(FOLDS):
        is_out = problem.twins.isin(twins[first][folds == fold])
        fewer = train.take(~is_out[twins.index].to_numpy(), train.name)
        model = refit(replace(problem, train=fewer))
        held_out = problem.work.cases[is_out]
        parts.append(pd.Series(model.output(held_out), held_out.index))
    return pd.concat(parts)
