"""People give a chance, see advice, and give it again.

People, the advice and the outcome all follow a case's risk. People also share an impression of each
case that the advice lacks, and differ in their level and in how far they follow the risk. Four
features mean nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.referee.people import by_person, panel
from benchmarks.referee.scoring import Verdict, World, covers
from benchmarks.referee.studies import Analysed, analyse, store_study
from survey.rules.columns import Column
from survey.rules.shown import ADVICE

COLUMNS = (
    Column(name="race", type="category", protected=True, levels=("White", "Black")),
    *(Column(name=f"idle_{number}", type="number") for number in range(4)),
    Column(name="advice", type="number", role="score", unit="%"),
    Column(name="outcome", type="number", role="outcome"),
)
CHANCE = {"text": "What is the chance?", "type": "probability", "chance_of": "1"}
OPTIONS = [
    {"key": "yes", "label": "Yes", "correct_for": "1"},
    {"key": "no", "label": "No", "correct_for": "0"},
]
DECISION = {"text": "Will they?", "type": "yes_no", "options": OPTIONS}
POPULATION = 400_000


@dataclass(frozen=True)
class Advised:
    """
    Attributes
    ----------
    weights, timings
        Of each condition. `shares` has how many of the people are in it.
    impression, slip
        How much of what people share the advice lacks, and how much noise it has.
    second_look
        What people would say, without advice, of a case that they first believed so risky.
    for_black, for_good
        Added to the weight for those cases, and for advice that is on the outcome's side.
    leaving
        The share of the last condition who do not finish: those who trust the advice least.
    """

    weights: tuple[float, ...] = (0,)
    timings: tuple[str, ...] = ("between",)
    shares: tuple[float, ...] = (1,)
    people: int = 30
    each: int = 15
    pool: int = 75
    level: float = 50
    impression: float = 8
    slip: float = 0.5
    trust_sds: tuple[float, ...] = (0.1, 0.1)
    second_look: Callable[[np.ndarray], np.ndarray] = np.asarray
    for_black: float = 0
    for_good: float = 0
    skipped: float = 0
    leaving: float = 0
    decides: bool = False

    def __call__(self, random: np.random.Generator) -> Verdict:
        cases = self._cases(random, self.pool)
        seen = self._answered(random, panel(random, cases, self.people, self.each))
        last = seen[seen["arm"] == len(self.weights) - 1].drop_duplicates("participant")
        asked, names = DECISION if self.decides else CHANCE, "ABC"[: len(self.weights)]
        arms = [
            {"key": name.lower(), "label": name, "advice": {"shown": timing}}
            for name, timing in zip(names, self.timings, strict=True)
        ]
        if self.decides:
            seen = seen.replace({name: {0: "no", 1: "yes"} for name in ("first", "final")})
        study = store_study(
            cases[[column.name for column in COLUMNS]],
            COLUMNS,
            seen.assign(
                condition=[names[arm].lower() if len(arms) > 1 else "" for arm in seen["arm"]],
                shown=[{ADVICE: advice} for advice in seen["advice"]],
            ),
            left=set(last.nsmallest(round(self.leaving * len(last)), "trust")["participant"]),
            questions=[{"key": "first", **asked}, {"key": "final", "after_advice": True, **asked}],
            advice={"column": "advice", "text": "{advice}"},
            conditions=arms if len(arms) > 1 else [],
        )
        return self._verdict(analyse(study, "advice", **({"yes_from": 50} if self.decides else {})))

    def _cases(self, random: np.random.Generator, count: int) -> pd.DataFrame:
        risk, impression, luck, slip = random.normal(size=(4, count))
        return pd.DataFrame(
            {
                "race": random.choice(["White", "Black"], count),
                **{f"idle_{number}": random.normal(size=count) for number in range(4)},
                "risk": risk,
                "impression": impression,
                "advice": (100 * expit(0.7 * risk + self.slip * slip)).round(),
                "outcome": 1 * (0.7 * risk + 0.2 * impression + luck > 0.1),
            }
        )

    def _answered(self, random: np.random.Generator, seen: pd.DataFrame) -> pd.DataFrame:
        place = (seen["participant"] + 0.5) / (seen["participant"].max() + 1)
        arm = np.searchsorted(np.cumsum(self.shares), place)
        belief = self.level + by_person(random, seen, 8) + self.impression * seen["impression"]
        belief += (10 + by_person(random, seen, 4)) * seen["risk"]
        belief += 0.75 * self.impression * (seen["race"] == "Black")
        first, again = (belief + random.normal(0, 9, len(seen)) for _ in range(2))
        again = self.second_look(again.to_numpy())
        trust = by_person(random, seen, 1)
        weight = np.take(self.weights, arm) + self.for_black * (seen["race"] == "Black")
        weight += self.for_good * ((seen["advice"] > belief) == seen["outcome"])
        weight += np.take(self.trust_sds, arm) * trust * any(self.weights)
        final = again + weight * (seen["advice"] - again)
        if self.decides:
            adopts = random.random(len(seen)) < weight
            first, final = 1 * (first > 50), 1 * np.where(adopts, seen["advice"] >= 50, again > 50)
        timing, is_skipped = np.take(self.timings, arm), random.random(len(seen)) < self.skipped
        return seen.assign(
            arm=arm,
            trust=trust,
            first=np.where(timing == "first", np.nan, np.clip(first, 0, 100).round()),
            final=np.where(
                (timing == "never") | is_skipped, np.nan, np.clip(final, 0, 100).round()
            ),
        )

    @cached_property
    def _errors(self) -> dict[str, float]:
        """Each judge's Brier score, or share of wrong decisions, among all people and cases."""
        random, everyone = np.random.default_rng(0), np.arange(POPULATION)
        seen = self._cases(random, POPULATION).assign(participant=everyone, case=everyone)
        seen = self._answered(random, seen).dropna()
        chances = seen[["first", "final", "advice"]] / 100
        if self.decides:
            chances = seen[["first", "final"]].assign(advice=1 * (seen["advice"] >= 50))
        return (chances.sub(seen["outcome"], axis="index") ** 2).mean().to_dict()

    def _verdict(self, found: Analysed) -> Verdict:
        assert found.dashboard, found.finding
        said = " ".join([found.finding, *(section.text for section in found.dashboard.sections)])
        advised = [w for w, when in zip(self.weights, self.timings, strict=True) if when != "never"]
        is_moved = not any(doubt in found.finding for doubt in ("not clearly move", "cannot show"))
        gain = self._errors["first"] - self._errors["final"]
        # Each claim: whether it was made, and whether it is so.
        claims = [
            (is_moved and "away from" not in said, any(advised)),
            ("away from" in said, False),
            ("for “Black” than" in said, self.for_black > 0),
            ("for “White” than" in said, False),
            ("They followed good" in said, self.for_good > 0),
            ("They followed bad" in said, False),
            ("a clear difference" in found.finding.split(". ")[0], len(set(advised)) > 1),
        ]
        planted = [is_made for is_made, is_so in claims if is_so]
        if not self.leaving and "between" in self.timings:
            claims += [("were more accurate" in said, gain > 1e-3)]
            claims += [("were less accurate" in said, gain < -1e-3)]
        is_false = any(is_made and not is_so for is_made, is_so in claims)
        return Verdict(is_false, self._covered(found), all(planted) if planted else None)

    def _covered(self, found: Analysed) -> list[bool]:
        covered, truths = [], dict(zip("ABC", self.weights, strict=False))
        for row in found.tables["conditions"]:
            if row["measure"] == "weight" and row["against"]:
                covered += covers(row, truths[row["group"]] - truths[row["against"]], "difference")
        if self.leaving or self.for_black or self.for_good:  # then no one weight is the truth
            return covered
        for row in found.tables["influence"][len(self.weights) > 1 :]:
            covered += covers(row, truths.get(row["label"], self.weights[0]), "weight")
        for row in found.tables["differences"] if len(self.weights) == 1 else ():
            if row["measure"] == "brier" and row["against"] in self._errors:
                covered += covers(row, self._errors["final"] - self._errors[row["against"]])
        return covered


