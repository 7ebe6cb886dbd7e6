"""Reading an uploaded file of predictions: a column of case ids, and a column for each model."""

import re
from collections.abc import Container
from dataclasses import dataclass

from survey.importers.reader import InputTable, Problems, fold, is_number, read_table, some
from survey.rules.refusal import Refusal

MOST_COLUMNS = 4
IDS = ("case", "id", "case id")
# What pandas and R call their row numbers. The reader calls a column with no header "column 1".
ROW_NUMBERS = re.compile(r"column 1|unnamed: \d+(\.\d+)?|index|level \d|\.\.\.1")
# These could name a score, so they count as row numbers only if no number comes twice.
PERHAPS_ROW_NUMBERS = re.compile(r"column \d+|row|x")
TRAINING = {"train", "training"}
VALIDATION = {"validation", "valid", "val", "dev", "calibration"}
TEST = {"test", "testing", "holdout", "hold-out", "hold out", "heldout", "held-out", "held out"}


@dataclass(frozen=True)
class Predictions:
    """
    Attributes
    ----------
    scores
        Each model's score for each case in the file.
    held_out
        The cases that the file says the models did not learn from. None if it does not say.
    passed_over
        Columns of numbers that are not scores.
    """

    scores: dict[str, dict[str, float | None]]
    held_out: set[str] | None
    passed_over: list[str]


def read_predictions(content: bytes, cases: Container[str]) -> Predictions:
    """Cases may be missing, but none may be unknown."""
    table, problems = read_table(content), Problems()
    id_column = table.require(*IDS)
    keys, seen = table.ids(id_column, problems), set()
    for row, key in zip(table.rows, keys, strict=True):
        if key in seen or key not in cases:
            why = "appears twice" if key in seen else "is not in the study’s case set"
            problems.add(row, id_column, key, why)
        seen.add(key)
    others = (name for name in table.names if name != id_column)
    numeric = [name for name in others if any(map(is_number, table.column(name)))]
    passed_over = [name for name in numeric if _is_bookkeeping(table, name)]
    names = [name for name in numeric if name not in passed_over]
    if not 1 <= len(names) <= MOST_COLUMNS:
        raise Refusal(
            f"Beside the case ids, the file needs 1 to {MOST_COLUMNS} columns of scores. "
            f"It has {some(names) or 'none'}."
        )
    scores = {name: dict(zip(keys, table.numbers(name, problems), strict=True)) for name in names}
    problems.refuse()
    return Predictions(scores, _held_out(table, keys), passed_over)


def _is_bookkeeping(table: InputTable, name: str) -> bool:
    if fold(name) in (*IDS, "split", "fold"):
        return True
    cells = table.column(name)
    is_named_so = ROW_NUMBERS.fullmatch(fold(name)) or (
        PERHAPS_ROW_NUMBERS.fullmatch(fold(name)) and len(set(cells)) == len(cells)
    )
    return bool(is_named_so) and all(map(str.isdigit, cells))


def _held_out(table: InputTable, keys: list[str]) -> set[str] | None:
    """Validation cases may have chosen the model, so they count only if none is marked as test."""
    splits = list(map(fold, table.column("split"))) if table.find("split") else []
    if (TRAINING | VALIDATION | TEST).isdisjoint(splits):
        return None
    wanted = VALIDATION if TEST.isdisjoint(splits) else TEST
    return {key for key, split in zip(keys, splits, strict=True) if split in wanted}
