"""The cases in a table, once its columns are settled."""

from collections import Counter
from collections.abc import Sequence

from survey.importers.reader import Problems, Table, fold, quoted
from survey.rules.columns import CaseValues, Column, Value
from survey.rules.refusal import Refusal

RARE_SHARE = 0.05
MAX_LEVEL_LENGTH = 1_000


def read_cases(
    table: Table, *, id_column: str, columns: Sequence[Column]
) -> tuple[list[Column], dict[str, CaseValues]]:
    """The columns with their levels, and the cases by id. Without ids, cases count from 1."""
    _check_roles(columns)
    problems = Problems()
    numbered = map(str, range(1, len(table) + 1))
    ids = table.ids(id_column, problems) if id_column else list(numbered)
    values = {column.name: _values(table, column, problems) for column in columns}
    cases: dict[str, CaseValues] = {}
    for row, key, *cells in zip(table.rows, ids, *values.values(), strict=True):
        case = dict(zip(values, cells, strict=True))
        if cases.setdefault(key, case) != case and key:
            problems.add(row, id_column, key, "is also the id of a different case above")
    problems.refuse()
    return [_with_levels(column, values[column.name]) for column in columns], cases


def _check_roles(columns: Sequence[Column]) -> None:
    faults = [
        f"The score {quoted(column.name)} must be a number column."
        for column in columns
        if column.role == "score" and column.type != "number"
    ]
    if sum(column.role == "outcome" for column in columns) > 1:
        faults.append("Only one column can be the outcome.")
    if all(column.is_hidden for column in columns):
        faults.append("The cases need at least one column that describes them, besides the id.")
    if faults:
        raise Refusal(*faults)


def _values(table: Table, column: Column, problems: Problems) -> Sequence[Value]:
    if column.type == "number":
        numbers = table.numbers(column.name, problems)
        return [int(n) if n is not None and n.is_integer() else n for n in numbers]
    cells = table.column(column.name)
    if column.type == "text":
        return [cell or None for cell in cells]
    # "male" and "Male" are one category, spelt as most rows spell it. "a" and "A" may be two.
    spellings: dict[str, str] = {}
    usual = {
        cell: spellings.setdefault(fold(cell), cell) if len(cell) > 1 else cell
        for cell, _ in Counter(cells).most_common()
    }
    return [usual[cell] or None for cell in cells]


def _with_levels(column: Column, values: Sequence[Value]) -> Column:
    """Pool rare categories, each of which would otherwise be a feature with a few huge values."""
    if column.type != "category" or column.is_hidden:
        return column
    counts = Counter(str(value) for value in values if value is not None)
    common = sorted(level for level in counts if counts[level] >= RARE_SHARE * counts.total())
    is_worthwhile = 2 <= len(common) <= len(counts) - 2
    if is_worthwhile and max(map(len, common)) <= MAX_LEVEL_LENGTH:
        return column.changed(levels=common)
    return column
