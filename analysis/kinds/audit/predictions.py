"""Reading an uploaded file of predictions: a column of case ids, and a column for each model."""

from collections.abc import Container

from survey.importers.reader import Problems, is_number, read_table, some
from survey.rules.refusal import Refusal

MOST_COLUMNS = 4


def read_predictions(content: bytes, cases: Container[str]) -> dict[str, dict[str, float | None]]:
    """Each number column's scores by case. Cases may be missing, but none may be unknown."""
    table, problems = read_table(content), Problems()
    id_column = table.require("case", "id", "case id")
    keys, seen = table.ids(id_column, problems), set()
    for row, key in zip(table.rows, keys, strict=True):
        if key in seen or key not in cases:
            why = "appears twice" if key in seen else "is not in the study’s case set"
            problems.add(row, id_column, key, why)
        seen.add(key)
    others = (name for name in table.names if name != id_column)
    names = [name for name in others if any(map(is_number, table.column(name)))]
    if not 1 <= len(names) <= MOST_COLUMNS:
        raise Refusal(
            f"Beside the case ids, the file needs 1 to {MOST_COLUMNS} columns of scores. "
            f"It has {some(names) or 'none'}."
        )
    scores = {name: dict(zip(keys, table.numbers(name, problems), strict=True)) for name in names}
    problems.refuse()
    return scores
