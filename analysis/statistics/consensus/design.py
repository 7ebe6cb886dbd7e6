"""Who rated what, and the leniency that this lets one measure."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg


@dataclass(frozen=True)
class Design:
    """Each rating's case and rater, both numbered from 0. Nobody rates a case twice."""

    case: np.ndarray
    rater: np.ndarray

    @cached_property
    def shape(self) -> tuple[int, int]:
        return int(self.case.max()) + 1, int(self.rater.max()) + 1

    @property
    def shared_cases(self) -> int:
        """How many cases have more than one rater."""
        return int((np.bincount(self.case) > 1).sum())

    def by_case(self, values: np.ndarray | None = None) -> np.ndarray:
        """The sum of each case's values, or else the number of its ratings."""
        return np.bincount(self.case, values, self.shape[0])

    def by_rater(self, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(self.rater, values, self.shape[1])

    def matrix(self, values: np.ndarray) -> sparse.csr_array:
        """Cases by raters."""
        return sparse.csr_array((values, (self.case, self.rater)), self.shape)

    def only(self, keep: np.ndarray) -> "Design":
        """Some of the ratings, with their cases and raters numbered afresh in the same order."""
        case, rater = (np.unique(a[keep], return_inverse=True)[1] for a in (self.case, self.rater))
        return Design(case, rater)


class Leniency:
    """Minimises `Σ weight (value − answer[case] − leniency[rater])² + ridge Σ leniency²`.

    The cases' answers are free, so raters are compared only on cases that they share. Someone who
    was given the worst cases does not look harsh.
    """

    def __init__(self, design: Design, weights: np.ndarray, ridge: float) -> None:
        """`weights` has a positive number for each rater."""
        self.design, self.ridge, self.weights = design, ridge, weights[design.rater]
        self.totals = design.by_case(self.weights)
        shares = self.weights / self.totals[design.case]
        # Times a value for each rater, this gives each case's weighted mean of them.
        self.averaging = design.matrix(shares)
        self.information = design.by_rater(self.weights * (1 - shares))

    def case_means(self, values: np.ndarray) -> np.ndarray:
        return self.design.by_case(self.weights * values) / self.totals

    def fit(self, values: np.ndarray) -> np.ndarray:
        return self._solve(self._departures(values)[:, None])[:, 0]

    def errors(self, draws: int, random: np.random.Generator) -> np.ndarray:
        """Draws of a fit's error, shaped (n_raters, draws), where the noise has variance 1."""
        noise = (random.standard_normal(len(self.weights)) for _ in range(draws))
        pulls = np.column_stack([self._departures(one / np.sqrt(self.weights)) for one in noise])
        return self._solve(pulls + np.sqrt(self.ridge) * random.standard_normal(pulls.shape))

    def _departures(self, values: np.ndarray) -> np.ndarray:
        apart = values - self.case_means(values)[self.design.case]
        return self.design.by_rater(self.weights * apart)

    def _solve(self, pulls: np.ndarray) -> np.ndarray:
        """The normal equations for every column at once, without forming raters × raters."""
        own = self.design.by_rater(self.weights)[:, None] + self.ridge
        gathering = self.design.matrix(self.weights).T

        def times(flat: np.ndarray) -> np.ndarray:
            columns = flat.reshape(pulls.shape)
            return (own * columns - gathering @ (self.averaging @ columns)).ravel()

        equations = LinearOperator((pulls.size, pulls.size), times, dtype=float)
        scaling = sparse.diags_array(1 / np.repeat(self.information + self.ridge, pulls.shape[1]))
        return cg(equations, pulls.ravel(), M=scaling, rtol=1e-8)[0].reshape(pulls.shape)
