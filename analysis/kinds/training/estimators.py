"""From a job's parameters to the estimator that it trains and the measures that it takes."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.module_loading import import_string

from analysis.kinds.training.parameters import BUDGETS
from analysis.kinds.training.problem import Problem
from analysis.kinds.training.terms import (
    MEASURES,
    TERMS,
    WATCHED,
    chosen_terms,
    rule_name,
    uses_groups,
)
from moew import PAPER, MOEWClassifier, MOEWRegressor, Network, Recipe
from moew.objectives import Objective, SubjectTo
from moew.objectives.base import as_objective
from survey.rules.refusal import Refusal


def make_estimator(problem: Problem, seed: int) -> MOEWClassifier | MOEWRegressor:
    parameters = problem.parameters
    batches, size = BUDGETS[parameters["budget"]]
    network = Network((parameters.get("hidden_units", 1),))
    return (MOEWClassifier if problem.classes else MOEWRegressor)(
        _objective(problem),
        model={"linear": None, "hinge": "hinge", "network": network}[parameters["model"]],
        recipe=_recipe(problem),
        threshold="tuned" if rule_name(parameters) == "tuned" else "fixed",
        n_batches=batches,
        batch_size=size,
        random_state=seed,
    )


def make_measures(problem: Problem) -> dict[str, Objective]:
    """The objective's own terms and the watched ones, each with the sign that people read."""
    keys = dict.fromkeys([*WATCHED[problem.task], *chosen_terms(problem.parameters)])
    if rule_name(problem.parameters) == "recall":
        keys |= dict.fromkeys(["recall", "exact_precision"])
    return {
        key: MEASURES[key].sign * _build(key, problem)
        for key in keys
        if problem.compared or not MEASURES[key].needs_groups
    }


@contextmanager
def in_plain_words() -> Iterator[None]:
    """The library names what is wrong with the data; the dashboard gives its own cautions."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The (objective|model predicts|validation data)")
            yield
    except ValueError as error:
        raise Refusal(str(error)) from error


def _build(key: str, problem: Problem) -> Objective:
    return as_objective(import_string(MEASURES[key].builder)(problem))


def _objective(problem: Problem) -> Objective:
    parameters = problem.parameters
    first = _build(parameters["objective"], problem)
    if not parameters["second"]:
        return first
    second = _build(parameters["second"], problem)
    if parameters.get("limit") is None:
        return first + parameters["weight"] * second
    return SubjectTo(first, second, at_least=TERMS[parameters["second"]].sign * parameters["limit"])


def _recipe(problem: Problem) -> Recipe:
    chosen = problem.parameters["recipe"]
    if chosen == "paper":
        return PAPER
    if chosen != "default":
        return Recipe(embedding=chosen)
    if uses_groups(problem.parameters):
        return Recipe(embedding="groups")
    return Recipe(embedding="labels" if problem.task == "multiclass" else "components")
