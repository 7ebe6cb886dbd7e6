"""Reading a table of cases: what its columns seem to be, their values, and what was assumed."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self

from survey.datasets import COMPAS_COLUMNS
from survey.importers.doubts import Doubt, Undecided, Way
from survey.importers.leaks import leaking
from survey.importers.reader import (
    BadCell,
    InputTable,
    NotANumber,
    Problems,
    RawFile,
    examples,
    fold,
    is_missing,
    is_number,
    quoted,
    skipped_rows,
    some,
    unpacked,
    words_of,
)
from survey.importers.row_filter import RowFilter, as_option, pair
from survey.rules.columns import CaseValues, Column, Value, as_text, plain_event, value_named
from survey.rules.refusal import Refusal

MAX_CASES = 500_000
MAX_CASE_COLUMNS = 1_000
MAX_CATEGORIES = 30
MAX_CATEGORY_LENGTH = 60
MAX_LEVEL_LENGTH = 1_000
MAX_TEXT_LENGTH = 200_000
RARE_SHARE = 0.05
CORRECTIONS = ("type", "role", "protected", "label")  # of what is suggested of a column
MAX_CORRECTABLE = 240  # columns that a page shows

_IDS = ("id", "case", "case id")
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


@dataclass(frozen=True)
class CaseColumn:
    name: str
    examples: str
    aspects: dict[str, str]  # each of the `CORRECTIONS`, as suggested or corrected


@dataclass(frozen=True)
class CaseTable:
    """What a researcher needs to see of a file of cases, to correct its columns."""

    choices: CaseChoices
    size: int
    names: list[str]
    id_column: str
    columns: list[CaseColumn]
    held_out: list[str]  # as giving the outcome away
    notes: list[str]
    has_pictures: bool = False

    @property
    def uncorrectable(self) -> int:
        return len(self.names) - len(self.columns)

    @property
    def some_held_out(self) -> str:
        return some(self.held_out)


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


def describe_cases(table: InputTable, choices: CaseChoices, held_out: Sequence[str]) -> CaseTable:
    """`held_out` adds to the columns that give away the suggested outcome."""
    suggested = {one.name: one for one in suggest_columns(table, id_column=suggest_id(table))}
    columns = []
    for name in table.names[:MAX_CORRECTABLE]:
        aspects = aspects_of(suggested.get(name) or suggest_column(table, name))
        if name not in suggested:
            aspects["role"] = "skip"
        aspects |= choices.corrections.get(name, {})
        columns.append(CaseColumn(name, examples(table.columns[name]), aspects))
    leaks = [name for name, column in suggested.items() if column.role == "held_out"]
    return CaseTable(
        choices=choices,
        size=len(table),
        names=list(table.names),
        id_column=id_column_of(table, choices),
        columns=columns,
        held_out=list(dict.fromkeys([*leaks, *held_out])),
        notes=[*table.notes, *(f"Skipped. {line}" for line in skipped_rows(table.skipped))],
    )


def aspects_of(column: Column) -> dict[str, str]:
    return {aspect: str(getattr(column, aspect)) for aspect in CORRECTIONS}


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
    if alike < len(table.columns) / 2 or table.find(*_IDS):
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
    if named := table.find(*_IDS):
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
    if not (columns or fold(id_column) in _IDS):  # as when the delimiter is an unknown one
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
        "Held out of vignettes and analyses, as giving the outcome away": named("held_out"),
        "Protected": [column.name for column in columns if column.protected],
        "Left out": [name for name in table.names if name not in kept],
    }
    notes = [
        *table.notes,
        *(f"Skipped. {line}" for line in skipped_rows(table.skipped)),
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
    notes += [
        f"Scores are taken to predict that {quoted(column.name)} is {quoted(column.positive)}."
        for column in columns
        if column.positive
    ]
    if not named("outcome"):
        notes.append("There is no outcome, so decisions cannot be marked right or wrong.")
    if repeats := len(table) - size:
        notes.append(f"Rows skipped as exact repeats: {repeats:,}.")
    return notes
