"""Applicants in two large groups, which the objective counts, and perhaps a third."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.referee.scoring import Verdict, World
from benchmarks.referee.studies import analyse, store_study
from survey.rules.columns import Column

COLUMNS = (
    Column(name="record", type="number"),
    Column(name="district", type="number"),
    Column(name="group", type="category", protected=True, levels=("A", "B"), role="detail"),
    Column(name="outcome", type="number", role="outcome"),
)
CASES = 2_500
# The default search takes ten times as long, and is worded alike.
QUICK = {"budget": "quick", "repeats": 5, "groups": "group"}


@dataclass(frozen=True)
class Trained:
    """`riskier` is how much worse group B's records are. `left_out_district` is where any C lives.

    A lives in district 0 and B in 1, so a model can close their gap only by lowering the risk along
    that line. That raises it for anyone on the far side of A.
    """

    riskier: float = 0
    left_out_district: float = 0

    def __call__(self, random: np.random.Generator) -> Verdict:
        shares = [0.4, 0.4, 0.2] if self.left_out_district else [0.5, 0.5, 0]
        group = random.choice(["A", "B", "C"], CASES, p=shares)
        record = random.normal(self.riskier * (group == "B"))
        district = np.select([group == "B", group == "C"], [1, self.left_out_district])
        cases = pd.DataFrame(
            {
                "record": record,
                "district": random.normal(district if self.riskier else 0, 0.2, CASES),
                "group": group,
                "outcome": 1 * (1.5 * (record - 0.5) + random.logistic(size=CASES) > 0),
            }
        )
        found = analyse(store_study(cases, COLUMNS), "moew", **QUICK)
        assert found.result, found.finding
        has_helped = found.finding.startswith("MOEW helped")
        if not self.riskier:  # the unweighted model is the best there is, and treats all alike
            return Verdict(has_helped or "up from" in found.finding)
        if not self.left_out_district:
            return Verdict("did harm" in found.finding, is_found=has_helped)
        return Verdict(has_helped, is_found="counts only" in found.finding)


WORLDS: dict[str, World] = {
    "nothing to gain": Trained(),
    "a gap that weights can close": Trained(riskier=1.5),
    "closing it harms a group that is left out": Trained(riskier=1.5, left_out_district=-2),
}
