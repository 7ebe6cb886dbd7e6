"""What the columns of a file of cases seem to be, and what a researcher says of them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from survey.datasets import COMPAS_COLUMNS
from survey.importers.doubts import Doubt, Way
from survey.importers.leaks import leaking
from survey.importers.reader import (
    InputTable,
    RawFile,
    fold,
    is_missing,
    is_number,
    skipped_rows,
    some,
    unpacked,
    words_of,
)
from survey.importers.row_filter import RowFilter, as_option, pair
from survey.rules.columns import Column
from survey.rules.refusal import Refusal

MAX_CASES = 500_000
MAX_CASE_COLUMNS = 1_000
MAX_CATEGORIES = 30
MAX_CATEGORY_LENGTH = 60
CORRECTIONS = ("type", "role", "protected", "label")  # of what is suggested of a column
ID_HEADERS = ("id", "case", "case id")
OUTCOMES = ("outcome", "two_year_recid", "reoffended", "target")
# Headers run words together, as in raceethnicity. Trace and Middlesex merely end in one.
_PROTECTED = re.compile(r"^(race|racial|sex)|gender|ethnic|religio|disabilit|disabled|nationalit")
_SCORES = {"score", "decile", "prediction", "predicted", "probability"}
_SCORES_THAT_DESCRIBE = {"credit", "fico", "test", "exam", "sat"}
_PERSONAL = re.compile(r"(first|last|full) ?(name)?|(sur)?name|dob|date of birth|.*case number")
_BUILT_IN = {column.name: column for column in COMPAS_COLUMNS}


class CaseChoices(RowFilter):
    """What a researcher decides about a file of cases. Anything left empty is worked out."""

    name: str  # of the case set
    header: Literal["", "yes", "no"] = ""
    id: str | None = None  # the column of ids. With "", the cases are numbered.
    missing: tuple[str, ...] = ()
    outcome: str = ""
    positive: str = ""
    corrections: dict[str, dict[str, str]] = {}  # by column, then by aspect

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> Self:
        """From a command's options."""
        corrections: dict[str, dict[str, str]] = {}
        for aspect in CORRECTIONS:
            with as_option(aspect):
                for name, value in map(pair, fields.get(aspect, ())):
                    corrections.setdefault(name, {})[aspect] = value
        given = {name: fields[name] for name in cls.model_fields if fields.get(name)}
        rows = RowFilter.of(fields).plain()
        return cls.parse({"name": "", **given, **rows, "corrections": corrections})

    def holding_out(self, names: Sequence[str]) -> Self:
        held = {name: self.corrections.get(name, {}) | {"role": "held_out"} for name in names}
        return self.changed(corrections=self.corrections | held)


def read_case_file(file: RawFile, choices: CaseChoices) -> tuple[InputTable, Doubt | None]:
    """The rows to import, with any JSON cells' fields as columns, and any doubt of the header."""
    whole = file.read(has_header=choices.header != "no").table
    doubt = None if choices.header else header_doubt(whole)
    return rows_chosen(unpacked(whole)[0], choices), doubt


def rows_chosen(table: InputTable, choices: CaseChoices) -> InputTable:
    if not len(table := choices.applied(table)):
        raise Refusal("No row is left.", *skipped_rows(table.skipped), code="no_rows", field="only")
    return table


def chosen_columns(table: InputTable, choices: CaseChoices) -> tuple[InputTable, str, list[Column]]:
    """The table without its missing values, its column of ids, and the columns to store."""
    id_column = id_column_of(table, choices)
    table = table.blanking(choices.missing, set(table.names) - {id_column})
    columns = suggest_columns(
        table, id_column=id_column, outcome=choices.outcome, corrections=choices.corrections
    )
    return table, id_column, columns


def id_column_of(table: InputTable, choices: CaseChoices) -> str:
    if choices.id is None:
        return suggest_id(table)
    return choices.id and table.require(choices.id, field="id")


