"""How far the items of a scale measure one thing.

`items` has a row for each person and a column for each item, with none missing, and with reversed
items already turned round.
"""

import numpy as np
from scipy import special

from analysis.statistics.intervals import UNKNOWN, ConfidenceInterval, t_interval

FEWEST_PEOPLE = 5
ROUNDING = 1e-12


def cronbach_alpha(items: np.ndarray) -> float:
    people, count = items.shape
    if people < 2 or count < 2 or (total := items.sum(axis=1).var()) < ROUNDING:
        return np.nan
    return float(count / (count - 1) * (1 - items.var(axis=0).sum() / total))


def alpha_interval(items: np.ndarray) -> ConfidenceInterval:
    """Feldt's interval, which assumes normal answers, widened to the jackknife's if need be."""
    (people, count), alpha = items.shape, cronbach_alpha(items)
    if people < FEWEST_PEOPLE or not alpha < 1 - ROUNDING:
        return ConfidenceInterval(alpha, np.nan, np.nan)
    ratios = special.fdtri(people - 1, (people - 1) * (count - 1), [0.975, 0.025])
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = _squares_without_each(items).sum(axis=1) / _squares_without_each(items.sum(axis=1))
        logs = np.log((count * shares - 1) / (count - 1))  # of 1 − alpha
        _, down, up = t_interval(0, (people - 1) * logs.var(), people - 1)
        most, least = np.fmax(ratios[0], np.exp(up)), np.fmin(ratios[1], np.exp(down))
    return ConfidenceInterval(alpha, 1 - (1 - alpha) * most, 1 - (1 - alpha) * least)


def item_rest_correlation(items: np.ndarray, place: int) -> ConfidenceInterval:
    """Of one item with the sum of the others, with Fisher's interval."""
    own, rest = items[:, place], np.delete(items, place, axis=1).sum(axis=1)
    if len(own) < FEWEST_PEOPLE or min(own.var(), rest.var()) < ROUNDING:
        return UNKNOWN
    correlation = float(np.corrcoef(own, rest)[0, 1])
    z = np.arctanh(np.clip(correlation, ROUNDING - 1, 1 - ROUNDING))
    _, low, high = np.tanh(t_interval(z, 1 / (len(own) - 3), np.inf))
    return ConfidenceInterval(correlation, min(low, correlation), max(high, correlation))


def _squares_without_each(values: np.ndarray) -> np.ndarray:
    """The sum of squares about the mean, with each person left out in turn."""
    squares = (values - values.mean(axis=0)) ** 2
    return squares.sum(axis=0) - squares * len(values) / (len(values) - 1)
