"""Scoring metrics on each participant's held-out ratings, many participants at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.kinds.shared.panel import Panel
from analysis.metric_learning.base import SAME_CASES, SAME_RATINGS
from analysis.metric_learning.protocol import Losses, losses_of_each

ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Batch:
    """Participants who have equally many training ratings, and equally many held-out ones.

    `cases` and `ratings` have a row for each of them, which starts with the training ones.
    """

    participants: np.ndarray
    cases: np.ndarray
    ratings: np.ndarray
    n_train: int

    def obstacles(self, *, one_sided: bool = False, X: np.ndarray | None = None) -> np.ndarray:
        """Why each participant cannot be scored, or "". With X, why they cannot be learned from."""
        train, test = np.split(self.ratings, [self.n_train], axis=1)
        # The paper's rule needs two cases rated below a third; the other, any three that differ.
        below = (test < test.max(axis=1, keepdims=True, initial=-np.inf)).sum(axis=1)
        is_flat = (np.ptp(self.ratings, axis=1) == 0) & (self.ratings.shape[1] > 1)
        faults = {
            "They gave one rating throughout.": is_flat,
            "None of their cases fell among the training cases.": not self.n_train,
            "Their held-out ratings were too few or too alike to form a triplet.": (
                (test.shape[1] < 3) | (below < (2 if one_sided else 1))
            ),
        }
        if X is not None and self.n_train:
            faults[SAME_RATINGS] = np.ptp(train, axis=1) == 0
            faults[SAME_CASES] = ~np.ptp(X[self.cases[:, : self.n_train]], axis=1).any(axis=1)
        masks = [np.broadcast_to(mask, len(self.ratings)) for mask in faults.values()]
        return np.select(masks, list(faults), "")

    def without(self, obstacles: np.ndarray) -> "Batch":
        kept = obstacles == ""
        return Batch(self.participants[kept], self.cases[kept], self.ratings[kept], self.n_train)

    def training(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return X[self.cases[:, : self.n_train]], self.ratings[:, : self.n_train]

    def losses(self, points: np.ndarray, k: int) -> np.ndarray:
        """A row of `Losses` for each participant, whose cases their metric puts at `points`."""
        return losses_of_each(points, self.ratings, self.n_train, k=k)


class Scores:
    """Collects a row for each participant and learner: its losses, or why it has none."""

    def __init__(self, split: int) -> None:
        self.split, self._parts = split, list[tuple[np.ndarray, ...]]()

    def add(self, learner: str, batch: Batch, obstacles: np.ndarray, losses: np.ndarray) -> None:
        """`losses` has a row for each participant who met no obstacle."""
        everyone = np.full((len(obstacles), len(Losses._fields)), np.nan)
        everyone[obstacles == ""] = losses
        self._parts.append(
            (batch.participants, np.full(len(obstacles), learner), obstacles, everyone)
        )

    def output(self) -> dict[str, np.ndarray]:
        """Columns, which a unit stores far quicker than rows."""
        participant, learner, reason, losses = map(np.concatenate, zip(*self._parts, strict=True))
        split = np.full(len(participant), self.split)
        names = {"participant": participant, "split": split, "learner": learner}
        return names | dict(zip(Losses._fields, losses.T, strict=True)) | {"reason": reason}


def batches(panel: Panel, train: np.ndarray, only: int | None = None) -> Iterator[Batch]:
    """`train` is a mask of the cases."""
    rows = np.arange(len(panel.rater)) if only is None else panel.rows_of(only)
    is_test = ~train[panel.case[rows]]
    rows = rows[np.lexsort((is_test, panel.rater[rows]))]
    people, starts, sizes = np.unique(panel.rater[rows], return_index=True, return_counts=True)
    shapes = pd.DataFrame({"all": sizes, "test": np.add.reduceat(is_test.astype(int), starts)})
    for (size, n_test), alike in shapes.groupby(["all", "test"]).indices.items():
        step = max(ROWS_AT_ONCE // size, 1)
        for some in np.split(alike, range(step, len(alike), step)):
            own = rows[starts[some, None] + np.arange(size)]
            yield Batch(people[some], panel.case[own], panel.rating[own], int(size - n_test))
