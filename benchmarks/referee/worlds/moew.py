"""Applicants in two or three groups. The truth is what a job's models do to fresh applicants."""

from dataclasses import dataclass
from unittest.mock import patch

import numpy as np
import pandas as pd

from analysis.kinds.moew.downloads import trained_model
from analysis.kinds.moew.searches import Searches
from analysis.trained import TrainedModel
from benchmarks.referee.scoring import Verdict, World, covers
from benchmarks.referee.studies import analyse, store_study
from survey.rules.columns import Column

COLUMNS = (
    Column(name="record", type="number"),
    Column(name="district", type="number"),
    Column(name="group", type="category", protected=True, levels=("A", "B"), role="detail"),
    Column(name="outcome", type="number", role="outcome"),
)
CASES, FRESH = 2_500, 30_000
# The default search takes five times as long, and is worded alike.
QUICK = {"budget": "quick", "repeats": 5, "groups": "group"}


@dataclass(frozen=True)
class Trained:
    """`riskier` is how much worse group B's records are. `third_district` is where any C lives.

    A lives in district 0 and B in 1, so a model can close their gap only by lowering the risk along
    that line. That raises it for anyone on the far side of A. `planted` is the finding's gist.
    """

    planted: str = ""
    riskier: float = 0
    third_district: float = 0
    objective: str = "accuracy"

    def __call__(self, random: np.random.Generator) -> Verdict:
        study = store_study(self._draw(random, CASES), COLUMNS)
        # A result keeps only its first repeat's models, and its figures are of them all.
        with patch.object(Searches, "scores", autospec=True, side_effect=Searches.scores) as scored:
            found = analyse(study, "moew", objective=self.objective, **QUICK)
        assert found.result, found.finding
        fresh, rows = (
            self._draw(random, FRESH),
            {r["weighting"]: r for r in found.tables["comparison"]},
        )
        repeats = [call.args[0] for call in scored.call_args_list]
        truth = {
            name: pd.DataFrame(
                self._truth(trained_model(one.problem, one.runs[name]), fresh) for one in repeats
            ).mean()
            for name in rows
            if name != "importance"
        }
        gains = {name: own - truth["uniform"] for name, own in truth.items()}
        leads = {name: truth["moew"]["score"] - own["score"] for name, own in truth.items()}
        (chosen,) = (name for name, row in rows.items() if row["recommended"])
        said = found.finding
        claimed = [
            gains[chosen][f"{row['measure']} {row['group']}"]
            for row in found.tables["groups"]
            if row.get("clear") and row["change"] > 0
        ]
        if said.startswith("Use"):
            claimed.append(gains[chosen]["score"])
        if "beat every" in said:
            claimed += [lead for name, lead in leads.items() if name != "moew"]
        if "MOEW did better" in said:
            claimed.append(leads[chosen])
        tried = [name for name in gains if name != "uniform"]
        covered = [
            one for name in tried for one in covers(rows[name], gains[name]["score"], "gain")
        ]
        is_found = self.planted in said if self.planted else None
        return Verdict(min(claimed, default=1) <= 0, covered, is_found)

    def _draw(self, random: np.random.Generator, size: int) -> pd.DataFrame:
        shares = [0.4, 0.4, 0.2] if self.third_district else [0.5, 0.5, 0]
        group = random.choice(["A", "B", "C"], size, p=shares)
        record = random.normal(self.riskier * (group == "B"))
        district = np.select([group == "B", group == "C"], [1, self.third_district])
        return pd.DataFrame(
            {
                "record": record,
                "district": random.normal(district if self.riskier else 0, 0.2, size),
                "group": pd.Categorical(group),
                "outcome": 1 * (1.5 * (record - 0.5) + random.logistic(size=size) > 0),
            }
        )

    def _truth(self, model: TrainedModel, fresh: pd.DataFrame) -> dict[str, float]:
        wrong = (model.predict(fresh) == "1") != fresh["outcome"]
        rates = wrong.groupby([fresh["outcome"], fresh["group"]]).mean()
        score = 1 - wrong.mean() - 0.5 * np.ptp(rates[0])
        if self.objective == "worst_class_error":
            score = -wrong.groupby(fresh["outcome"]).mean().max()
        by_group = {f"{('fpr', 'fnr')[y]} {group}": rate for (y, group), rate in rates.items()}
        return {"score": score, **by_group}


WORLDS: dict[str, World] = {
    "nothing to gain": Trained(),
    "a gap that weights can close": Trained("Use ", riskier=1.5),
    "closing it for two groups would harm a third": Trained("Use ", 1.5, third_district=-2),
    "a threshold is all that it takes": Trained("nothing clear", objective="worst_class_error"),
}
