"""Trained models' outputs for every case, as a file."""

import pandas as pd

from analysis.kinds.training.problem import Problem
from analysis.trained import TrainedModel
from survey.exports.writers import write_csv


def predictions_csv(problem: Problem, trained: dict[str, TrainedModel]) -> bytes:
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
    return b"".join(write_csv(["case", *table.columns], table.itertuples()))
