"""Fitting a model to a question's answers, with or without groups to compare."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.effects.contrasts import Contrast
from analysis.statistics.clustered import ClusteredModel
from analysis.statistics.intervals import UNKNOWN, Interval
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

    def fit(self, X: np.ndarray, rows: np.ndarray | slice = slice(None), **options: Any) -> Model:
        own = self.judgments.iloc[rows]
        try:
            y = own["value"].to_numpy()
            if len(y) < 2:
                raise TooFewAnswers("There are too few answers.")
            if self.least_squares:
                return ClusteredModel(X, y, raters=own["participant"], sets=own["set"])
            return RaterModel(X, y, raters=own["participant"], cases=own["case"], **options)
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

    def stepped(self, effect: Interval, contrast: Contrast) -> Interval:
        """The effect of the change that the contrast's words describe."""
        span = self.ends[1] - self.ends[0]
        return Interval(*np.multiply(effect, contrast.step)).within(-span, span)


def compare_groups(
    judged: Judged,
    contrasts: Sequence[Contrast],
    groups: pd.Categorical,
    moderated: np.ndarray,
    *,
    of_raters: bool,
) -> Iterator[Row]:
    """Each effect in each group, and its difference from that in the first group.

    The model gains, for each other group, a level and a slope on each `moderated` feature.
    """
    rows, n_features = np.flatnonzero(groups.codes >= 0), len(moderated)
    codes, case = groups.codes[rows], judged.judgments["case"].to_numpy()[rows]
    # Centred, so that a rater's own slope is the one at the mean of the groups.
    sizes = np.bincount(codes, minlength=len(groups.categories))
    membership = (np.eye(len(sizes)) - sizes / max(len(codes), 1))[:, 1:]
    terms = np.column_stack([np.ones(len(judged.X)), judged.X[:, moderated]])
    judged.check_size(width := n_features + membership.shape[1] * terms.shape[1])
    X = np.empty((len(rows), width))
    for code, weights in enumerate(membership):
        X[codes == code] = np.hstack([judged.X, np.kron(weights, terms)])[case[codes == code]]
    # Someone who is in one group throughout has no slope of their own for being in it.
    options = {"groups": codes, "varying": np.arange(width) < n_features} if of_raters else {}
    model = judged.fit(X, rows, **options)

    for contrast in contrasts:
        within = [0, *contrast.change[moderated]]
        changes = [np.concatenate([contrast.change, np.kron(one, within)]) for one in membership]
        for place, (group, change) in enumerate(zip(groups.categories, changes, strict=True)):
            gap = model.effect(change - changes[0]) if place else UNKNOWN
            yield {
                **contrast.row(),
                "group": group,
                **judged.stepped(model.effect(change), contrast).columns("step_effect"),
                **Interval(*np.multiply(gap, contrast.step)).columns("difference"),
            }
