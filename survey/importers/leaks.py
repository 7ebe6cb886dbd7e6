"""Finding the columns of a case file that give its outcome away."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from survey.importers.reader import InputTable, Problems, fold, is_missing
from survey.rules.columns import Column

# Of the mistakes made by always guessing the commonest outcome, the share that a leak leaves.
MISTAKES_LEFT = 0.1
BY_CHANCE = 0.002
RANK_CORRELATION = 0.99
FEWEST_CASES = 4
CASES_READ = 20_000


def leaking(table: InputTable, columns: Sequence[Column]) -> list[str]:
    """The features and details from which one simple rule nearly always tells the outcome.

    A protected column is known beforehand, so if it tells the outcome that is a finding.
    """
    if (outcome := next((column for column in columns if column.role == "outcome"), None)) is None:
        return []
    step = math.ceil(len(table) / CASES_READ)
    known = enumerate(table.column(outcome.name))
    table = table.where(not (place % step or is_missing(cell)) for place, cell in known)
    truth = _values(table, outcome)
    if len(table) < FEWEST_CASES or truth.nunique() < 2:
        return []
    return [
        column.name
        for column in columns
        if not (column.is_hidden or column.protected) and _tells(_values(table, column), truth)
    ]


def _values(table: InputTable, column: Column) -> pd.Series:
    if column.type == "number":
        return pd.Series(table.numbers(column.name, Problems()), dtype=float)
    return pd.Series([fold(cell) or None for cell in table.column(column.name)], dtype=object)


def _tells(values: pd.Series, truth: pd.Series) -> bool:
    if values.equals(truth):
        return True
    if values.dtype == truth.dtype == float and truth.nunique() > 2 < values.nunique():
        agreement = abs(values.rank().corr(truth.rank()))
        return bool(agreement >= RANK_CORRELATION and values.count() >= max(8, len(truth) / 2))
    outcomes = pd.factorize(truth, use_na_sentinel=False)[0]
    sizes = np.bincount(outcomes)
    return any(
        mistakes <= MISTAKES_LEFT * (len(truth) - sizes.max())
        # Against all the ways in which these outcomes could have been dealt to the cases.
        and log_rules + _log_ways([mistakes, len(truth) - mistakes]) - _log_ways(sizes.tolist())
        < math.log(BY_CHANCE)
        for mistakes, log_rules in _best_rules(values, outcomes)
    )


def _best_rules(values: pd.Series, outcomes: np.ndarray) -> Iterator[tuple[int, float]]:
    """For each family of rules: the mistakes of its best, and the log of how many it has."""
    kinds = int(outcomes.max()) + 1

    def by_group(groups: pd.Series) -> tuple[int, float]:
        counts = pd.Series(outcomes).groupby([groups, outcomes], dropna=False).size()
        right = counts.groupby(level=0, dropna=False).max()
        return len(outcomes) - int(right.sum()), len(right) * math.log(kinds)

    yield by_group(values.isna())
    if values.dtype != float or values.nunique() <= kinds:
        yield by_group(values)
    elif kinds == 2:  # a threshold, with missing values above it
        counts = pd.crosstab(values.fillna(np.inf), outcomes).cumsum().to_numpy()
        wrong = counts[:, 1] + counts[-1, 0] - counts[:, 0]
        yield int(min(wrong.min(), len(outcomes) - wrong.max())), math.log(2)


def _log_ways(sizes: Sequence[int]) -> float:
    return math.lgamma(sum(sizes) + 1) - sum(math.lgamma(size + 1) for size in sizes)
