"""Answers to comparisons: checked, with repeats merged, in an order of their own."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

MOST_CASES = 1_000_000
ODD_ONE = -1.0  # in place of a likeness, where kinds of question are mixed


def check_questions(questions: ArrayLike, width: int, n_cases: int = MOST_CASES) -> np.ndarray:
    """Pairs or triplets as integers of shape (n_answers, width). There may be none."""
    name = {2: "pairs", 3: "triplets"}[width]
    rows = np.asarray(questions)
    if rows.ndim and not len(rows):
        return np.empty((0, width), dtype=np.int64)
    if rows.ndim != 2 or rows.shape[1] != width:
        raise ValueError(f"{name} must have shape (n_answers, {width}), not {rows.shape}.")
    if rows.dtype == object:
        rows = pd.DataFrame(rows).infer_objects().to_numpy()
    if rows.dtype.kind not in "iuf" or (rows != rows.round()).any():
        raise ValueError(f"{name} must hold whole numbers: the cases' positions, from 0.")
    if (outside := rows[(rows < 0) | (rows >= n_cases)]).size:
        raise ValueError(
            f"{name} must hold positions from 0 to {n_cases - 1}, but hold {outside[0]}."
        )
    return rows.astype(np.int64)


def check_alike(alike: ArrayLike, n_answers: int) -> np.ndarray:
    values = np.asarray(alike)
    if values.shape != (n_answers,):
        raise ValueError(f"alike must hold one answer for each of the {n_answers} pairs.")
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    if (wrong := values[~((numbers >= 0) & (numbers <= 1))]).size:
        raise ValueError(
            f"alike must be true or false, or a likeness from 0 to 1, but holds {str(wrong[0])!r}."
        )
    return numbers


def number_participants(participants: ArrayLike, n_answers: int) -> tuple[np.ndarray, np.ndarray]:
    """Each answer's participant as a number from 0, and their labels in sorted order."""
    labels = np.asarray(participants)
    if labels.shape != (n_answers,) or pd.isna(labels).any():
        raise ValueError("participants must give one label for every answer.")
    return pd.factorize(labels, sort=True)


@dataclass(frozen=True)
class VoteCounts:
    """A row for each distinct question, or for each participant who was asked it.

    Attributes
    ----------
    ends : (n_pairs, 2)
        The distinct pairs of cases whose distance some question involves.
    signs : sparse (n_rows, n_pairs)
        Turns those distances into each row's margin, which is high where "yes" is likely. An odd
        one out has two, one for each other pair, and all rows' first ones come before the second.
    yes, no : (n_rows,)
        The votes on each side. A graded likeness is split between the two.
    raters : (n_rows,) or None
        Positions in ``participants``.
    trios : (n_rows,) or None
        For odd ones out, a number for each row's question. Each answer to it has a row.
    """

    n_cases: int
    ends: np.ndarray
    signs: sparse.csr_array
    yes: np.ndarray
    no: np.ndarray
    raters: np.ndarray | None
    participants: np.ndarray
    are_pairs: bool
    trios: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        questions: np.ndarray,
        n_cases: int,
        alike: np.ndarray | None = None,
        participants: ArrayLike | None = None,
    ) -> Self:
        """From checked triplets, or from checked pairs and how alike each was called."""
        first, others = questions[:, :1], questions[:, 1:]
        keys = np.minimum(first, others) * n_cases + np.maximum(first, others)
        distinct, sides = np.unique(keys, return_inverse=True)
        sides = sides.reshape(keys.shape)
        votes = sides[:, 0] < sides[:, 1] if alike is None else alike
        sides.sort(axis=1)
        rows = sides[:, 0] * len(distinct) + sides[:, -1]
        raters, labels = None, np.empty(0)
        if participants is not None:
            raters, labels = number_participants(participants, len(questions))
            rows = np.unique(rows, return_inverse=True)[1] * len(labels) + raters
        distinct_rows, rows = np.unique(rows, return_inverse=True)
        kept = np.empty_like(distinct_rows)
        kept[rows] = np.arange(len(rows))
        return cls(
            n_cases=n_cases,
            ends=np.column_stack(np.divmod(distinct, n_cases)),
            signs=_subtraction(sides[kept], len(distinct)),
            yes=np.bincount(rows, votes),
            no=np.bincount(rows, 1 - votes),
            raters=None if raters is None else raters[kept],
            participants=labels,
            are_pairs=alike is not None,
        )

    @classmethod
    def of_odd_ones(
        cls, trios: np.ndarray, n_cases: int, participants: ArrayLike | None = None
    ) -> Self:
        """From checked trios, each with its odd case first."""
        raters, labels = np.zeros(len(trios), dtype=int), np.empty(0)
        if participants is not None:
            raters, labels = number_participants(participants, len(trios))
        given = np.column_stack([trios[:, 0], np.sort(trios[:, 1:]), raters])
        rows, votes = np.unique(given, axis=0, return_counts=True)
        pairs = np.sort(rows[:, [[1, 2], [0, 1], [0, 2]]])
        distinct, sides = np.unique(pairs[..., 0] * n_cases + pairs[..., 1], return_inverse=True)
        sides = sides.reshape(-1, 3)
        asked = np.column_stack([np.sort(rows[:, :3]), rows[:, 3]])
        return cls(
            n_cases=n_cases,
            ends=np.column_stack(np.divmod(distinct, n_cases)),
            signs=_subtraction(np.vstack([sides[:, :2], sides[:, ::2]]), len(distinct)),
            yes=votes.astype(float),
            no=np.zeros(len(rows)),
            raters=None if participants is None else rows[:, 3],
            participants=labels,
            are_pairs=False,
            trios=np.unique(asked, axis=0, return_inverse=True)[1],
        )

    @property
    def votes(self) -> np.ndarray:
        return self.yes + self.no

    def steps(self) -> sparse.csr_array:
        """Turns the cases' coordinates into each pair's difference: shape (n_pairs, n_cases)."""
        return _subtraction(self.ends, self.n_cases)

    def by_participant(self, values: np.ndarray) -> np.ndarray:
        """Each participant's sum of a value for each row."""
        return np.empty(0) if self.raters is None else np.bincount(self.raters, values)


def _subtraction(columns: np.ndarray, n_columns: int) -> sparse.csr_array:
    """Each row subtracts its first column, and adds its second if it has one."""
    n_rows, width = columns.shape
    values = np.tile([-1.0, 1.0][:width], n_rows)
    starts = np.arange(n_rows + 1) * width
    return sparse.csr_array((values, columns.ravel(), starts), shape=(n_rows, n_columns))
