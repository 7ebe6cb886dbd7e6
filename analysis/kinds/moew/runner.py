"""The units of a `moew` job."""

from importlib import import_module
from typing import Any

import numpy as np

from analysis.jobs.results import Findings
from analysis.jobs.work import Work
from analysis.kinds.moew import downloads, groups, tables, weighting
from analysis.kinds.moew.searches import Searches, offered
from analysis.kinds.training.estimators import in_plain_words, make_estimator, make_measures
from analysis.kinds.training.parameters import BUDGETS
from analysis.kinds.training.problem import Problem, judged_cases, prepare
from analysis.kinds.training.terms import chosen_terms
from analysis.trained import TrainedModel
from moew import Comparison, Run
from moew.comparison import known_ranges
from moew.diagnostics import is_perfect
from moew.estimators import objective_of
from moew.models.network import require_torch
from moew.scaling import standardize
from survey.rules.refusal import Refusal


def search(work: Work, *, repeat: int, start: int, stop: int) -> dict[str, Any]:
    """Take one repeat's searches from batch `start` up to `stop`.

    Returns their states for the next unit or, after the last batch, what they found.
    """
    parameters = work.parameters
    _prepare_torch(parameters)
    problem, batches = prepare(work, repeat), BUDGETS[parameters["budget"]][0]
    states = work.output("search", repeat=repeat, stop=start) if start else {}
    with in_plain_words():
        searches = Searches(problem, states)
        for batch in range(start, stop):
            searches.step()
            if (best := searches.runs["moew"].best_score) is not None:
                work.report(
                    f"Repeat {repeat + 1} of {parameters['repeats']}, batch {batch + 1} of "
                    f"{batches}: the best validation score so far is {best:.4g}."
                )
        if stop < batches:
            return searches.states()
        return _found(searches)


def conclude(work: Work) -> Findings:
    _prepare_torch(work.parameters)
    batches = BUDGETS[work.parameters["budget"]][0]
    repeats = list(work.outputs("search", stop=batches))
    # The first repeat is the one shown and offered: picking the best would be choosing on test.
    first, problem = repeats[0], prepare(work, 0)
    models = {name: TrainedModel.from_json(text) for name, text in first["models"].items()}
    measures, objective = make_measures(problem), objective_of(make_estimator(problem, 0))
    comparison = Comparison(
        [row for found in repeats for row in found["scores"]],
        overlap=_overlap(problem),
        ranges=known_ranges(objective, measures),
        halves=[halves for found in repeats for halves in found["halves"]],
    )
    recommended = comparison.recommended(models)
    shown = [name for name in comparison.weightings if name in (*models, "importance")]
    scores = tables.scores(comparison, shown, recommended, models, work.parameters)
    mistakes = [found["mistakes"] for found in repeats]
    by_group = {
        name: list(groups.changes(problem, mistakes, name))
        for name in dict.fromkeys([recommended, "moew"])
        if name != "uniform"
    }
    for rows in by_group.values():
        groups.mark_by_family(rows, problem)
    return Findings(
        tables={
            "comparison": scores,
            "measures": tables.measures(comparison, shown, list(measures)),
            **tables.against_thresholds(comparison, list(measures)),
            "groups": by_group.get(recommended, []),
            "moew_groups": [] if recommended == "moew" else by_group["moew"],
            "repeats": [
                row | {"repeat": row["repeat"] + 1}
                for row in comparison.rows
                if row["weighting"] in shown
            ],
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
            "scarce": first["scarce"],
            "sizes": [len(problem.train), len(problem.validation), len(problem.test)],
            "judged": (judged := len(judged_cases(work))),
            "left_out": len(work.cases) - len(problem.cases) - judged,
            "failed": [row["error"] for f in repeats for row in f["history"] if row["error"]],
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


def _overlap(problem: Problem) -> float:
    """Test cases over the others. Agreement tests on half of the rated cases."""
    if "agreement" in chosen_terms(problem.parameters):
        return 1.0
    return len(problem.test) / (len(problem.train) + len(problem.validation))


def _found(searches: Searches) -> dict[str, Any]:
    problem, runs = searches.problem, searches.runs
    searched, uniform = runs["moew"], runs["uniform"]
    found = {
        "scores": searches.scores(),
        "halves": searches.halves(),
        "mistakes": groups.mistakes(problem.test, runs) if problem.task == "binary" else {},
        "history": searched.history,
        "cells": weighting.cell_weights(problem, searched.sample_weight),
        "with_training_rows": searched.uses_training_rows,
        "uniform_best": uniform.best_score,
    }
    if problem.repeat > 0:
        return found
    return found | {
        "weights": searched.sample_weight,
        "models": {
            name: downloads.trained_model(problem, runs[name]).to_json()
            for name in offered(list(runs), problem.parameters)
        },
        "scarce": groups.scarce(problem),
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
