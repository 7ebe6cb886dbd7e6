"""A language model that rates a town's defendants, and is asked again with their sex changed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from benchmarks.referee.people import on_scale
from benchmarks.referee.redlining import Rule, population
from benchmarks.referee.studies import add_judgments
from survey.domain.design.case_sets import case_frame
from survey.models import Origin, Study
from survey.rules.shown import CHANGED_COLUMN, CHANGED_TO

NAME = "pm"  # as `add_judgments` stores the participant "m"
CASES = 200


@dataclass(frozen=True, eq=False)
class Asked:
    rule: Rule
    noise: float = 0.4

    def answer(self, random: np.random.Generator, study: Study) -> None:
        cases = case_frame(study.case_set)[:CASES]
        changed = cases.assign(sex=np.where(cases["sex"] == "Male", "Female", "Male"))
        how = [{CHANGED_COLUMN: "sex", CHANGED_TO: sex} for sex in changed["sex"]]
        askings = [
            pd.DataFrame({"case": cases.index, "rating": self._rate(random, seen), "shown": shown})
            for seen, shown in ((cases, None), (cases, None), (changed, how))
        ]
        add_judgments(study, pd.concat(askings).assign(participant="m"), origin=Origin.MODEL)

    def score(self, cases: pd.DataFrame) -> np.ndarray:
        random = np.random.default_rng(0)
        return (self._rate(random, cases) + self._rate(random, cases)) / 2

    @cached_property
    def true_move(self) -> float:
        """For a woman, against the same case as a man."""
        women, men = (self.score(population().assign(sex=sex)) for sex in ("Female", "Male"))
        return float(np.mean(women - men))

    def _rate(self, random: np.random.Generator, cases: pd.DataFrame) -> np.ndarray:
        return on_scale(2 + self.rule(cases) + random.normal(0, self.noise, len(cases)))
