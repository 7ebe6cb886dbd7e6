"""A score that follows defendants' priors, or nothing, in a small case set or a large one."""

from dataclasses import dataclass

import numpy as np

from benchmarks.referee.people import COLUMNS, defendants
from benchmarks.referee.scoring import Verdict, World, covers
from benchmarks.referee.studies import analyse, store_study
from survey.rules.columns import Column

SCORE = Column(name="score", type="number", role="score")
# Fewer and smaller draws than by default, for speed.
QUICK = {"repeats": 8, "sample_size": 80, "test_sigmas": [0, 2]}


@dataclass(frozen=True)
class Scored:
    cases: int
    follows_priors: bool = False

    def __call__(self, random: np.random.Generator) -> Verdict:
        cases = defendants(random, self.cases)
        felt = random.normal(0, 0.3, self.cases) + self.follows_priors * np.log1p(cases["priors"])
        cases["score"] = np.ceil(10 * felt.rank(pct=True))
        found = analyse(store_study(cases, [*COLUMNS, SCORE]), "sensitivity", **QUICK)
        assert found.result, found.finding
        is_named = "in the wrong order" in found.finding
        if self.follows_priors:
            return Verdict(False, is_found=is_named)
        # No metric can order a random score's triplets better or worse than a coin does.
        covered = [one for row in found.tables["losses"] for one in covers(row, 0.5)]
        return Verdict(is_named, covered)


WORLDS: dict[str, World] = {
    "a random score, and every draw has all 80 cases": Scored(80),
    "a random score, on 600 cases": Scored(600),
    "a score that follows priors": Scored(600, follows_priors=True),
}
