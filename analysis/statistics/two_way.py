"""Intervals for means of judgments, with both the people and the cases treated as samples.

Judgments that share a participant or a case are not independent. So the variance is clustered on
each, less the part that both count (Cameron, Gelbach and Miller, 2011). It is never less than
either clustering gives alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse, special

from analysis.statistics.intervals import (
    UNKNOWN,
    ConfidenceInterval,
    satterthwaite,
    t_interval,
    wilson_interval,
)

PANELS_DRAWN = 200
ROUNDING = 1e-12


@dataclass(frozen=True)
class Mean:
    """An estimate, and how far each participant, case and single judgment pulls it."""

    estimate: float
    by_rater: Sequence[np.ndarray]  # an array for each independent group of participants
    by_case: pd.Series
    own: float  # the judgments' squared pulls, summed

    @classmethod
    def of(cls, judgments: pd.DataFrame, values: pd.Series, *, by_person: bool = True) -> Self:
        """`judgments` has `participant` and `case`. `by_person` counts each participant once."""
        known = judgments.loc[values.notna(), ["participant", "case"]]
        rater, values = pd.factorize(known["participant"])[0], values.dropna()
        weights = 1 / np.bincount(rater)[rater] if by_person else np.ones(len(rater))
        weights /= weights.sum() or 1
        estimate = float(weights @ values) if len(values) else np.nan
        pulls = weights * (values - estimate)
        by_case = pulls.groupby(known["case"], observed=True).sum()
        return cls(estimate, [np.bincount(rater, pulls)], by_case, float(pulls @ pulls))

    def interval(self) -> ConfidenceInterval:
        """Answers that never vary say nothing of how others would, and so give no interval."""
        variance, freedom = self._precision()
        return t_interval(self.estimate, self._unless_nothing(variance), freedom)

    def between_shares(self, one: "Mean", other: "Mean") -> ConfidenceInterval:
        """For this difference of two shares: Newcombe's interval, from those of the shares.

        It stays wide where one group is small and nearly unanimous, which Student's does not.
        """
        first, second = one.share_interval(), other.share_interval()
        ours, theirs, both = (mean._precision()[0] for mean in (one, other, self))
        if np.isnan(both):
            return ConfidenceInterval(self.estimate, np.nan, np.nan)
        alike = (ours + theirs - both) / (2 * np.sqrt(ours * theirs)) if ours * theirs > 0 else 0
        arms = np.abs([np.subtract(first[1:], first[0]), np.subtract(second[:0:-1], second[0])])
        cancelled = 2 * np.clip(alike, -1, 1) * np.square(arms.min(axis=0))
        down, up = np.sqrt(np.square(arms).sum(axis=0) - cancelled)
        plain = self.interval()
        low, high = (
            np.fmin(self.estimate - down, plain.low),
            np.fmax(self.estimate + up, plain.high),
        )
        return ConfidenceInterval(self.estimate, low, high).within(-1, 1)

    def p_value(self, interval: ConfidenceInterval | None = None) -> float:
        """Two-sided, against zero. It agrees with its own interval, or with a wider one."""
        estimate, low, high = interval or self.interval()
        freedom, arm = self._precision()[1], estimate - low if estimate > 0 else high - estimate
        errors = special.stdtrit(freedom, 0.975) * abs(estimate) / arm if arm else np.nan
        return float(2 * special.stdtr(freedom, -errors))

    @property
    def rater_sd(self) -> float:
        """Between participants' own figures, noise included."""
        pulls = np.concatenate(self.by_rater)
        return float(np.sqrt(_clustered(pulls)[0] * len(pulls)))

    def share_interval(self) -> ConfidenceInterval:
        """For a mean between 0 and 1: Wilson's, at the size that has this variance."""
        variance, freedom = self._precision()
        if np.isnan(variance):
            return ConfidenceInterval(self.estimate, np.nan, np.nan)
        fewest = min(len(pulls) for pulls in (*self.by_rater, self.by_case) if len(pulls) > 1)
        return _as_share(self.estimate, variance, freedom, otherwise=fewest)

    def _unless_nothing(self, variance: float) -> float:
        return variance if variance > ROUNDING**2 * max(self.estimate**2, 1) else np.nan

    def _precision(self) -> tuple[float, float]:
        """The variance and its degrees of freedom. One person's mean is over cases alone."""
        people = [_clustered(pulls) for pulls in self.by_rater]
        cases, case_freedom = _clustered(self.by_case.to_numpy())
        if len(people) > 1 and not all(freedom for _, freedom in people):
            return np.nan, np.nan
        of_people = sum(part for part, _ in people)
        # In a difference, much of the judgments' own pull cancels within a person or a case.
        variance = of_people + cases - min(self.own, of_people, cases)
        parts = [(part, freedom) for part, freedom in (*people, (cases, case_freedom)) if freedom]
        if not parts:
            return np.nan, np.nan
        return variance, satterthwaite(parts, total=variance)


