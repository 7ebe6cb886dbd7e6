"""Thresholds, and combinations of two columns, that raters heed and a sum of curves misses.

Where a record counts double for a felony, an additive metric calls some cases alike that no rater
would, and a score that follows the raters then looks inconsistent.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import linalg, special

from analysis.metric_learning.features import Feature, encode, read_numbers, standardised
from analysis.statistics.curves import CASES_FOR_A_BEND
from analysis.statistics.multiplicity import RARE_ALARMS
from analysis.statistics.rater_model import RaterModel

MOST_COLUMNS, MOST_CUTS, MOST_ROUNDS = 4, 15, 4
LEAST_GAIN = 0.025  # of the variance in the cases' ratings that the model already explains


def find_combinations(
    model: RaterModel, features: Sequence[Feature], cases: pd.DataFrame, columns: Sequence[str]
) -> list[Feature]:
    """Features to add to the model's, from the first few of `columns`. Usually there are none.

    It is forward selection on what the model leaves of each case's ratings, with Bonferroni's
    correction for every candidate. The model's labels for cases are positions in `cases`.
    """
    columns = columns[:MOST_COLUMNS]
    design = [feature for feature in features if feature.column in columns]
    conditions = list(_conditions(design, cases))
    if not conditions:
        return []
    residuals, precisions = (own.sort_index().to_numpy() for own in model.by_case)
    holds, weights = encode(conditions, cases), precisions / precisions.sum()
    explained = np.cov(encode(features, cases) @ model.coefficients, aweights=weights, ddof=0)
    owners = np.array([one.column for one in conditions])
    # A condition with itself stands for that condition alone.
    is_candidate = np.triu(owners != owners[:, None]) | np.eye(len(owners), dtype=bool)
    is_candidate &= holds.T @ holds >= CASES_FOR_A_BEND

    found: list[Feature] = []
    for _ in range(MOST_ROUNDS):
        X = np.c_[np.ones(len(cases)), encode([*design, *found], cases)]
        gains, left = _gains(holds, X, residuals, weights)
        gains[~is_candidate] = 0
        gain, spare = gains.max(), len(cases) - len(features) - len(found) - 2
        if gain <= LEAST_GAIN * explained or spare < 1:
            break
        p = special.fdtrc(1, spare, spare * gain / max(left - gain, 1e-12 * gain))
        if p * is_candidate.sum() > RARE_ALARMS:
            break
        first, second = (conditions[at] for at in np.unravel_index(gains.argmax(), gains.shape))
        terms = [first] if first == second else [first, second, first.only_if(second)]
        found += [one for one in terms if one.is_combination and one not in found]
    return list(standardised(found, cases)) if found else []


def _conditions(features: Sequence[Feature], cases: pd.DataFrame) -> Iterator[Feature]:
    """Features that are 1 or 0: a category's levels, and whether a number is above each cut."""
    for feature in features:
        if feature.value == "level":
            yield Feature(column=feature.column, value="level", levels=feature.levels)
        elif feature.is_straight:
            numbers, shares = read_numbers(cases, feature.column), np.linspace(0, 1, MOST_CUTS + 2)
            cuts = np.unique(np.nanquantile(numbers, shares, method="lower"))[:-1]
            yield from (Feature(column=feature.column, value="above", origin=cut) for cut in cuts)


def _gains(
    holds: np.ndarray, X: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, float]:
    """The weighted mean square of y that each two conditions' product explains beyond X.

    Also gives the mean square that X leaves. No product is ever formed, since there are many.
    """

    def with_products(values: np.ndarray) -> np.ndarray:
        return holds.T @ (holds * values[:, None])

    roots = np.sqrt(weights)
    basis = linalg.orth(X * roots[:, None], rcond=1e-8)
    left = roots * y - basis @ (roots * y @ basis)
    novelty = with_products(weights) - sum(with_products(roots * one) ** 2 for one in basis.T)
    gains = with_products(roots * left) ** 2 / np.where(novelty > 1e-9, novelty, np.inf)
    return gains, float(left @ left)
