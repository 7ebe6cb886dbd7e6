"""Made-up crowds, in two groups, who rate or label cases whose true answers are known."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special


class Drawn(NamedTuple):
    """`ratings` has `case`, `participant` and `rating`. Cases and raters are numbered from 0."""

    ratings: pd.DataFrame
    truth: np.ndarray
    is_split: np.ndarray
    groups: np.ndarray
    is_spammer: np.ndarray


@dataclass(frozen=True)
class Crowd:
    """
    Attributes
    ----------
    each
        Raters for each case. A half gives every other case one more.
    options
        With 0 they rate from 1 to 5, or give a positive amount if `is_amount`.
    spammers
        The share who ignore the case. Half answer at random, and half always the same.
    lenient, noisier
        How much higher the second group rates, and how many times its noise is the first's.
    split
        The share of cases on which the groups stand 2 points apart, or choose other labels.
    sorting
        The chance that a case goes only to the group that gets its sort, high or low.
    is_subjective
        Whether labels shade into each other, so that some cases are contested.
    """

    cases: int = 100
    raters: int = 25
    each: float = 5
    options: int = 0
    level: float = 3
    in_second: float = 0.5
    spammers: float = 0
    spammers_in_second: bool = False
    lenient: float = 0
    noisier: float = 1
    split: float = 0
    sorting: float = 0
    is_amount: bool = False
    is_subjective: bool = False

    def draw(self, random: np.random.Generator) -> Drawn:
        groups = (np.arange(self.raters) < self.in_second * self.raters).astype(int)
        worth = random.normal(0, 0.8, self.cases)
        case, rater = self._assign(random, worth, groups)
        is_split = np.arange(self.cases) < self.split * self.cases
        answer = self._label if self.options else self._rate
        given, truth = answer(random, worth, is_split, groups, case, rater)

        order = (
            np.arange(self.raters) if self.spammers_in_second else random.permutation(self.raters)
        )
        is_spammer = order < self.spammers * self.raters
        choices = np.arange(self.options) if self.options else np.arange(1, 6)
        habits = random.choice(choices, self.raters)[rater]
        spam = np.where(order[rater] % 2, habits, random.choice(choices, len(case)))
        given = np.where(is_spammer[rater], spam, given)
        ratings = pd.DataFrame({"case": case, "participant": rater, "rating": given})
        return Drawn(ratings, truth, is_split, groups, is_spammer)

    def _assign(
        self, random: np.random.Generator, worth: np.ndarray, groups: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        pools = [np.flatnonzero(groups == 0), np.flatnonzero(groups == 1), np.arange(self.raters)]
        pool = np.where(random.random(self.cases) < self.sorting, worth > 0, 2)
        sizes = (self.each + np.arange(self.cases) % 2 / 2).astype(int)
        chosen = [
            random.choice(pools[p], n, replace=False) for p, n in zip(pool, sizes, strict=True)
        ]
        return np.repeat(np.arange(self.cases), sizes), np.concatenate(chosen)

    def _rate(self, random: np.random.Generator, *world: np.ndarray) -> tuple[np.ndarray, ...]:
        worth, is_split, groups, case, rater = world
        centres = self.level + np.where(is_split, [[-1], [1]], worth) + [[0], [self.lenient]]
        noise, second = 0.7 * np.array([1, self.noisier]), groups[rater]
        felt = centres[second, case] + random.normal(0, 0.45, self.raters)[rater]
        felt += random.normal(0, noise[second])
        spread = np.hypot(noise, 0.45)[:, None]
        if self.is_amount:
            given, means = np.exp(felt / 2).round(2), np.exp(centres / 2 + spread**2 / 8)
        else:
            given = felt.round().clip(1, 5).astype(int)
            means = 1 + sum(special.ndtr((centres - cut) / spread) for cut in (1.5, 2.5, 3.5, 4.5))
        return given, np.average(means, axis=0, weights=np.bincount(groups, minlength=2))

    def _label(self, random: np.random.Generator, *world: np.ndarray) -> tuple[np.ndarray, ...]:
        _, is_split, groups, case, rater = world
        common = 1 / np.arange(1, self.options + 1)
        if self.is_subjective:
            appeal = random.normal(np.log(common), 1.5, (self.cases, self.options))
        else:
            labels = random.choice(self.options, self.cases, p=common / common.sum())
            appeal = 1.7 * np.eye(self.options)[labels]
        is_turned = is_split[case] & (groups[rater] == 1)
        felt = np.where(is_turned[:, None], np.roll(appeal, 1, axis=1)[case], appeal[case])
        felt *= random.lognormal(0, 0.3, self.raters)[rater, None]  # skill
        felt += random.normal(0, 0.4, (self.raters, self.options))[rater]  # taste
        felt[:, 0] += self.lenient * (groups[rater] - groups.mean())
        return (felt + random.normal(0, 0.8, felt.shape)).argmax(axis=1), appeal.argmax(axis=1)
