"""Saying what an import of cases assumed."""

from collections.abc import Sequence

from survey.importers.reader import Table, quoted, some
from survey.rules.columns import Column


def explain(table: Table, *, id_column: str, columns: Sequence[Column], size: int) -> list[str]:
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
