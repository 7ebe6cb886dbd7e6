"""What each model does to each group's errors, whether or not the objective compares them."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from analysis.groups import FEWEST_TO_COMPARE, OTHER, Groups, as_levels, level_sizes
from analysis.jobs.results import Row
from analysis.kinds.moew.tables import p_value
from analysis.kinds.shared.comparing import mark_clear
from analysis.kinds.training.problem import Problem
from moew import Comparison, Run
from survey.rules.columns import Column

CELL = ["column", "group", "measure"]
MOST_OTHERS_LISTED = 6
STEADY_NEGATIVES = 20


def error_rates(problem: Problem, runs: Mapping[str, Run]) -> Iterator[Row]:
    """On one repeat's test cases, by the job's own groups and by every protected column."""
    if problem.task != "binary":
        return
    test, chosen = problem.test, problem.parameters.get("groups")
    wrong = {
        name: run.decision_rule.decide(run.model.output(test.X), test) != test.y
        for name, run in runs.items()
    }
    for column in problem.work.columns.values():
        if column.name != chosen and not column.protected:
            continue
        for group, members in _members(problem.cases, column).items():
            for measure, outcome in (("fpr", 0), ("fnr", 1)):
                if (own := members[test.side["row"]] & (test.y == outcome)).any():
                    cell = dict(zip(CELL, (column.name, group, measure), strict=True))
                    yield cell | {name: rows[own].mean() for name, rows in wrong.items()}


def changes(rates: list[Row], weighting: str, comparison: Comparison) -> Iterator[Row]:
    """Each rate's mean over the repeats, and how this model changed it from the unweighted one."""
    frame = pd.DataFrame(rates, columns=[*CELL, "uniform", weighting])
    for cell, own in frame.groupby(CELL, sort=False):
        change = comparison.difference(own[weighting] - own["uniform"], (-1, 1))
        yield {
            **dict(zip(CELL, cell, strict=True)),
            **{
                "weighting": weighting,
                "uniform": own["uniform"].mean(),
                "rate": own[weighting].mean(),
            },
            **{"change": change.mean, "low": change.low, "high": change.high},
            "p": p_value(change, len(own)),
        }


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
