"""The units of a `moew` job."""

from importlib import import_module
from typing import Any

import numpy as np

from analysis.jobs.results import Findings
from analysis.jobs.work import Work
from analysis.kinds.moew import downloads, groups, tables, thresholds, weighting
from analysis.kinds.shared.comparing import mark_clear
from analysis.kinds.training.estimators import in_plain_words, make_estimator, make_measures
from analysis.kinds.training.parameters import BUDGETS
from analysis.kinds.training.problem import Problem, judged_cases, prepare
from moew import Comparison, DenseModel, Run, final_scores, with_weighting
from moew.comparison import WEIGHTINGS, known_ranges
from moew.diagnostics import is_perfect
from moew.estimators import objective_of
from moew.models.network import require_torch
from moew.scaling import standardize
from survey.rules.refusal import Refusal


def search(work: Work, *, repeat: int, start: int, stop: int) -> dict[str, Any]:
    """Take one repeat's three searches from batch `start` up to `stop`.

    Returns their states for the next unit or, after the last batch, what they found.
    """
    parameters = work.parameters
    _prepare_torch(parameters)
    problem, batches = prepare(work, repeat), BUDGETS[parameters["budget"]][0]
    estimator = make_estimator(problem, work.seed("search", repeat))
    states = work.output("search", repeat=repeat, stop=start) if start else {}
    with in_plain_words():
        runs = {
            name: with_weighting(estimator, name).start(
                problem.train, problem.validation, state=states.get(name)
            )
            for name in WEIGHTINGS
        }
        for batch in range(start, stop):
            for run in runs.values():
                if not run.done:
                    run.step()
            if (best := runs["moew"].best_score) is not None:
                work.report(
                    f"Repeat {repeat + 1} of {parameters['repeats']}, batch {batch + 1} of "
                    f"{batches}: the best validation score so far is {best:.4g}."
                )
        if stop < batches:
            return {name: run.state() for name, run in runs.items()}
        return _found(problem, runs, repeat)


def conclude(work: Work) -> Findings:
    _prepare_torch(work.parameters)
    batches = BUDGETS[work.parameters["budget"]][0]
    repeats = list(work.outputs("search", stop=batches))
    # The first repeat is the one shown and offered: picking the best would be choosing on test.
    first, problem = repeats[0], prepare(work, 0)
    models = {name: DenseModel.from_arrays(arrays) for name, arrays in first["models"].items()}
    measures, objective = make_measures(problem), objective_of(make_estimator(problem, 0))
    comparison = Comparison(
        [row for found in repeats for row in found["scores"]],
        overlap=len(problem.test) / (len(problem.train) + len(problem.validation)),
        ranges=known_ranges(objective, measures),
    )
    rival = [found["rival"] for found in repeats if "rival" in found]
    against = tables.against_thresholds(comparison, rival, list(measures)) if rival else []
    rates = [row for found in repeats for row in found["error_rates"]]
    by_group = list(groups.changes(rates, comparison.overlap))
    mark_clear([*by_group, *against[:1]])
    return Findings(
        tables={
            "comparison": comparison.summary(),
            "measures": tables.measures(comparison, list(measures)),
            **({"thresholds": against} if against else {}),
            "groups": by_group,
            "repeats": [row | {"repeat": row["repeat"] + 1} for row in comparison.rows],
            "search": tables.best_so_far(
                [found["history"] for found in repeats], objective.score_range
            ),
            "candidates": tables.candidates(first["history"]),
            "weights": tables.mean_weights([found["cells"] for found in repeats]),
        },
        facts={
            "outcome": work.columns[work.parameters["outcome"]].title,
            "classes": problem.classes,
            "compared": problem.compared,
            "sizes": [len(problem.train), len(problem.validation), len(problem.test)],
            "judged": (judged := len(judged_cases(work))),
            "left_out": len(work.cases) - len(problem.cases) - judged,
            "failed": [row["error"] for f in repeats for row in f["history"] if row["error"]],
            "overlap": comparison.overlap,
            "suspect": first["suspect"],
            "with_training_rows": sum(found["with_training_rows"] for found in repeats),
            "uniform_best": np.mean([found["uniform_best"] for found in repeats]),
            "unvaried": all(len({row["score"] for row in f["history"]}) == 1 for f in repeats),
            "radius": first["radius"],
            "dimensions": len(first["history"][0]["alpha"]),
            "weight_map": weighting.weight_map(problem, first["weights"]),
        },
        files=downloads.files(problem, models, first["weights"], first["is_unweighted"]),
    )


def _found(problem: Problem, runs: dict[str, Run], repeat: int) -> dict[str, Any]:
    measures, searched, uniform = make_measures(problem), runs["moew"], runs["uniform"]
    found = {
        "scores": [
            {"repeat": repeat, "weighting": name, **final_scores(run, problem.test, measures)}
            for name, run in runs.items()
        ],
        "error_rates": list(groups.error_rates(problem, runs)),
        "history": searched.history,
        "cells": weighting.cell_weights(problem, searched.sample_weight),
        "with_training_rows": searched.uses_training_rows,
        "uniform_best": uniform.best_score,
    }
    if thresholds.is_a_rival(problem.parameters):
        scores = thresholds.rival_scores(uniform, problem.test, measures)
        found["rival"] = {"repeat": repeat, "weighting": "thresholds", **scores}
    if repeat > 0:
        return found
    return found | {
        "weights": searched.sample_weight,
        "models": {name: runs[name].state() for name in ("uniform", "moew")},
        "radius": searched.search.radius,
        "is_unweighted": not searched.alpha.any(),
        "suspect": _suspected_leak(problem, uniform),
    }


def _suspected_leak(problem: Problem, uniform: Run) -> str | None:
    """If the unweighted model is never wrong, the column that follows the outcome most closely."""
    split, train = uniform.validation, uniform.train
    if not is_perfect(split, uniform.model.output(split.X)):
        return None
    targets = np.eye(len(problem.classes))[train.y] if problem.classes else train.y[:, None]
    closeness = np.abs(standardize(train.X).T @ standardize(targets)).max(axis=1)
    return problem.work.columns[problem.features[closeness.argmax()].column].title


def _prepare_torch(parameters: dict[str, Any]) -> None:
    if parameters["model"] != "network" and parameters["recipe"] != "paper":
        return
    try:
        require_torch()
    except ModuleNotFoundError as error:
        raise Refusal(str(error)) from None
    import_module("torch").set_num_threads(1)
