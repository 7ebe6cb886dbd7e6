"""Which columns, and which of their curves, the answers to comparisons can tell from noise.

A fitted share is no guide to this, since it is a length, which noise can only add to. So the
answers are regressed on each column's own distances. Questions are as `mixed` has them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import special

from analysis.metric_learning.features import Feature, embeddings_of
from analysis.metric_learning.mixed import by_kind
from analysis.statistics.clustered import ClusteredModel
from analysis.statistics.column_evidence import FOR_CURVES
from analysis.statistics.multiplicity import FALSE_ALARMS, RARE_ALARMS, holm
from analysis.statistics.rater_model import TooFewAnswers

# An effect within this many standard errors of zero is no larger than what noise gives.
NOISE = 1.0
# A text or picture has features enough to fit any noise, so it must show more before it counts.
NOISE_OF_VECTORS = 2.0
# Someone's leniency with pairs is pulled toward the panel's, with the weight of this many answers.
PRIOR_PAIRS = 2

# From the two cases of each pair to its distances: shape (n_pairs, n_terms).
Measure = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class ComparisonEvidence:
    """
    Attributes
    ----------
    clear
        The columns in which a gap makes cases less alike, after Holm's correction.
    counted
        Those, and any others that show more than noise would. A metric should read only these.
    curved
        The counted columns that a straight line does not describe.
    p
        How easily noise alone would give such signs that some column matters.
    """

    clear: list[str]
    counted: list[str]
    curved: list[str]
    p: float

    @classmethod
    def of(
        cls,
        features: Sequence[Feature],
        X: np.ndarray,
        questions: np.ndarray,
        alike: np.ndarray,
        participants: np.ndarray,
        described: np.ndarray | slice = slice(None),
    ) -> Self:
        """It tests that nobody goes by a column, which takes many answers but not many people.

        Columns are told apart only on the `described` questions, whose cases lack no value that
        people saw. Elsewhere a column would be credited with the missing values that go with it.
        """
        columns = list(dict.fromkeys(feature.column for feature in features))
        owners = np.array([feature.column for feature in features])
        is_curve = np.array([bool(feature.knots) for feature in features])
        measures = [
            _measure(X[:, (owners == column) & ~is_curve], X[:, (owners == column) & is_curve])
            for column in columns
        ]
        answers = questions, alike, participants
        known = [column[described] for column in answers]
        scores = _z_scores(measures, *known)
        straight = np.array([own[0] for own in scores])
        p_straight = special.ndtr(-straight)
        p_curves = np.array([_together(own[1:]) for own in scores])
        either = np.fmin(p_straight / (1 - FOR_CURVES), p_curves / FOR_CURVES)
        p = holm(np.where(np.isnan(p_curves), p_straight, either))
        has_vectors = np.isin(columns, list(embeddings_of(features)))
        level = RARE_ALARMS if has_vectors.any() else FALSE_ALARMS  # as for ratings
        is_clear, is_curved = p < level, p_curves < FALSE_ALARMS
        is_counted = (straight > np.where(has_vectors, NOISE_OF_VECTORS, NOISE)) | is_curved

        # Columns that are faint, or go closely together, may each look like noise when the set of
        # them does not.
        is_unclear = ~np.isin(owners, list(compress(columns, is_clear))) & ~is_curve
        rest = _p_of_set(X[:, is_unclear], compress(measures, is_clear), known)
        if rest < RARE_ALARMS or not is_counted.any():
            is_counted[:] = True
        together = _p_of_set(X[:, ~is_curve], [], answers)
        least = np.nanmin([*p, together * FALSE_ALARMS / RARE_ALARMS, 1])
        masks = is_clear, is_counted, is_curved
        clear, counted, curved = (list(compress(columns, mask)) for mask in masks)
        return cls(clear, counted, curved, float(least))


class _Rows(NamedTuple):
    """Of the regression, for one kind of question. Both sides are centred."""

    nearness: np.ndarray
    answers: np.ndarray
    cases: np.ndarray  # three for each row, the anchor first and the others in order


def _measure(plain: np.ndarray, curves: np.ndarray) -> Measure:
    """The distance in the plain features, and then any terms by which curves would change it."""

    def between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        gaps, bends = plain[first] - plain[second], curves[first] - curves[second]
        straight = np.linalg.norm(gaps, axis=1, keepdims=True)
        if not curves.size:
            return straight
        # A curve that keeps rising adds to the gap. One that turns back gives a gap of its own.
        return np.c_[straight, np.sign(gaps[:, :1]) * bends, np.linalg.norm(bends, axis=1)]

    return between


def _p_of_set(plain: np.ndarray, others: Iterable[Measure], answers: Sequence[np.ndarray]) -> float:
    """The test that distance in these features, all counting equally, adds nothing to `others`."""
    (score,) = _z_scores([*others, _measure(plain, plain[:, :0])], *answers)[-1]
    return float(special.ndtr(-score))


def _z_scores(
    measures: Sequence[Measure], questions: np.ndarray, alike: np.ndarray, participants: np.ndarray
) -> list[np.ndarray]:
    """For each column, those of its terms. NaN for one that the questions never vary alone."""
    unknown, blocks = [np.full(1, np.nan)] * len(measures), []
    if not len(questions):
        return unknown
    for measure in measures:
        parts = list(_rows(measure, questions, alike, participants))
        blocks.append(_uncorrelated(np.vstack([part.nearness for part in parts])))
    answers = np.concatenate([part.answers for part in parts])
    cases = np.vstack([part.cases for part in parts])
    # What is peculiar to a question, or to its anchor, recurs whoever answers it.
    asked = pd.Series(np.unique(np.sort(cases), axis=0, return_inverse=True)[1])
    design, widths = np.hstack(blocks), [block.shape[1] for block in blocks]
    try:
        model = ClusteredModel(design, answers, raters=asked, sets=pd.Series(cases[:, 0]))
    except TooFewAnswers:
        return unknown
    effects = map(model.tested, np.eye(design.shape[1]))
    scores = [np.copysign(special.ndtri(one.p_value() / 2), one.estimate) for one in effects]
    return np.split(np.array(scores), np.cumsum(widths)[:-1])


def _rows(
    between: Measure, questions: np.ndarray, alike: np.ndarray, participants: np.ndarray
) -> Iterator[_Rows]:
    for kind, own, _ in by_kind(questions, alike):
        first, second, third = questions[own].T
        if kind == "triplets":
            low, high = np.minimum(second, third), np.maximum(second, third)
            nearness = between(first, high) - between(first, low)
            yield _Rows(nearness, (second < third) - 0.5, np.c_[first, low, high])
        elif kind == "pairs":
            nearness = _less_leniency(-between(first, second), participants[own])
            answers = _less_leniency(alike[own], participants[own])[:, 0]
            yield _Rows(nearness, answers, np.c_[first, second, second])
        else:  # a row for each case of an odd one out, measured from the mean of the three
            left = np.array([between(second, third), between(first, third), between(first, second)])
            answers = np.repeat([2 / 3, -1 / 3, -1 / 3], len(first))
            cases = np.tile(np.sort(questions[own]), (3, 1))
            yield _Rows(np.vstack(left.mean(axis=0) - left), answers, cases)


def _less_leniency(values: np.ndarray, participants: np.ndarray) -> np.ndarray:
    centred = pd.DataFrame(values - values.mean(axis=0))
    by_person = centred.groupby(participants)
    levels = by_person.transform("sum") / (by_person.transform("count") + PRIOR_PAIRS)
    return (centred - levels).to_numpy()


def _uncorrelated(terms: np.ndarray) -> np.ndarray:
    """Each term less what those before it explain, so that the first keeps the whole slope."""
    basis, triangle = np.linalg.qr(terms)
    sizes = triangle.diagonal()
    return basis * np.where(np.abs(sizes) > 1e-6, np.sign(sizes), 0)


def _together(scores: np.ndarray) -> float:
    known = scores[~np.isnan(scores)]
    return float(special.chdtrc(len(known), known @ known)) if len(known) else np.nan
