"""Finding the columns of a matrix that sum up its respondents, and so are none."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from survey.importers.reader import InputTable, words_of

_WORDS = re.compile(
    r"mean|median|average|avg|total|sum|mode|majority|consensus|overall|count|sd|std|stdev"
    r"|variance|minimum|maximum|mittelwert|durchschnitt|moyenne|médiane|mediana|promedio"
)
# These are names too, so their values must show it.
_EXTREMES = {"min": np.nanmin, "max": np.nanmax}
FEWEST_OTHERS = 3
FEWEST_TELLING_ROWS = 5  # where the others disagree


def named_summaries(table: InputTable, names: Sequence[str]) -> list[str]:
    found = [name for name in names if any(map(_WORDS.fullmatch, words_of(name)))]
    extremes = [name for name in names if name.lower() in _EXTREMES]
    others = [name for name in names if name not in (*found, *extremes)]
    if extremes and len(others) > 1:
        rest, own = _numbers(table, others), _numbers(table, extremes)
        rows = ~np.isnan(rest).all(axis=1)
        for name, column in zip(extremes, own[rows].T, strict=True):
            if rows.any() and (column == _EXTREMES[name.lower()](rest[rows], axis=1)).all():
                found.append(name)
    return found


def unnamed_summaries(table: InputTable, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each column that equals a statistic of all the others in every row, and which one."""
    if len(names) <= FEWEST_OTHERS:
        return
    values = _numbers(table, names)
    values = values[np.isfinite(values).sum(axis=1) > FEWEST_OTHERS]
    if len(values) < FEWEST_TELLING_ROWS:
        return
    # The median of the others is also that of them all, which finds the few worth checking.
    medians, totals = np.nanmedian(values, axis=1), np.nansum(values, axis=1)
    counts = np.isfinite(values).sum(axis=1)
    for place, (name, own) in enumerate(zip(names, values.T, strict=True)):
        rounding = 0.051 if (own % 1).any() else 1e-9
        fits = {
            "sum": np.allclose(own, totals - own),
            "mean": np.allclose(own, (totals - own) / (counts - 1), rtol=0, atol=rounding),
            "median": (own == medians).all(),
        }
        if any(fits.values()):
            rest = np.delete(values, place, axis=1)
            fits["median"] &= (own == np.nanmedian(rest, axis=1)).all()
            telling = (np.nanmax(rest, axis=1) > np.nanmin(rest, axis=1)).sum()
            is_copy = (own == rest.T).all(axis=1).any()
            if any(fits.values()) and telling >= FEWEST_TELLING_ROWS and not is_copy:
                yield name, next(statistic for statistic in fits if fits[statistic])


def _numbers(table: InputTable, names: Sequence[str]) -> np.ndarray:
    cells = pd.Series(np.array([table.columns[name] for name in names], dtype=object).T.ravel())
    codes, distinct = pd.factorize(cells)
    numbers = pd.to_numeric(pd.Series(distinct).str.replace(",", "."), errors="coerce")
    return numbers.to_numpy(float)[codes].reshape(len(table), len(names))
