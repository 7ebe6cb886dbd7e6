"""A job's ratings as arrays."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from analysis.jobs.work import Work
from analysis.kinds.shared.encoding import encode_cases, known_as_seen
from analysis.metric_learning import FeatureEncoder, RaterMetric
from analysis.metric_learning.twins import find_twins
from analysis.statistics.rater_model import RaterModel

# Of a text or picture, beside the direction of its ratings. People may disagree along these.
COMPONENTS_BESIDE = 4


@dataclass(frozen=True)
class Panel:
    """The judged cases, those who rated them, and one entry for each rating in three arrays.

    Ratings are grouped by participant. `rater` and `case` are positions in `participants` and
    `cases`. `twins` has a number for each case, which those with one text or picture share.
    """

    cases: pd.DataFrame
    participants: list[str]
    rater: np.ndarray
    case: np.ndarray
    rating: np.ndarray
    twins: np.ndarray

    def rows_of(self, participant: int) -> np.ndarray:
        return np.arange(*np.searchsorted(self.rater, [participant, participant + 1]))

    @cached_property
    def mean_ratings(self) -> np.ndarray:
        return np.bincount(self.case, self.rating) / np.bincount(self.case)

    def case_levels(self, train: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each case in a mask, its mean rating less its raters' levels, and the precision."""
        rows = train[self.case]
        if rows.sum() == train.sum():  # a level would then be made of the very ratings it corrects
            return self.mean_ratings[train], np.ones(train.sum())
        labels = {"raters": self.rater[rows], "cases": self.case[rows]}
        model = RaterModel(np.zeros((rows.sum(), 0)), self.rating[rows], **labels, quick=True)
        levels, precisions = (one.sort_index().to_numpy() for one in model.by_case)
        return levels, precisions

    def fit_metric(
        self, X: np.ndarray, rows: np.ndarray | slice = slice(None), **options: Any
    ) -> RaterMetric:
        """The panel's metric from these ratings, X being the features of `cases`.

        Twins share what is peculiar to their text, so they count as one case. Each may have
        something of its own too, so a column must also be clear when they count as several.
        """
        case = self.case[rows]
        ratings = X[case], self.rating[rows], self.rater[rows]
        metric = RaterMetric(**options).fit(*ratings, self.twins[case])
        if len({*self.twins}) < len(self.twins) and hasattr(metric, "evidence_"):
            ours, apart = metric.evidence_, RaterMetric(**options).fit(*ratings, case).evidence_
            clear = [name for name in ours.clear if name in (*apart.clear, *ours.disputed)]
            metric.evidence_ = replace(ours, clear=clear, p=max(ours.p, apart.p))
        return metric


def panel_of(work: Work) -> Panel:
    return _panel(work.job.public_id, work, only_described=False)


def described_panel(work: Work) -> Panel:
    """Without the cases that lack a value which participants may have seen."""
    return _panel(work.job.public_id, work, only_described=True)


def encode_panel(work: Work, train: np.ndarray | None = None) -> tuple[FeatureEncoder, np.ndarray]:
    """The described cases as the rater model takes them, by the ratings of those in a mask."""
    panel = described_panel(work)
    train = np.ones(len(panel.cases), dtype=bool) if train is None else train
    return encode_cases(
        work,
        panel.cases,
        train=train,
        fit_scales=True,
        explains=True,
        components=COMPONENTS_BESIDE,
        ratings=panel.case_levels(train) if work.embeddings else None,
    )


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
    values, twins = ratings["value"].to_numpy(dtype=float), find_twins(work.embeddings, cases)
    return Panel(cases, list(participants), rater, case, values, twins)
