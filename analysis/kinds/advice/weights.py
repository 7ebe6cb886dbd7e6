"""The weight on advice, free of regression to the mean.

    final = level + weight × advice + kept × first + noise

Noise in a first answer makes least squares understate `kept`, and give the rest to advice that
nobody heeds. So `others`, what other people first said of the case, is its instrument. `kept` is
free, and not one minus the weight, so people may also hedge or grow bolder on a second look.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from analysis.statistics.linearised import (
    FEWEST_JUDGMENTS,
    NOT_ESTIMATED,
    Estimate,
    partial_covariance,
    slope,
)

# The largest p value of a usable instrument. A weaker one gives about what least squares does.
WEAK_INSTRUMENT = 0.02


@dataclass(frozen=True)
class Weights:
    """`obstacle` is a key for why they cannot be had."""

    advice: Estimate = NOT_ESTIMATED
    kept: Estimate = NOT_ESTIMATED
    obstacle: str = ""

    @classmethod
    def of(cls, advised: pd.DataFrame, unaided: pd.DataFrame) -> Self:
        """From `final` answers and `first` ones, which may be different people's.

        Both have `advice` and `others`. On the same judgments, it is two-stage least squares.
        """
        advised = advised.dropna(subset=["final", "advice", "others"])
        unaided = unaided.dropna(subset=["first", "advice", "others"])
        if min(len(advised), len(unaided)) < FEWEST_JUDGMENTS:
            return cls(obstacle="unshared")
        if min(advised["advice"].nunique(), unaided["advice"].nunique()) < 2:
            return cls(obstacle="constant")
        before = partial_covariance(unaided["first"], unaided["others"], unaided["advice"])
        strength = before.clustered(unaided)
        if not (before.value > 0 and strength.p_value() < WEAK_INSTRUMENT):
            return cls(obstacle="weak")
        kept = partial_covariance(advised["final"], advised["others"], advised["advice"]) / before
        unheeded = kept * slope(unaided["first"], unaided["advice"])
        weight = slope(advised["final"], advised["advice"]) - unheeded
        # As in Fieller's interval, a ratio is the less sure the nearer its divisor may be to zero.
        widening = (1 - (1 - strength.interval().low / before.value) ** 2) ** -0.5
        weight, kept = (replace(one, pulls=widening * one.pulls) for one in (weight, kept))
        return cls(weight, kept)

    def lean(self, paired: pd.DataFrame, statistic: Callable[[pd.Series], Estimate]) -> Estimate:
        """A statistic of the final answers, less what these weights would make it.

        Plain weights differ between cases that people see differently, by noise alone. This does
        not.
        """
        final, advice, first = (statistic(paired[name]) for name in ("final", "advice", "first"))
        return final - self.advice * advice - self.kept * first