def header_doubt(table: InputTable) -> Doubt | None:
    """Raised if the header is like the rows below it, and nowhere a word above numbers."""
    alike = 0
    for heading, cells in table.columns.items():
        heading, given = re.sub(r" \(column \d+\)$", "", heading), set(cells)
        are_numbers = _infer_type(Counter(cells[:1_000])) == "number"
        if are_numbers and not (is_number(heading) or heading.startswith("column ")):
            return None
        alike += heading in given or (are_numbers and is_number(heading))
    if alike < len(table.columns) / 2 or table.find(*ID_HEADERS):
        return None
    return Doubt(
        "header",
        f"The first row looks like a case: {some(table.names, 6)}. Is it the header?",
        [
            Way("It is a case", "header", ["no"]),
            Way("It is the header", "header", ["yes"]),
        ],
    )


def suggest_id(table: InputTable) -> str:
    """The column that holds the cases' ids, or "" if they must be numbered."""
    if named := table.find(*ID_HEADERS):
        return named
    for place, (name, cells) in enumerate(table.columns.items()):
        is_unnamed = name == "column 1"  # as pandas and R write their index
        if place == 0 and (is_unnamed or "id" in words_of(name)):
            return name
        could_be = "id" in words_of(name) or (place == 0 and not any(map(is_number, cells)))
        if could_be and all(cells) and len(set(cells)) == len(cells) and len(cells[0]) < 40:
            return name
    return ""


def suggest_columns(
    table: InputTable,
    *,
    id_column: str,
    outcome: str = "",
    corrections: Mapping[str, Mapping[str, str]] | None = None,
) -> list[Column]:
    """Every column but the id. A file of real people's records loses what would name them.

    `corrections` gives some columns another `type`, `role`, `protected` or `label`.
    """
    corrections = by_own_names(table, corrections or {})
    roles = {name: own["role"] for name, own in corrections.items() if "role" in own}
    outcome = outcome or next((name for name, role in roles.items() if role == "outcome"), "")
    if len(table) > MAX_CASES or len(table.columns) > MAX_CASE_COLUMNS:
        raise Refusal(
            f"A case set may have up to {MAX_CASES:,} cases and {MAX_CASE_COLUMNS:,} columns.",
            code="too_large",
            field="file",
        )
    outcome_column = table.require(outcome, field="outcome") if outcome else table.find(*OUTCOMES)
    if outcome and outcome_column == id_column:
        raise Refusal(
            "The id and the outcome must be different columns.", code="same_column", field="outcome"
        )
    is_about_people = table.find("dob", "date of birth")
    columns = [
        corrected(
            table,
            suggest_column(table, name, is_outcome=name == outcome_column),
            corrections.get(name, {}),
        )
        for name in table.names
        if roles.get(name) != "skip"
        and (name in corrections or name != id_column)
        and (name in corrections or not (is_about_people and _PERSONAL.fullmatch(fold(name))))
    ]
    leaks = set(leaking(table, columns)).difference(roles)
    return [c.changed(role="held_out") if c.name in leaks else c for c in columns]


def by_own_names(
    table: InputTable, corrections: Mapping[str, Mapping[str, str]]
) -> dict[str, dict[str, str]]:
    """The corrections, by each column's name as the file spells it."""
    spelt: dict[str, dict[str, str]] = {}
    for name, own in corrections.items():
        spelt.setdefault(table.require(name, field=next(iter(own), "file")), {}).update(own)
    return spelt


def corrected(table: InputTable, column: Column, changes: Mapping[str, object]) -> Column:
    column = column.changed(**changes)
    return column.changed(unit=table.unit(column.name) if column.type == "number" else "")


def suggest_column(table: InputTable, name: str, *, is_outcome: bool = False) -> Column:
    counts = Counter(table.columns[name])
    kind, words = _infer_type(counts), set(words_of(name))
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
            "protected": kind != "text" and any(map(_PROTECTED.search, words)),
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
