"""What MOEW's weights do to each group's errors, whether or not the objective counts it."""

from collections.abc import Iterator, Mapping
from functools import cache

import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.moew.tables import p_value
from analysis.kinds.training.objectives import decision_rule
from analysis.kinds.training.problem import Problem, group_names
from moew import Run
from moew.comparison import repeat_interval
from moew.splits import encode_labels

CELL = ["column", "group", "is_counted", "measure"]


def error_rates(problem: Problem, runs: Mapping[str, Run]) -> Iterator[Row]:
    """On one repeat's test cases, by the job's own groups and by every protected column."""
    if problem.task != "binary":
        return
    train, chosen = runs["uniform"].train, problem.parameters.get("groups")
    test = encode_labels(problem.test, train.classes, "test")
    decide = decision_rule(problem).bind(test, train)

    def mistakes(run: Run) -> pd.Series:
        return pd.Series(abs(decide(cache(lambda split: run.model.output(split.X))) - test.y))

    wrong = pd.DataFrame({name: mistakes(runs[name]) for name in ("uniform", "moew")})
    for column in problem.work.columns.values():
        if not (column.name == chosen or column.protected):
            continue
        names, large = group_names(problem.cases, column)
        for group in large:
            is_counted = column.name == chosen and group in problem.compared
            for measure, outcome in (("fpr", 0), ("fnr", 1)):
                own = wrong[(names[test.side["row"]] == group) & (test.y == outcome)]
                if len(own):
                    cell = (column.name, group, is_counted, measure)
                    yield dict(zip(CELL, cell, strict=True)) | own.mean().to_dict()


def changes(rates: list[Row], overlap: float) -> Iterator[Row]:
    """Each rate's mean over the repeats, and how MOEW changed it."""
    for cell, own in pd.DataFrame(rates, columns=[*CELL, "uniform", "moew"]).groupby(CELL):
        change = repeat_interval(own["moew"] - own["uniform"], overlap, (-1, 1))
        yield {
            **dict(zip(CELL, cell, strict=True)),
            **own[["uniform", "moew"]].mean(),
            **{"change": change.mean, "low": change.low, "high": change.high},
            "p": p_value(change, len(own)),
        }
