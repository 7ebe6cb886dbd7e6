"""A pilot is analysed, and then the study that it recommends is run and analysed too.

A plan claims that the real power lies in an interval, and is 80% or more on average. The real power
of a design comes from the variances of its world, as a very large study shows them.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.statistics.power import Pilot, Size, assign_cases
from analysis.statistics.rater_model import RaterModel
from benchmarks.referee.people import by_person, on_scale
from benchmarks.referee.scoring import Verdict, World, covers
from benchmarks.referee.studies import NUMBER, RATING, analyse, store_study
from survey.rules.columns import Column

COLUMNS = (
    Column(name="is_black", type="number", protected=True),
    Column(name="record", type="number"),
)
CHANGE = np.array([1.0, 0])
CASES, EFFECT = 400, 0.2
SETTINGS = {"effect": EFFECT, "seconds_per_case": 10, "repeats": 1, "simulations": 0}


@dataclass(frozen=True)
class Piloted:
    """`rater_sd` is how much the effect differs between people."""

    people: int = 10
    each: int = 20
    pool: int = 40
    rater_sd: float = 0.25
    level: float = 3
    is_on_scale: bool = False
    is_curved: bool = False

    def __call__(self, random: np.random.Generator) -> Verdict:
        cases = _cases(random, CASES)
        pilot = self._answered(random, cases, Size(self.people, self.each, self.pool))
        asked = RATING if self.is_on_scale else NUMBER
        found = analyse(
            store_study(cases, COLUMNS, pilot, questions=[asked]), "planning", **SETTINGS
        )
        assert found.result, found.finding
        if not found.tables["power"]:
            return Verdict(False, is_found=False)
        plan = found.tables["power"][0]
        size = Size(*(plan[name] for name in Size._fields))
        power = self._world.with_cases(cases.to_numpy()).power(size, EFFECT)
        effect = _fitted(self._answered(random, cases, size, self._planted)).effect(CHANGE)
        return Verdict(power < plan["power_low"], covers(plan, power, "power"), effect.low > 0)

    def _answered(
        self, random: np.random.Generator, cases: pd.DataFrame, size: Size, effect: float = 0
    ) -> pd.DataFrame:
        case = assign_cases(size, random)
        seen = cases.loc[case].reset_index(drop=True)
        seen = seen.assign(case=case, participant=np.arange(len(case)) // size.cases_each)
        record = np.square(seen["record"]) - 1 if self.is_curved else 0
        felt = self.level + by_person(random, seen, 0.35) + random.normal(0, 0.2, len(cases))[case]
        felt += (0.6 + by_person(random, seen, 0.15)) * seen["record"] + 0.2 * record
        felt += (effect + by_person(random, seen, self.rater_sd)) * seen["is_black"]
        felt += random.normal(0, 0.6, len(seen))
        return seen.assign(rating=on_scale(felt) if self.is_on_scale else felt.round(3))

    def _large_study(self, effect: float) -> tuple[pd.DataFrame, pd.DataFrame]:
        random = np.random.default_rng(0)
        cases = _cases(random, 4_000)
        return cases, self._answered(random, cases, Size(2_000, 100, len(cases)), effect)

    @cached_property
    def _world(self) -> Pilot:
        cases, seen = self._large_study(0)
        world = Pilot.of(_fitted(seen), cases.to_numpy(), CHANGE, len(seen))
        known = np.square([[world.rater_sd], [world.case_sd], [world.noise_sd]])
        return replace(world, plausible=known)

    @cached_property
    def _planted(self) -> float:
        """What must be felt to move ratings by `EFFECT`, since a scale's ends absorb some."""
        before, after = (self._large_study(one)[1].query("is_black == 1") for one in (0, EFFECT))
        return EFFECT**2 / (after["rating"].mean() - before["rating"].mean())


def _cases(random: np.random.Generator, count: int) -> pd.DataFrame:
    is_black = 1.0 * (random.random(count) < 0.5)
    return pd.DataFrame({"is_black": is_black, "record": random.normal(0.4 * is_black)})


def _fitted(seen: pd.DataFrame) -> RaterModel:
    X, y = seen[["is_black", "record"]].to_numpy(), seen["rating"].to_numpy(float)
    return RaterModel(X, y, raters=seen["participant"], cases=seen["case"], quick=True)


WORLDS: dict[str, World] = {
    "a pilot of 10 × 20": Piloted(),
    "a pilot of 20 × 30": Piloted(20, 30, 60),
    "a pilot of 5 × 12": Piloted(5, 12, 20),
    "everyone has the same effect": Piloted(rater_sd=0),
    "curved responses on a scale, near its ceiling": Piloted(
        level=4, is_on_scale=True, is_curved=True
    ),
}
