"""A job's ratings as arrays."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from analysis.jobs.work import Work
from analysis.kinds.shared.encoding import known_as_seen
from analysis.metric_learning import RaterMetric


@dataclass(frozen=True)
class Panel:
    """The judged cases, those who rated them, and one entry for each rating in three arrays.

    Ratings are grouped by participant. `rater` and `case` are positions in `participants` and
    `cases`.
    """

    cases: pd.DataFrame
    participants: list[str]
    rater: np.ndarray
    case: np.ndarray
    rating: np.ndarray

    def rows_of(self, participant: int) -> np.ndarray:
        return np.arange(*np.searchsorted(self.rater, [participant, participant + 1]))

    def fit_metric(
        self, X: np.ndarray, rows: np.ndarray | slice = slice(None), **options: Any
    ) -> RaterMetric:
        """The panel's metric from these ratings, X being the features of `cases`."""
        case = self.case[rows]
        return RaterMetric(**options).fit(X[case], self.rating[rows], self.rater[rows], case)


def panel_of(work: Work) -> Panel:
    return _panel(work.job.public_id, work, only_described=False)


def described_panel(work: Work) -> Panel:
    """Without the cases that lack a value which participants may have seen."""
    return _panel(work.job.public_id, work, only_described=True)


# Built once in each process, so that a participant's unit costs no more in a larger panel.
@lru_cache(maxsize=2)
def _panel(job_id: str, work: Work, *, only_described: bool) -> Panel:
    ratings = work.answers.numbers(work.answers.instrument.measure)
    cases = work.cases[work.cases.index.isin(ratings["case"])]
    if only_described:
        cases = cases[known_as_seen(work, cases)]
        ratings = ratings[ratings["case"].isin(cases.index)]
    rater, participants = pd.factorize(ratings["participant"])
    case = cases.index.get_indexer(pd.Index(ratings["case"]))
    return Panel(cases, list(participants), rater, case, ratings["value"].to_numpy(dtype=float))
