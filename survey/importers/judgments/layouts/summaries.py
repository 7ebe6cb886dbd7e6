"""Finding the columns of a matrix that are worked out from its respondents, and so are none."""

import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from survey.importers.reader import InputTable, is_missing, plain, words_of

_WORDS = re.compile(
    r"mean|median|average|avg|total|sum|mode|majority|consensus|overall|count|sd|std|stdev"
    r"|variance|minimum|maximum|mittelwert|durchschnitt|moyenne|médiane|mediana|promedio"
)
FEWEST_RATERS = 2
FEWEST_TELLING_ROWS = 5  # where the raters disagree
ROWS_READ = 200
MOST_AT_AN_END = 6  # columns that are taken together for summaries
MOST_TRIED_SINGLY = 40  # columns. Of more, only those at the ends are tried
MOST_COUNTED = 11  # different answers
BY_CHANCE = 0.1  # that any true rater would match as well


def is_named_summary(name: str) -> bool:
    return any(map(_WORDS.fullmatch, words_of(name)))


def summaries(table: InputTable, names: Sequence[str]) -> dict[str, str]:
    """Each column that follows a statistic of the raters beside it, and that statistic."""
    values, is_numeric = _values(table, names)
    left = list(names)
    found: dict[str, str] = {}
    # The most first, since a rater may seem to follow a set of columns that holds its own mean.
    while len(found) < 2 * MOST_AT_AN_END:
        each = (_matches(values, suspects, is_numeric) for suspects in _suspects(len(left)))
        if not (matches := max(each, key=len, default={})):
            break
        found |= {left[place]: statistic for place, statistic in matches.items()}
        left = [name for name in left if name not in found]
        values = np.delete(values, list(matches), axis=1)
    return found


def _matches(values: np.ndarray, suspects: list[int], is_numeric: bool) -> dict[int, str]:
    raters = np.delete(values, suspects, axis=1)
    is_telling = np.fmax.reduce(raters, axis=1) > np.fmin.reduce(raters, axis=1)
    matches: dict[int, str] = {}
    if is_telling.sum() >= FEWEST_TELLING_ROWS:
        with warnings.catch_warnings(action="ignore"):  # of rows that nobody answered
            statistics = list(_statistics(raters, is_numeric))
        for place, (name, low, high) in product(suspects, statistics):
            if place not in matches and _follows(values[:, place], low, high, raters, is_telling):
                matches[place] = name
    return matches


def _suspects(count: int) -> Iterator[list[int]]:
    """Sets of columns to hold against the rest. Summaries mostly stand together, at one end."""
    for size in range(1, min(MOST_AT_AN_END, count - FEWEST_RATERS) + 1):
        yield list(range(count - size, count))
        yield list(range(size))
    if count <= MOST_TRIED_SINGLY:
        yield from ([place] for place in range(1, count - 1))


def _statistics(
    raters: np.ndarray, is_numeric: bool
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each with its least and greatest value in every row, which differ where there is a tie."""
    exact = {"number of answers": np.isfinite(raters).sum(axis=1).astype(float)}
    if is_numeric:
        least, greatest = np.nanmin(raters, axis=1), np.nanmax(raters, axis=1)
        lower, upper = np.nanquantile(raters, [0.25, 0.75], axis=1)
        exact |= {"mean": np.nanmean(raters, axis=1), "median": np.nanmedian(raters, axis=1)}
        exact |= {"sum": np.nansum(raters, axis=1), "minimum": least, "maximum": greatest}
        exact |= {"range": greatest - least, "interquartile range": upper - lower}
        exact |= {"lower quartile": lower, "upper quartile": upper}
        for lost in (0, 1):
            variance = np.nanvar(raters, axis=1, ddof=lost)
            yield "standard deviation", np.sqrt(variance), np.sqrt(variance)
            yield "variance", variance, variance
    for name, statistic in exact.items():
        yield name, statistic, statistic
    answers = np.unique(raters[np.isfinite(raters)])
    if len(answers) <= MOST_COUNTED:
        counts = (raters[:, :, None] == answers).sum(axis=1).astype(float)
        modes = np.where(counts == counts.max(axis=1, keepdims=True), answers, np.nan)
        yield "commonest answer", np.nanmin(modes, axis=1), np.nanmax(modes, axis=1)
        at_most, at_least = counts.cumsum(axis=1), counts[:, ::-1].cumsum(axis=1)
        for tally in (counts.max(axis=1), *counts.T, *at_most.T, *at_least.T):
            share = tally / exact["number of answers"]
            yield from (
                ("count of some answers", tally, tally),
                ("share of some answers", share, share),
            )


def _follows(
    own: np.ndarray, low: np.ndarray, high: np.ndarray, raters: np.ndarray, is_telling: np.ndarray
) -> bool:
    """Whether a column is the statistic in every row, rounded or rescaled, and not by chance."""
    rows = np.isfinite(own) & np.isfinite(low)
    own, low, high, raters, is_telling = (
        part[rows] for part in (own, low, high, raters, is_telling)
    )
    if is_telling.sum() < FEWEST_TELLING_ROWS or not np.ptp(own):
        return False
    decimals = next((n for n in range(6) if np.allclose(own, own.round(n), rtol=0, atol=1e-9)), 6)
    slack = 0.5 * 10.0**-decimals + 1e-9
    if (low == high).all() and len(np.unique(low)) >= FEWEST_TELLING_ROWS:
        line = np.polynomial.Polynomial.fit(low, own, 1)
        if np.abs(line(low) - own).max() <= min(2 * slack, np.ptp(own) / 50):
            return not (own == raters.T).all(axis=1).any()
    if not ((low - slack <= own) & (own <= high + slack)).all():
        return False
    # Raters who mostly agree often match a statistic too, which then shows little.
    matches = (low[:, None] - slack <= raters) & (raters <= high[:, None] + slack)
    each_row = matches.sum(axis=1) / np.isfinite(raters).sum(axis=1).clip(1)
    chance = each_row[is_telling].mean() ** is_telling.sum()
    return bool(chance * (raters.shape[1] + 1) < BY_CHANCE)


def _values(table: InputTable, names: Sequence[str]) -> tuple[np.ndarray, bool]:
    """The cells as numbers. Labels get numbers of their own, and then not all are numeric."""
    cells = np.array([table.columns[name][:ROWS_READ] for name in names], dtype=object).T
    codes, distinct = pd.factorize(cells.ravel())
    spelt = pd.Series(
        [None if is_missing(cell) else plain(cell) for cell in distinct], dtype=object
    )
    numbers = pd.to_numeric(spelt.str.rstrip("% ").str.replace(",", "."), errors="coerce")
    numbers = numbers.where(np.isfinite(numbers))
    labels, _ = pd.factorize(spelt.where(numbers.isna()))
    values = np.where(labels < 0, numbers, 1e6 + labels)[codes].reshape(cells.shape)
    return values, bool((values >= 1e6).sum() <= np.isfinite(values).sum() / 4)
