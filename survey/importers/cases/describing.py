"""What a researcher is told of a file of cases: its columns, and what was assumed."""

from collections.abc import Sequence
from dataclasses import dataclass

from survey.importers.cases.columns import (
    CORRECTIONS,
    CaseChoices,
    id_column_of,
    suggest_column,
    suggest_columns,
    suggest_id,
)
from survey.importers.reader import (
    InputTable,
    examples,
    quoted,
    skipped_rows,
    some,
)
from survey.rules.columns import Column

MAX_CORRECTABLE = 240  # columns that a page shows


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
