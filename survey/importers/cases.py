"""Reading a table of cases: what its columns seem to be, their values, and what was assumed."""

import re
from collections import Counter
from collections.abc import Sequence

from survey.datasets import COMPAS_COLUMNS
from survey.importers.reader import InputTable, Problems, fold, is_missing, is_number, quoted, some
from survey.rules.columns import CaseValues, Column, Value
from survey.rules.refusal import Refusal

MAX_CASES = 500_000
MAX_CASE_COLUMNS = 1_000
MAX_CATEGORIES = 30
MAX_CATEGORY_LENGTH = 60
MAX_LEVEL_LENGTH = 1_000
RARE_SHARE = 0.05

_OUTCOMES = ("outcome", "two_year_recid", "reoffended", "target")
_PROTECTED = {"race", "sex", "gender", "ethnicity", "religion", "disability", "nationality"}
_SCORES = {"score", "decile", "prediction", "predicted", "probability"}
_SCORES_THAT_DESCRIBE = {"credit", "fico", "test", "exam", "sat"}
_PERSONAL = re.compile(r"(first|last|full) ?(name)?|(sur)?name|dob|date of birth|.*case number")
_BUILT_IN = {column.name: column for column in COMPAS_COLUMNS}


def suggest_id(table: InputTable) -> str:
    """The column that holds the cases' ids, or "" if they must be numbered."""
    if named := table.find("id", "case", "case id"):
        return named
    for place, (name, cells) in enumerate(table.columns.items()):
        is_unnamed = name == "column 1"  # as pandas and R write their index
        if place == 0 and (is_unnamed or "id" in _words(name)):
            return name
        could_be = "id" in _words(name) or (place == 0 and not any(map(is_number, cells)))
        if could_be and all(cells) and len(set(cells)) == len(cells) and len(cells[0]) < 40:
            return name
    return ""


def suggest_columns(table: InputTable, *, id_column: str, outcome: str = "") -> list[Column]:
    """Every column but the id. A file of real people's records loses what would name them."""
    if len(table) > MAX_CASES or len(table.columns) > MAX_CASE_COLUMNS:
        raise Refusal(
            f"A case set may have up to {MAX_CASES:,} cases and {MAX_CASE_COLUMNS:,} columns."
        )
    outcome_column = table.require(outcome) if outcome else table.find(*_OUTCOMES)
    if outcome and outcome_column == id_column:
        raise Refusal("The id and the outcome must be different columns.")
    is_about_people = table.find("dob", "date of birth")
    return [
        suggest_column(table, name, is_outcome=name == outcome_column)
        for name in table.names
        if name != id_column and not (is_about_people and _PERSONAL.fullmatch(fold(name)))
    ]


def suggest_column(table: InputTable, name: str, *, is_outcome: bool = False) -> Column:
    counts = Counter(table.columns[name])
    kind, words = _infer_type(counts), _words(name)
    if is_outcome:
        role = "outcome"
    elif kind == "number" and words & _SCORES and not words & _SCORES_THAT_DESCRIBE:
        role = "score"
    elif kind == "text" or "id" in words or all(map(is_missing, counts)):
        role = "detail"
    else:
        role = "feature"
    built_in = _BUILT_IN.get(name) if _BUILT_IN.keys() <= table.columns.keys() else None
    spaced = name.replace("_", " ")
    return Column.parse(
        {
            "name": name,
            "type": kind,
            "role": role,
            "protected": kind != "text" and bool(words & _PROTECTED),
            "label": built_in.label if built_in else spaced[:1].upper() + spaced[1:],
        }
    )


def _infer_type(counts: Counter[str]) -> str:
    given = Counter({cell: count for cell, count in counts.items() if not is_missing(cell)})
    numbers = sum(count for cell, count in given.items() if is_number(cell))
    is_code = any(re.fullmatch(r"0\d+", cell) for cell in given)  # such as a postal code
    # Mostly numbers is enough: a typing slip is then refused, and cannot make them all categories.
    if numbers > given.total() / 2 and not is_code:
        return "number"
    is_long = any(len(cell) > MAX_CATEGORY_LENGTH for cell in given)
    is_varied = len(given) > min(MAX_CATEGORIES, max(6, given.total() / 2))
    return "text" if is_long or is_varied or not given else "category"


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def read_cases(
    table: InputTable, *, id_column: str, columns: Sequence[Column]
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


def _values(table: InputTable, column: Column, problems: Problems) -> Sequence[Value]:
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


def explain(
    table: InputTable, *, id_column: str, columns: Sequence[Column], size: int
) -> list[str]:
    def named(role: str) -> list[str]:
        return [column.name for column in columns if column.role == role]

    kept = {id_column, *(column.name for column in columns)}
    groups = {
        "Features, which analyses use": named("feature"),
        "Details, which analyses use only when asked": named("detail"),
        "The outcome, hidden from participants": named("outcome"),
        "Scores to audit, hidden from participants": named("score"),
        "Protected": [column.name for column in columns if column.protected],
        "Left out": [name for name in table.names if name not in kept],
    }
    notes = [
        *table.notes,
        f"Ids come from {quoted(id_column)}."
        if id_column
        else "No column holds ids, so the cases are numbered from 1.",
        *(f"{title}: {some(names, 15)}." for title, names in groups.items() if names),
        *(
            f"In {quoted(column.name)}, analyses tell apart {some(column.levels)}, "
            "and pool the rarer categories."
            for column in columns
            if column.levels
        ),
    ]
    if not named("outcome"):
        notes.append("There is no outcome, so decisions cannot be marked right or wrong.")
    if repeats := len(table) - size:
        notes.append(f"Rows skipped as exact repeats: {repeats:,}.")
    return notes
