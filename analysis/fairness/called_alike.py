"""How a score treats the pairs that people called alike, which needs no metric."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.statistics.intervals import UNKNOWN, ConfidenceInterval
from analysis.statistics.two_way import mean_by_question


@dataclass(frozen=True)
class JudgedPairs:
    """For each answer: its two cases' positions, the lower first, a likeness, and who gave it."""

    ends: np.ndarray
    likeness: np.ndarray
    rater: np.ndarray

    def called(self, *, alike: bool) -> "JudgedPairs":
        """The pairs whose mean likeness over people is above a half, or else below it."""
        own = pd.Series(self.likeness).groupby([self.pair, self.rater]).mean()
        lean = (own.groupby(level=0).mean() - 0.5).round(9).loc[self.pair].to_numpy()
        rows = lean > 0 if alike else lean < 0
        return JudgedPairs(self.ends[rows], self.likeness[rows], self.rater[rows])

    @property
    def pair(self) -> np.ndarray:
        """A number for each distinct pair."""
        return self.ends @ [self.ends.max(initial=0) + 1, 1]

    def mean_gap(self, values: np.ndarray) -> ConfidenceInterval:
        """Between the two cases of a pair, in a value from 0 to 1. Each pair counts once."""
        if not len(self.ends):
            return UNKNOWN
        gaps = np.ptp(values.astype(float)[self.ends], axis=1)
        return mean_by_question(gaps, self.pair, self.rater, self.ends).share_interval()
