"""A job's comparisons as arrays."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import pandas as pd

from analysis.jobs.work import Work
from analysis.metric_learning.answers import ODD_ONE
from analysis.snapshots.answers import Answers
from survey.rules.comparisons import PLACES, SIDES, Comparisons


@dataclass(frozen=True)
class Asked:
    """The compared cases, those who compared them, and an entry for each answer in four arrays.

    Attributes
    ----------
    questions
        Three positions in `cases`: the anchor, the case judged nearer and the other; or a pair's
        two, the lower first, and then −1; or an odd one out, and the two others.
    alike
        A pair's likeness from 0 to 1, NaN for a triplet, and `ODD_ONE` for an odd one out.
    rater
        Positions in `participants`.
    """

    cases: pd.DataFrame
    participants: list[str]
    questions: np.ndarray
    alike: np.ndarray
    rater: np.ndarray
    is_adaptive: np.ndarray

    @classmethod
    def of(cls, answers: Answers, cases: pd.DataFrame) -> Self:
        given = answers.comparisons
        named = given[["anchor", *SIDES]].to_numpy(object)
        cases = cases[cases.index.isin(pd.unique(named.ravel()))]
        anchor, left, right = (cases.index.get_indexer(pd.Index(ids)) for ids in named.T)
        is_pair, chose_left = anchor < 0, (given["answer"] == SIDES[0]).to_numpy()
        triplets = [anchor, np.where(chose_left, left, right), np.where(chose_left, right, left)]
        pairs = [np.minimum(left, right), np.maximum(left, right), anchor]
        likeness = (answers.instrument.comparisons or Comparisons(pairs=1)).likeness
        questions = np.where(is_pair, pairs, triplets).T
        alike = np.where(is_pair, given["answer"].map(likeness).astype(float), np.nan)
        for place, name in enumerate(PLACES):
            own = (given["answer"] == name).to_numpy()
            questions[own] = np.roll(np.c_[anchor, left, right][own], -place, axis=1)
            alike[own] = ODD_ONE
        rater, participants = pd.factorize(given["participant"])
        return cls(
            cases=cases,
            participants=list(participants),
            questions=questions,
            alike=alike,
            rater=rater,
            is_adaptive=(given["selection"] == "adaptive").to_numpy(),
        )

    @property
    def is_pair(self) -> np.ndarray:
        return self.questions[:, 2] < 0

    @property
    def is_odd_one(self) -> np.ndarray:
        return self.alike == ODD_ONE

    @cached_property
    def question(self) -> np.ndarray:
        """A number for each distinct question, whichever way round it was shown or answered."""
        anchored = np.column_stack([self.questions[:, 0], np.sort(self.questions[:, 1:])])
        numbers = np.where(
            self.is_odd_one, len(self.alike) + self.company, self._numbered(anchored)
        )
        return np.unique(numbers, return_inverse=True)[1]

    @cached_property
    def company(self) -> np.ndarray:
        """A number for each distinct set of cases, whichever of them was the anchor."""
        return self._numbered(np.sort(self.questions))

    @cached_property
    def response(self) -> np.ndarray:
        """Each answer from 0 to 1, or an odd one's rank of 0, 1 or 2, to set beside another."""
        sides = np.where(self.is_pair, self.alike, self.questions[:, 1] < self.questions[:, 2])
        ranks = (self.questions[:, :1] > self.questions[:, 1:]).sum(axis=1)
        return np.where(self.is_odd_one, ranks, sides)

    def _numbered(self, rows: np.ndarray) -> np.ndarray:
        keys = np.ravel_multi_index(tuple(rows.T + 1), (len(self.cases) + 1,) * 3)
        return np.unique(keys, return_inverse=True)[1]


def asked_of(work: Work) -> Asked:
    return _asked(work.job.public_id, work)


@lru_cache(maxsize=1)
def _asked(job_id: str, work: Work) -> Asked:
    return Asked.of(work.answers, work.cases)