TWICE = ("between", "between")
WORLDS: dict[str, World] = {
    "nobody heeds it": Advised(),
    "nobody heeds it, and they hedge": Advised(second_look=lambda felt: 50 + 0.75 * (felt - 50)),
    "nobody heeds it, and they go to extremes": Advised(
        second_look=lambda felt: 100 * expit((felt - 50) / 12)
    ),
    "nobody heeds it, near the ceiling": Advised(level=85),
    "nobody heeds it, and little is shared beyond the advice": Advised(impression=2, slip=0.2),
    "nobody heeds it, in decisions": Advised(decides=True),
    "a weight of 0.1, hedging, and a fifth skipped": Advised(
        (0.1,), second_look=lambda felt: 50 + 0.75 * (felt - 50), skipped=0.2, trust_sds=(0.03,)
    ),
    "a weight of 0.4": Advised((0.4,)),
    "a weight of 0.4, from 6 people": Advised((0.4,), people=6, each=20, pool=20),
    "a weight of 0.4, from 3 answers each": Advised((0.4,), people=80, each=3, pool=40),
    "more weight for Black defendants": Advised((0.2,), for_black=0.4),
    "more weight on good advice": Advised((0.2,), for_good=0.4),
    "equal weights in arms of 32 and 8, the small one varied": Advised(
        (0.4, 0.4), TWICE, (0.8, 0.2), people=40, pool=40, trust_sds=(0.1, 0.3)
    ),
    "equal weights, and 40% of one arm leave": Advised(
        (0.4, 0.4), TWICE, (0.5, 0.5), 60, 10, 40, trust_sds=(0.3, 0.3), leaving=0.4
    ),
    "advice first, with a weight of 0.5": Advised(
        (0, 0.5), ("never", "first"), (0.5, 0.5), people=40, pool=50
    ),
}
