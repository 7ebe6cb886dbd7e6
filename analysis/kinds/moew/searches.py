"""One repeat's searches: MOEW's, its baselines' and its rivals', and a trial of each."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from analysis.jobs.results import Row
from analysis.kinds.training.estimators import make_estimator, make_measures
from analysis.kinds.training.problem import Problem
from analysis.kinds.training.terms import chosen_terms
from moew import Run, final_scores, with_weighting
from moew.comparison import held_back_score, hold_back
from moew.halves import half_scores
from moew.rivals import weightings_for


def offered(weightings: list[str], parameters: Mapping[str, Any]) -> list[str]:
    """Importance weights are only a check, and thresholds by group have to be asked for."""
    withheld = (
        {"importance"} if parameters.get("group_thresholds") else {"importance", "group_thresholds"}
    )
    return [name for name in weightings if name not in withheld]


class Searches:
    """A trial is the same search without some validation cases, on which its winner is scored."""

    def __init__(self, problem: Problem, states: Mapping[str, Any]) -> None:
        self.problem, parameters = problem, problem.parameters
        self._seed = problem.work.seed("search", problem.repeat)
        estimator, terms = make_estimator(problem, self._seed), chosen_terms(parameters)
        # Cases that were rated have no group, and so no threshold.
        by_group = (
            "fpr_gap" in terms or parameters.get("group_thresholds", False)
        ) and "agreement" not in terms
        names = weightings_for(estimator, problem.train, by_group)
        self.runs = {name: self._start(problem, name, states.get(name)) for name in names}

        searched, held = hold_back(problem.validation, self._seed, stratify=bool(problem.classes))
        self._trial = replace(
            problem, validation=searched, test=replace(held, name="test"), is_trial=True
        )
        self._trials: dict[str, Run] = {}
        for name in offered(names, parameters):
            if not states or f"trial {name}" in states:
                with suppress(ValueError):  # The cases are too few to divide again.
                    self._trials[name] = self._start(self._trial, name, states.get(f"trial {name}"))

    def step(self) -> None:
        for run in self.runs.values():
            if not run.done:
                run.step()
        for name, run in list(self._trials.items()):
            try:
                if not run.done:
                    run.step()
            except ValueError:
                del self._trials[name]

    def states(self) -> dict[str, Any]:
        trials = {f"trial {name}": run for name, run in self._trials.items()}
        return {name: run.state() for name, run in (self.runs | trials).items()}

    def scores(self) -> list[Row]:
        measures = make_measures(self.problem)
        return [
            {"repeat": self.problem.repeat, "weighting": name}
            | final_scores(run, self.problem.test, measures)
            | {"held_back": self._held_back(name)}
            for name, run in self.runs.items()
        ]

    def halves(self) -> list[dict[str, np.ndarray]]:
        """For each row of `scores`, what its intervals are made from."""
        test = self.problem.test
        objectives = {"test": self.runs["moew"].objective, **make_measures(self.problem)}
        return half_scores(list(self.runs.values()), objectives, test, test.side["row"])

    def _held_back(self, name: str) -> float:
        return (
            held_back_score(self._trials[name], self._trial.test)
            if name in self._trials
            else np.nan
        )

    def _start(self, problem: Problem, name: str, state: Mapping[str, Any] | None) -> Run:
        estimator = with_weighting(make_estimator(problem, self._seed), name)
        return estimator.start(problem.train, problem.validation, state=state)
