"""Reading an uploaded file of predictions: a column of case ids, and a column for each model."""

import re
from collections.abc import Collection, Container, Iterable
from dataclasses import dataclass

from survey.importers.doubts import Doubt, Undecided, Way
from survey.importers.reader import (
    BadCell,
    InputTable,
    Problems,
    fold,
    is_number,
    plain,
    read_table,
    some,
)
from survey.models import CaseSet
from survey.rules.refusal import Refusal

MOST_COLUMNS = 4
IDS = ("case", "id", "case id")
# What pandas and R call their row numbers. The reader calls a column with no header "column 1".
ROW_NUMBERS = re.compile(r"column 1|unnamed: \d+(\.\d+)?|index|level \d|\.\.\.1")
# These could name a score, so they count as row numbers only if no number comes twice.
PERHAPS_ROW_NUMBERS = re.compile(r"column \d+|row|x")
# What files of predictions hold beside them: the truth, and the rows' weights and division.
TRUTH = re.compile(
    r"y|y ?(true|test|obs|actual)|(ground )?truth|(true |gold |actual )?(label|class|outcome)s?"
    r"|true|gold|actual|observed|target|(sample )?weight|seed"
)
SPLIT_FLAG = re.compile(r"(?:is |in )?(train|training|test|holdout|held ?out)(?: set)?")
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


def read_predictions(
    content: bytes, cases: Container[str], picked: str = "", inputs: Iterable[str] = ()
) -> Predictions:
    """Cases may be missing, but none may be unknown.

    `picked` names the columns of scores, with commas between. Without it, they are the numbers that
    are nothing else, such as the truth or a copy of one of the cases' `inputs`.
    """
    table, problems = read_table(content), Problems()
    id_column = table.require(*IDS)
    keys, seen = table.ids(id_column, problems), set()
    for row, key in zip(table.rows, keys, strict=True):
        if key in seen:
            problems.add(row, id_column, key, BadCell("appears twice", code="repeated_case"))
        elif key not in cases:
            fault = BadCell("is not in the study’s case set", code="unknown_case")
            problems.add(row, id_column, key, fault)
        seen.add(key)
    others = (name for name in table.names if name != id_column)
    numeric = [name for name in others if any(map(is_number, table.column(name)))]
    names = _picked(table, picked) or _likely_scores(table, numeric, set(map(fold, inputs)))
    passed_over = [] if picked else [name for name in numeric if name not in names]
    if not numeric and not names:
        why = f"Beside the case ids, the file needs 1 to {MOST_COLUMNS} columns of scores."
        raise Refusal(why, code="no_scores", field="predictions")
    if not 1 <= len(names) <= MOST_COLUMNS:
        question = (
            f"An audit takes 1 to {MOST_COLUMNS} columns of scores. "
            f"Which of {some(names or numeric)} are they?"
        )
        example = ",".join((names or numeric)[:MOST_COLUMNS])
        way = Way("Name them", "prediction_columns", [example], is_example=True)
        raise Undecided(Doubt("score_columns", question, [way]))
    scores = {name: dict(zip(keys, table.numbers(name, problems), strict=True)) for name in names}
    problems.refuse()
    return Predictions(scores, _held_out(table, keys), passed_over)


def inputs_of(case_set: CaseSet) -> list[str]:
    return [column.name for column in case_set.columns if column.role != "score"]


def _picked(table: InputTable, picked: str) -> list[str]:
    typed = [picked] if table.find(picked) else filter(None, map(str.strip, picked.split(",")))
    return list(dict.fromkeys(table.require(name, field="prediction_columns") for name in typed))


def _likely_scores(table: InputTable, numeric: list[str], inputs: Collection[str]) -> list[str]:
    candidates = [name for name in numeric if not _is_bookkeeping(table, name)]
    if len(candidates) == 1:  # a lone "label" is a predicted one
        return candidates
    candidates = [name for name in candidates if not TRUTH.fullmatch(fold(name))]
    return [name for name in candidates if fold(name) not in inputs] or candidates


def _is_bookkeeping(table: InputTable, name: str) -> bool:
    if fold(name) in (*IDS, "split", "fold") or _flagged_split(table, name):
        return True
    cells = table.column(name)
    is_named_so = ROW_NUMBERS.fullmatch(fold(name)) or (
        PERHAPS_ROW_NUMBERS.fullmatch(fold(name)) and len(set(cells)) == len(cells)
    )
    return bool(is_named_so) and all(map(str.isdigit, cells))


def _flagged_split(table: InputTable, name: str) -> list[str]:
    """Each row's split, if this is a column of yes and no such as `is_test`."""
    if not (match := SPLIT_FLAG.fullmatch(fold(name))):
        return []
    yes, no = ("train", "test") if match[1] in TRAINING else ("test", "train")
    splits = {"1": yes, "true": yes, "yes": yes, "0": no, "false": no, "no": no, "": ""}
    cells = list(map(plain, table.column(name)))
    return [splits[cell] for cell in cells] if splits.keys() >= set(cells) else []


def _held_out(table: InputTable, keys: list[str]) -> set[str] | None:
    """Validation cases may have chosen the model, so they count only if none is marked as test."""
    if table.find("split"):
        splits = list(map(fold, table.column("split")))
    else:
        splits = next(filter(None, (_flagged_split(table, name) for name in table.names)), [])
    if (TRAINING | VALIDATION | TEST).isdisjoint(splits):
        return None
    wanted = VALIDATION if TEST.isdisjoint(splits) else TEST
    return {key for key, split in zip(keys, splits, strict=True) if split in wanted}
