"""What each model does to each group's errors, whether or not the objective compares them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.fairness.comparing import change_by_case
from analysis.groups import FEWEST_TO_COMPARE, OTHER, Groups, as_levels, level_sizes
from analysis.jobs.results import Row
from analysis.kinds.shared.comparing import mark_clear
from analysis.kinds.training.problem import Problem
from moew import Run, Split
from survey.rules.columns import Column

MOST_OTHERS_LISTED = 6
STEADY_NEGATIVES = 20


def mistakes(test: Split, runs: Mapping[str, Run]) -> dict[str, np.ndarray]:
    """Each test case's `row` and `outcome`, and whether each weighting's model gets it wrong."""
    wrong = {name: run.predictions.decisions(test) != test.y for name, run in runs.items()}
    return {"row": test.side["row"], "outcome": test.y, **wrong}


def changes(problem: Problem, repeats: list[dict[str, Any]], weighting: str) -> Iterator[Row]:
    """Error rates on test cases, by the job's own groups and by every protected column.

    `repeats` holds each one's `mistakes`.
    """
    if problem.task != "binary":
        return
    tested = pd.concat(map(pd.DataFrame, repeats), ignore_index=True)
    for column in problem.work.columns.values():
        if column.name != problem.parameters.get("groups") and not column.protected:
            continue
        for group, members in _members(problem.cases, column).items():
            for measure, outcome in (("fpr", 0), ("fnr", 1)):
                own = tested[members[tested["row"]] & (tested["outcome"] == outcome)]
                if len(own):
                    cell = {"column": column.name, "group": group, "measure": measure}
                    yield cell | _change(own, weighting, is_repeated=len(repeats) > 1)


def _change(tested: pd.DataFrame, weighting: str, *, is_repeated: bool) -> Row:
    """From the unweighted model's rate."""
    effect = change_by_case(tested[weighting].astype(float) - tested["uniform"], tested["row"])
    if not is_repeated:
        effect = effect._replace(variance=np.nan)
    rates = {"uniform": tested["uniform"].mean(), "rate": tested[weighting].mean()}
    change = effect.interval().within(-1, 1).cells("change")
    return {"weighting": weighting, **rates, **change, "p": effect.p_value()}


def mark_by_family(rows: list[Row], problem: Problem) -> None:
    """The compared groups are tested apart, so that many small groups cannot drown them."""
    compared = {(problem.parameters.get("groups"), name) for name in problem.compared}
    mark_clear(row for row in rows if (row["column"], row["group"]) in compared)
    mark_clear(row for row in rows if (row["column"], row["group"]) not in compared)


def scarce(problem: Problem) -> list[str]:
    """The compared groups with too few negative test cases for a steady false positive rate."""
    if problem.task != "binary" or not problem.groups:
        return []
    negatives = problem.test.groups[problem.test.y == 0]
    return [name for name in problem.compared if (negatives == name).sum() < STEADY_NEGATIVES]


def _members(cases: pd.DataFrame, column: Column) -> dict[str, np.ndarray]:
    """The column's groups, and then the largest of its "all others", where harm could hide."""
    groups, values = Groups.of_column(cases, column), cases[column.name]
    placed = groups.place(values)
    members = {name: (placed == name).to_numpy() for name in groups.names}
    others = level_sizes(values[placed == OTHER])
    if len(others) == 1:
        members[others.index[0]] = members.pop(OTHER)
    for name in others.index[others >= FEWEST_TO_COMPARE][:MOST_OTHERS_LISTED]:
        members.setdefault(name, (as_levels(values) == name).to_numpy())
    return members
