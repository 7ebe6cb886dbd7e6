"""How well one rater agrees with a panel, and whether it could take a member's place.

An answer is a vector: a quantity has one entry, and a category a 1 in its option's place. A rater
whose draws differ has a share in each option. `given` has the `participant` and `case` of each of
the panel's answers, and every array has a row for each of those.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from analysis.statistics.linearised import NOT_ESTIMATED, Estimate
from analysis.statistics.multiplicity import FALSE_ALARMS
from analysis.statistics.two_way import Mean

FEWEST_CASES = 30  # that someone must share with others, to be tested
PASS_MARK = 0.5  # the least winning rate
TIE = 1e-9


class StandIn(NamedTuple):
    people: int  # who were tested
    winning_rate: float
    advantage: float


@dataclass(frozen=True)
class Raters:
    given: pd.DataFrame
    answers: np.ndarray
    is_quantity: bool

    @cached_property
    def is_shared(self) -> np.ndarray:
        """Whether someone else answered that case too."""
        return self._sum_of_others(np.ones((len(self.given), 1)))[:, 0] > 0

    def agreement(self, rater: np.ndarray) -> Mean:
        """Between the rater and a person: Cohen's kappa, or for a quantity Lin's concordance."""
        everything = np.ones(len(self.given), dtype=bool)
        return self._kappa(rater, self._squares(rater), everything).clustered(self.given)

    def beside_a_person(self, rater: np.ndarray) -> tuple[float, Mean, Mean]:
        """On the shared cases: its agreement, that between two people, and the difference."""
        own = self._kappa(rater, self._squares(rater), self.is_shared)
        squares = self._mean_of_others(self._squares(self.answers)[:, None])[:, 0]
        person = self._kappa(self._mean_of_others(self.answers), squares, self.is_shared)

        def mutual(once: Estimate, twice: Estimate) -> Mean:
            """Everyone is on both sides of a pair of people, and so pulls twice as far."""
            of_people = twice.clustered(self.given)
            return replace(
                once.clustered(self.given), by_rater=of_people.by_rater, own=of_people.own
            )

        doubled = replace(person, pulls=2 * person.pulls)
        return own.value, mutual(person, doubled), mutual(own - person, own - doubled)

    def stand_in(self, rater: np.ndarray, epsilon: float) -> StandIn:
        """The alternative annotator test (Calderon, Reichart and Dror, 2025).

        On each of someone's cases, they and the rater are scored against the remaining people, and
        each wins if their score is at least the other's. The rater beats that person if their wins
        less its own are clearly below `epsilon`, by Benjamini and Yekutieli's procedure.
        """
        others = self._mean_of_others(self.answers)
        if self.is_quantity:
            # The root mean square error orders answers as their distance from the mean does.
            lead = np.abs(self.answers - others) - np.abs(rater - others)
            shares = np.ones_like(lead)
        else:
            lead, shares = others - np.vecdot(self.answers, others)[:, None], rater
        its, theirs = np.vecdot(shares, lead > -TIE), np.vecdot(shares, lead < TIE)
        wins = self.given.assign(its=its, margin=theirs - its)[self.is_shared]
        people = wins.drop_duplicates(["participant", "case"]).groupby("participant")
        tested = people["margin"].agg(["size", "mean", "sem"]).query("size >= @FEWEST_CASES")
        if tested.empty:
            return StandIn(0, np.nan, np.nan)
        errors = (tested["mean"] - epsilon) / tested["sem"].clip(lower=TIE)
        p = stats.false_discovery_control(stats.t.cdf(errors, tested["size"] - 1), method="by")
        advantage = people["its"].mean()[tested.index].mean()
        return StandIn(len(tested), float(np.mean(p <= FALSE_ALARMS)), float(advantage))

    def constant(self) -> np.ndarray:
        """The rater who never reads a case, and gives the panel's mean or commonest answer."""
        usual = self.answers.mean(axis=0, keepdims=True)
        if not self.is_quantity:
            usual = np.eye(usual.size)[[usual.argmax()]]
        return usual.repeat(len(self.given), axis=0)

    def _kappa(self, other: np.ndarray, squares: np.ndarray, rows: np.ndarray) -> Estimate:
        """1 less the mean squared distance to `other` over that between unrelated answers."""
        if not rows.any():
            return NOT_ESTIMATED
        own, other = self.answers[rows], other[rows]
        halves = (self._squares(own) + squares[rows]) / 2
        apart = halves - np.vecdot(own, other)
        chance = halves.mean() - own.mean(axis=0) @ other.mean(axis=0)
        if chance < TIE:
            return NOT_ESTIMATED
        by_chance = halves - own @ other.mean(axis=0) - other @ own.mean(axis=0)
        ratio = apart.mean() / chance
        pulls = (ratio * by_chance - apart) / chance / len(own)
        return Estimate(
            1 - ratio, pd.Series(pulls - pulls.mean(), self.given.index[rows]), len(own)
        )

    def _squares(self, answers: np.ndarray) -> np.ndarray:
        return answers[:, 0] ** 2 if self.is_quantity else np.ones(len(answers))

    def _mean_of_others(self, values: np.ndarray) -> np.ndarray:
        return self._sum_of_others(values) / self._sum_of_others(np.ones_like(values)).clip(min=1)

    def _sum_of_others(self, values: np.ndarray) -> np.ndarray:
        """For each answer, over other people's answers about its case."""
        frame, case = pd.DataFrame(values), self.given["case"].to_numpy()
        own = frame.groupby([case, self.given["participant"].to_numpy()]).transform("sum")
        return (frame.groupby(case).transform("sum") - own).to_numpy()
