"""People rate cases and decide them, in two conditions, beside a score.

People, the score and the outcome all follow a case's risk, about as closely as in the published
study. Race is unrelated to that risk.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from benchmarks.referee.people import by_person, on_scale, panel
from benchmarks.referee.scoring import Verdict, World, covers
from benchmarks.referee.studies import RATING, Analysed, analyse, store_study
from survey.rules.columns import Column

COLUMNS = (
    Column(name="race", type="category", protected=True, levels=("White", "Black")),
    Column(name="score", type="number", role="score"),
    Column(name="outcome", type="number", role="outcome"),
)
OPTIONS = [
    {"key": "yes", "label": "Detain", "correct_for": "1"},
    {"key": "no", "label": "Release", "correct_for": "0"},
]
DETAIN = {"key": "detain", "text": "?", "type": "yes_no", "role": "decision", "options": OPTIONS}
ARMS = [{"key": "a", "label": "A"}, {"key": "b", "label": "B"}]
POPULATION = 1_000_000


@dataclass(frozen=True)
class Judged:
    """
    Attributes
    ----------
    shift, for_black
        How much riskier cases seem in the second condition, and if the defendant is Black.
    by_case
        The standard deviation, between cases, of what the second condition does to them.
    leaving
        The share of the second condition who do not finish: the most lenient.
    """

    people: int = 30
    each: int = 15
    pool: int = 100
    in_second: float = 0.5
    level: float = 3
    level_sds: tuple[float, float] = (0.4, 0.4)
    black: float = 0.5
    is_curved: bool = False
    shift: float = 0
    for_black: float = 0
    by_case: float = 0
    skipped: float = 0
    leaving: float = 0

    def __call__(self, random: np.random.Generator) -> Verdict:
        cases = self._cases(random, self.pool)
        seen = self._answered(random, panel(random, cases, self.people, self.each))
        second = seen[seen["condition"] == "b"].drop_duplicates("participant")
        study = store_study(
            cases[[column.name for column in COLUMNS]],
            COLUMNS,
            seen.assign(detain=np.where(seen["decision"], "yes", "no")),
            left=set(second.nsmallest(round(self.leaving * len(second)), "own")["participant"]),
            questions=[RATING, DETAIN],
            conditions=ARMS,
        )
        return self._verdict(analyse(study, "summary", score_threshold=0))

    def _cases(self, random: np.random.Generator, count: int) -> pd.DataFrame:
        risk, looks, luck, slip, other_looks = random.normal(size=(5, count))
        return pd.DataFrame(
            {
                "race": np.where(random.random(count) < self.black, "Black", "White"),
                "risk": risk,
                "looks": looks,
                "other_looks": other_looks,
                "score": risk + 1.1 * slip,
                "outcome": 1 * (0.7 * risk + luck > 0),
            }
        )

    def _answered(self, random: np.random.Generator, seen: pd.DataFrame) -> pd.DataFrame:
        is_second = seen["participant"] < self.in_second * (seen["participant"].max() + 1)
        own = by_person(random, seen, 1) * np.take(self.level_sds, 1 * is_second)
        risk = np.exp(seen["risk"] / 1.5) - 1 if self.is_curved else 0.7 * seen["risk"]
        # The second condition trades some of a case's looks for others, which keeps their spread.
        looks = 0.4 * seen["looks"]
        if self.by_case:
            looks = self.by_case * seen["other_looks"].where(is_second, seen["looks"])
        felt = self.level + own + risk + looks + random.normal(0, 0.5, len(seen))
        felt += self.shift * is_second + self.for_black * (seen["race"] == "Black")
        return seen.assign(
            condition=np.where(is_second, "b", "a"),
            own=own,
            rating=np.where(random.random(len(seen)) < self.skipped, np.nan, on_scale(felt)),
            decision=1 * (felt > 3),
            accuracy=1 * ((felt > 3) == seen["outcome"]),
        )

    @cached_property
    def _truths(self) -> dict[str, float]:
        """Among all people and cases. Each but the first is a difference."""
        random, everyone = np.random.default_rng(0), np.arange(POPULATION)
        seen = self._cases(random, POPULATION).assign(participant=everyone, case=everyone)
        seen = self._answered(random, seen)
        by_arm = seen.groupby("condition")[["rating", "decision", "accuracy"]].mean()
        wrong = 1 - seen.pivot_table("accuracy", "race", "outcome")
        fpr, fnr = wrong.loc["Black"] - wrong.loc["White"]
        right = seen["accuracy"].mean()
        paired = right - ((seen["score"] > 0) == seen["outcome"]).mean()
        gaps = (by_arm.loc["b"] - by_arm.loc["a"]).to_dict() | {"fpr": fpr, "fnr": fnr}
        # What is this small is only the luck of the population's draw.
        return {"right": right, "paired": paired} | {
            name: gap if abs(gap) > 0.006 else 0.0 for name, gap in gaps.items()
        }

    def _verdict(self, found: Analysed) -> Verdict:
        assert found.dashboard, found.finding
        tables, truths = found.tables, self._truths
        gaps = [
            row for row in (*tables["comparison"], *tables["error_gaps"]) if row["p"] is not None
        ]
        covered = [one for row in gaps for one in covers(row, truths[row["measure"]], "difference")]
        wrong = [
            row for row in gaps if row["clear"] and row["difference"] * truths[row["measure"]] <= 0
        ]
        is_false = bool(wrong)
        if not self.leaving:  # or those who stay are no sample of the population
            covered += covers(tables["judges"][0], truths["right"], "accuracy")
            covered += covers(tables["paired"][0], truths["paired"])
            is_false |= (
                "clearly above" if truths["paired"] < 0 else "clearly below"
            ) in found.finding
        planted = []
        if self.shift:
            planted.append("a clear difference" in found.finding)
        if self.for_black:
            harms = ("“Detain” more often for “Black”", "“Release” more often for “White”")
            planted.append(any(harm in found.finding for harm in harms))
        return Verdict(is_false, covered, all(planted) if planted else None)


WORLDS: dict[str, World] = {
    "no differences": Judged(),
    "a condition raises ratings": Judged(shift=0.8),
    "harsher on Black defendants": Judged(for_black=0.9),
    "both, with curved responses and a third skipped": Judged(
        shift=0.9, for_black=0.9, is_curved=True, skipped=0.3
    ),
    "arms of 32 and 8, the small one varied": Judged(40, in_second=0.2, level_sds=(0.3, 0.9)),
    "40% of one arm leave": Judged(60, 10, level_sds=(0.6, 0.6), leaving=0.4),
    "near the ceiling": Judged(level=5.2),
    "6 people": Judged(6, 20, 20),
    "2 answers each": Judged(60, 2),
    "a group of few cases": Judged(black=0.1),
    "a condition changes each of 20 cases, but not their mean": Judged(30, 20, 20, by_case=0.6),
}
