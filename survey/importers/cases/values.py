"""Reading the cases' values, once their columns are settled."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from survey.importers.cases.columns import ID_HEADERS
from survey.importers.doubts import Doubt, Undecided, Way
from survey.importers.reader import (
    BadCell,
    InputTable,
    NotANumber,
    Problems,
    fold,
    quoted,
    some,
)
from survey.rules.columns import CaseValues, Column, Value, as_text, plain_event, value_named
from survey.rules.refusal import Refusal

MAX_LEVEL_LENGTH = 1_000
MAX_TEXT_LENGTH = 200_000
RARE_SHARE = 0.05


def read_cases(
    table: InputTable,
    *,
    id_column: str,
    columns: Sequence[Column],
    pictures: Mapping[str, str] | None = None,
) -> tuple[list[Column], dict[str, CaseValues]]:
    """The columns with their levels, and the cases by id. Without ids, cases count from 1.

    `pictures` gives the picture that each cell of a picture column names.
    """
    _check_roles(columns, id_column)
    if not pictures and (named := [one.name for one in columns if one.type == "picture"]):
        why = f"{some(named)} can hold pictures only in a case set that is uploaded with them."
        raise Refusal(why, code="no_pictures", field="type")
    problems = Problems()
    numbered = map(str, range(1, len(table) + 1))
    ids = table.ids(id_column, problems) if id_column else list(numbered)
    values = {column.name: _values(table, column, pictures or {}, problems) for column in columns}
    cases: dict[str, CaseValues] = {}
    for row, key, *cells in zip(table.rows, ids, *values.values(), strict=True):
        case = dict(zip(values, cells, strict=True))
        if (first := cases.setdefault(key, case)) != case and key:
            differing = some([name for name in case if case[name] != first[name]])
            problems.add(
                row, id_column, key, f"is also the id of a case above, with another {differing}"
            )
    problems.refuse()
    return [_with_levels(column, values[column.name]) for column in columns], cases


def with_event(
    columns: Sequence[Column], cases: Mapping[str, CaseValues], positive: str
) -> list[Column]:
    """The columns, with an outcome of two values told which is the event that scores predict."""
    outcome = next((column for column in columns if column.role == "outcome"), None)
    given = {as_text(case[outcome.name]) for case in cases.values()} if outcome else set()
    values = sorted(given - {""})
    if outcome is None or len(values) != 2:
        if positive:
            raise Refusal(
                f"{quoted(positive)} can be the event only of an outcome with two values, and "
                f"these cases have {f'one with {len(values):,}' if outcome else 'no outcome'}.",
                code="no_event",
                field="positive",
            )
        return list(columns)
    if not (event := value_named(positive, values) if positive else plain_event(values)):
        question = f"Which value of {quoted(outcome.name)} is the event that scores predict?"
        if positive:
            question = f"No case has the outcome {quoted(positive)}. {question}"
        ways = [Way(quoted(one), "positive", [one]) for one in values]
        raise Undecided(Doubt("event", question, ways))
    return [column.changed(positive=event) if column == outcome else column for column in columns]


def _check_roles(columns: Sequence[Column], id_column: str) -> None:
    faults = [
        f"The score {quoted(column.name)} must be a number column."
        for column in columns
        if column.role == "score" and column.type != "number"
    ]
    if any(column.role == "outcome" and column.type == "picture" for column in columns):
        faults.append("A picture cannot be the outcome.")
    if sum(column.role == "outcome" for column in columns) > 1:
        faults.append("Only one column can be the outcome.")
    if not (columns or fold(id_column) in ID_HEADERS):  # as when the delimiter is an unknown one
        faults.append("The cases need at least one column besides the id.")
    if faults:
        raise Refusal(*faults, code="bad_role", field="role")


def _values(
    table: InputTable, column: Column, pictures: Mapping[str, str], problems: Problems
) -> Sequence[Value]:
    if column.type == "picture":
        return list(map(pictures.get, table.column(column.name)))
    if column.type == "number":
        read = partial(_number, table.number_reader(column.name))
        numbers = table.read(column.name, read, problems)
        return [int(n) if n is not None and n.is_integer() else n for n in numbers]
    cells, texts = table.column(column.name), table.read(column.name, _text, problems)
    if column.type == "text":
        return texts
    # "male" and "Male" are one category, spelt as most rows spell it. "a" and "A" may be two.
    spellings: dict[str, str] = {}
    usual = {
        cell: spellings.setdefault(fold(cell), cell) if len(cell) > 1 else cell
        for cell, _ in Counter(cells).most_common()
    }
    return [usual[cell] or None for cell in cells]


def _text(cell: str) -> str | None:
    if len(cell) > MAX_TEXT_LENGTH:
        why = f"is over {MAX_TEXT_LENGTH:,} characters long. Shorten it, or leave the column out"
        raise BadCell(why, code="too_long", field="role")
    return cell or None


def _number(read: Callable[[str], float | None], cell: str) -> float | None:
    try:
        return read(cell)
    except NotANumber:
        why = "is not a number. Correct it, or name it as a missing value"
        raise BadCell(why, code="not_a_number", field="missing") from None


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
