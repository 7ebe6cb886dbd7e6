"""How far each attribute moves people's answers, a model's, and the difference."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.alignment.attributes import Attributes
from analysis.kinds.alignment.responses import LEAST_PAIRED, Responses
from analysis.statistics.clustered import ClusteredModel
from analysis.statistics.intervals import ConfidenceInterval, Effect, satterthwaite
from analysis.statistics.rater_model import TooFewAnswers


def coverage(people: Responses, model: Responses) -> float:
    """The share of people's answers whose page the model answered too."""
    return float(people.rows["item"].isin(model.rows["item"]).mean())


def weights(attributes: Attributes, people: Responses, model: Responses) -> Iterator[Row]:
    """By least squares. Raises TooFewAnswers.

    Where the model had most of people's pages, its answer is set beside each person's, so whatever
    is peculiar to a case and moves both cancels in the difference.
    """
    people, model = attributes.described(people), attributes.described(model.once_each())
    if coverage(people, model) >= LEAST_PAIRED:
        beside = people.rows["item"].map(model.rows.set_index("item")["value"])
        people, beside = people.where(beside.notna()), beside.dropna()
        values, raters = people.rows["value"], people.rows["participant"]
        theirs, its, gaps = _effects(attributes, people, raters, [values, beside, beside - values])
    else:
        (theirs,) = _effects(attributes, people, people.rows["participant"], [people.rows["value"]])
        (its,) = _effects(attributes, model, model.rows["set"], [model.rows["value"]])
        gaps = list(map(_between, its, theirs))
    for contrast, one, other, gap in zip(attributes.contrasts, theirs, its, gaps, strict=True):
        if not np.isnan(gap.estimate):
            yield {
                **contrast.row(),
                **one.interval().columns("people"),
                **other.interval().columns("estimate"),
                **gap.interval().cells("difference"),
                "se": gap.standard_error,
                "p": gap.p_value(),
                "step": contrast.step,
                **ConfidenceInterval(*np.multiply(gap.interval(), contrast.step)).columns(
                    "step_gap"
                ),
            }


def _effects(
    attributes: Attributes, given: Responses, raters: pd.Series, outcomes: list[pd.Series]
) -> list[list[Effect]]:
    """For each outcome, each contrast's effect."""
    X, (samples, resting) = attributes.terms(given), attributes.samples(given)
    if given.rows["item"].nunique() <= np.linalg.matrix_rank(X.T @ X, hermitian=True) + 1:
        raise TooFewAnswers("There are no more cases than terms to estimate.")
    # Outside a task, the page is within one of the samples already.
    is_task = given.question and given.answers.has_tasks
    sets, found = given.rows["set"] if is_task else pd.Series(0, given.rows.index), []
    for y in outcomes:
        fitted = ClusteredModel(X, y.to_numpy(float), raters=raters, sets=sets, samples=samples)
        found.append(
            [
                fitted.tested(one.change, [name for name in resting if one.column in resting[name]])
                for one in attributes.contrasts
            ]
        )
    return found


def _between(one: Effect, other: Effect) -> Effect:
    """The difference of two independent estimates."""
    freedom = satterthwaite([one[1:], other[1:]])
    return Effect(one.estimate - other.estimate, one.variance + other.variance, freedom)