def mean_by_question(
    values: np.ndarray, question: np.ndarray, rater: np.ndarray, ends: np.ndarray | None = None
) -> Mean:
    """A mean over answers to comparisons, in which each distinct question counts once.

    Each array has an entry for every answer, and values that are NaN are left out.
    Both the participants and the questions are treated as samples. Given each answer's two cases
    as `ends`, it is the cases that are, so that pairs which share one are not independent.
    """
    known = ~np.isnan(values)
    values, (question, asked), (rater, people) = (
        values[known],
        pd.factorize(question[known]),
        pd.factorize(rater[known]),
    )
    weights = 1 / np.bincount(question)[question] / len(asked)
    estimate = float(weights @ values) if len(values) else np.nan
    pulls = weights * (values - estimate)
    clusters = question[:, None] if ends is None else ends[known]
    by_cluster = pd.Series(pulls.repeat(clusters.shape[1])).groupby(clusters.ravel()).sum()
    # A participant's repeats of a question are counted by both clusterings.
    own = pd.Series(pulls).groupby(question * len(people) + rater).sum()
    return Mean(estimate, [np.bincount(rater, pulls)], by_cluster, clusters.shape[1] * (own @ own))


def majority_share(judgments: pd.DataFrame, right: pd.Series, seed: int = 0) -> ConfidenceInterval:
    """The share of cases that a majority got right, a tie counting as half.

    Another panel would vote otherwise. What that does to many cases at once, as when a panel is
    stricter, is found by resampling the participants, and is added to the variance over cases.
    """
    known = judgments[right.notna()]
    if known.empty:
        return UNKNOWN
    case, rater = (pd.factorize(known[name], sort=True)[0] for name in ("case", "participant"))
    margins = sparse.csr_array((2 * right.dropna().to_numpy() - 1, (case, rater)))
    n_cases, n_raters = margins.shape
    won = (np.sign(margins.sum(axis=1)) + 1) / 2
    random, together = np.random.default_rng(seed), np.empty(PANELS_DRAWN)
    average, squares = np.zeros(n_cases), np.zeros(n_cases)
    for draw in range(PANELS_DRAWN):
        # Weights that are never zero leave every case its voters.
        again = (np.sign(margins @ random.exponential(size=n_raters)) + 1) / 2
        together[draw] = again.mean()
        average, squares = average + again / PANELS_DRAWN, squares + again**2 / PANELS_DRAWN
    of_panel = max(together.var() - (squares - average**2).sum() / n_cases**2, 0)
    return _as_share(won.mean(), won.var() / n_cases + of_panel, np.inf, otherwise=n_cases)


def _as_share(
    share: float, variance: float, freedom: float, *, otherwise: int
) -> ConfidenceInterval:
    """Korn and Graubard's effective size. It is `otherwise` if the values never vary."""
    share = float(np.clip(share, 0, 1))
    if variance < 1e-15:
        return wilson_interval(share, otherwise)
    widening = special.stdtrit(freedom, 0.975) / special.ndtri(0.975)
    inside = share if 0 < share < 1 else 0.5 / otherwise
    return wilson_interval(share, inside * (1 - inside) / variance / widening**2)


def _clustered(pulls: np.ndarray) -> tuple[float, int]:
    freedom = max(len(pulls) - 1, 0)
    return (float(pulls @ pulls) * len(pulls) / freedom if freedom else 0.0), freedom
