"""Fitting a model to a question's answers."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.kinds.effects.contrasts import Contrast
from analysis.statistics.clustered import ClusteredModel
from analysis.statistics.intervals import ConfidenceInterval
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
    same wherever the same profiles were shown together.
    """

    judgments: pd.DataFrame
    cases: pd.DataFrame
    X: np.ndarray
    ends: tuple[float, float]  # the least and greatest answers possible
    least_squares: bool

    def fit(
        self, X: np.ndarray, rows: np.ndarray | slice = slice(None), *, quick: bool = False
    ) -> Model:
        own = self.judgments.iloc[rows]
        try:
            y = own["value"].to_numpy()
            if len(y) < 2:
                raise TooFewAnswers("There are too few answers.")
            if self.least_squares:
                return ClusteredModel(X, y, raters=own["participant"], sets=own["set"])
            return RaterModel(X, y, raters=own["participant"], cases=own["case"], quick=quick)
        except TooFewAnswers as error:
            raise Refusal(f"{error} Choose fewer columns.") from None

    def fit_own_slopes(self) -> Model:
        """For how much raters differ, which least squares cannot say."""
        by_case = self.judgments.assign(case=self.judgments["stored"])
        mixed = replace(self, judgments=by_case, least_squares=False)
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
