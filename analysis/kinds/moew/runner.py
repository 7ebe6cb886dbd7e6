"""The units of a `moew` job."""

from importlib import import_module
from typing import Any

from analysis.jobs.results import Findings
from analysis.jobs.work import Work
from analysis.kinds.moew import downloads, tables, weighting
from analysis.kinds.moew.parameters import BUDGETS
from analysis.kinds.moew.problem import Problem, judged_cases, prepare
from analysis.kinds.moew.training import in_plain_words, make_estimator, make_measures
from moew import Comparison, DenseModel, Run, final_scores, with_weighting
from moew.comparison import WEIGHTINGS
from survey.rules.refusal import Refusal


def search(work: Work, *, repeat: int, start: int, stop: int) -> dict[str, Any]:
    """Take one repeat's three searches from batch `start` up to `stop`.

    Returns their states for the next unit or, after the last batch, what they found.
    """
    parameters = work.parameters
    if parameters["model"] == "network" or parameters["recipe"] == "paper":
        _prepare_torch()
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
    batches = BUDGETS[work.parameters["budget"]][0]
    repeats = list(work.outputs("search", stop=batches))
    comparison = Comparison([row for found in repeats for row in found["scores"]])
    # The first repeat is the one shown and offered: picking the best would be choosing on test.
    first, problem = repeats[0], prepare(work, 0)
    models = {name: DenseModel.from_arrays(arrays) for name, arrays in first["models"].items()}
    return Findings(
        tables={
            "comparison": comparison.summary(),
            "measures": tables.measures(comparison, list(make_measures(problem))),
            "repeats": [row | {"repeat": row["repeat"] + 1} for row in comparison.rows],
            "search": tables.best_so_far([found["history"] for found in repeats]),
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
            "radius": first["radius"],
            "dimensions": len(first["history"][0]["alpha"]),
            "weight_map": weighting.weight_map(problem, first["weights"]),
        },
        files=downloads.files(problem, models, first["weights"]),
    )


def _found(problem: Problem, runs: dict[str, Run], repeat: int) -> dict[str, Any]:
    measures, searched = make_measures(problem), runs["moew"]
    found = {
        "scores": [
            {"repeat": repeat, "weighting": name, **final_scores(run, problem.test, measures)}
            for name, run in runs.items()
        ],
        "history": searched.history,
        "cells": weighting.cell_weights(problem, searched.sample_weight),
    }
    if repeat > 0:
        return found
    models = {name: runs[name].state() for name in ("uniform", "moew")}
    radius = searched.search.radius
    return found | {"weights": searched.sample_weight, "models": models, "radius": radius}


def _prepare_torch() -> None:
    try:
        import_module("torch").set_num_threads(1)
    except ModuleNotFoundError:
        raise Refusal(
            "Networks and the paper’s recipe need PyTorch, which this worker lacks."
        ) from None
