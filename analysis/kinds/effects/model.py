"""Fitting a model to a question's answers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from analysis.kinds.effects.other_answers import within_people
from analysis.kinds.shared.contrasts import Contrast
from analysis.statistics.clustered import ClusteredModel
from analysis.statistics.intervals import ConfidenceInterval, Effect
from analysis.statistics.rater_model import RaterModel, TooFewAnswers
from survey.rules.refusal import Refusal

MOST_CELLS = 100_000_000
MOST_TERMS = 2_000
Model = RaterModel | ClusteredModel


@dataclass(frozen=True)
class Judged:
    """`judgments` has `participant`, `case` and `value`, the case as a row of `cases` and X.

    A case whose attributes were drawn has several rows there, so `stored` numbers the case itself.
    For `least_squares` there is also `set`, on which errors are clustered: in tasks, it is the
    same wherever the same profiles were shown together. `samples` names other columns to
    cluster on, each with the attributes whose effects rest on it.
    """

    judgments: pd.DataFrame
    cases: pd.DataFrame
    X: np.ndarray
    ends: tuple[float, float]  # the least and greatest answers possible
    least_squares: bool
    samples: Mapping[str, Collection[str]] = field(default_factory=dict)
    has_other_answers: bool = False  # among the features

    def fit(
        self, X: np.ndarray, rows: np.ndarray | slice = slice(None), *, quick: bool = False
    ) -> Model:
        own = self.judgments.iloc[rows]
        try:
            y = own["value"].to_numpy()
            if len(y) < 2:
                raise TooFewAnswers("There are too few answers.")
            raters, cases = own["participant"], own["stored"]
            if self.least_squares:
                if self.has_other_answers:  # people's levels would otherwise count as noise
                    X, y = within_people(X, raters), within_people(y, raters)
                samples = own[list(self.samples)]
                return ClusteredModel(X, y, raters=raters, sets=own["set"], samples=samples)
            terms = _case_terms(X, cases.to_numpy()) if self.has_other_answers else None
            return RaterModel(X, y, raters=raters, cases=cases, case_terms=terms, quick=quick)
        except TooFewAnswers as error:
            raise Refusal(f"{error} Choose fewer columns.") from None

    def tested(self, model: Model, change: np.ndarray, column: str) -> Effect:
        """The effect of a change to the features of this column."""
        if isinstance(model, RaterModel):
            return model.tested(change)
        return model.tested(change, [name for name, own in self.samples.items() if column in own])

    def fit_own_slopes(self) -> Model:
        """For how much raters differ, which least squares cannot say."""
        mixed = replace(self, least_squares=False)
        return mixed.fit(self.X[self.judgments["case"]], quick=True)

    def check_size(self, features: int) -> None:
        if features > MOST_TERMS:
            raise Refusal(
                f"This model has {features:,} terms, and the limit is {MOST_TERMS:,}. Choose fewer "
                "columns, or compare fewer groups."
            )
        if len(self.judgments) * features > MOST_CELLS:
            raise Refusal(
                f"{len(self.judgments):,} judgments by {features:,} terms is past the limit of "
                f"{MOST_CELLS:,}. Choose fewer columns, or compare fewer groups."
            )

    def stepped(self, effect: ConfidenceInterval, contrast: Contrast) -> ConfidenceInterval:
        """The effect of the change that the contrast's words describe."""
        span = self.ends[1] - self.ends[0]
        return ConfidenceInterval(*np.multiply(effect, contrast.step)).within(-span, span)


def _case_terms(X: np.ndarray, cases: np.ndarray) -> int:
    _, first, places = np.unique(cases, return_index=True, return_inverse=True)
    is_constant = np.all(X[first][places] == X, axis=0)
    return int(np.linalg.matrix_rank(np.c_[np.ones(len(first)), X[first][:, is_constant]]))
