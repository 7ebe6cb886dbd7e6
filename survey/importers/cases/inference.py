"""Suggesting a case file's id column, and each other column's type and role."""

import re
from collections import Counter

from survey.datasets import COMPAS_COLUMNS
from survey.importers.reader import Table, fold, is_missing, is_number
from survey.rules.columns import Column
from survey.rules.refusal import Refusal

MAX_CASES = 500_000
MAX_CASE_COLUMNS = 1_000
MAX_CATEGORIES = 30
MAX_CATEGORY_LENGTH = 60

_OUTCOMES = ("outcome", "two_year_recid", "reoffended", "target")
_PROTECTED = {"race", "sex", "gender", "ethnicity", "religion", "disability", "nationality"}
_SCORES = {"score", "decile", "prediction", "predicted", "probability"}
_SCORES_THAT_DESCRIBE = {"credit", "fico", "test", "exam", "sat"}
_PERSONAL = re.compile(r"(first|last|full) ?(name)?|(sur)?name|dob|date of birth|.*case number")
_BUILT_IN = {column.name: column for column in COMPAS_COLUMNS}


def suggest_id(table: Table) -> str:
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


def suggest_columns(table: Table, *, id_column: str, outcome: str = "") -> list[Column]:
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


def suggest_column(table: Table, name: str, *, is_outcome: bool = False) -> Column:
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
