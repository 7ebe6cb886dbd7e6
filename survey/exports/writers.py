"""Column names and rows in, a file's bytes out, a piece at a time. No Django."""

import csv
import io
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import chain, islice

from survey.exports.table import Cell, Rows, time_text
from survey.exports.workbook import write_xlsx
from survey.rules.formulas import guard_formula

CELLS_PER_PIECE = 20_000


def write_csv(columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """UTF-8, as RFC 4180 lays it out. A missing value is an empty cell."""
    for piece in _pieces(columns, chain([columns], rows)):
        text = io.StringIO()
        csv.writer(text).writerows(map(_csv_cell, row) for row in piece)
        yield text.getvalue().encode()


def write_jsonl(columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """An object a line, in ASCII, so that no reader finds a line break inside a string."""
    encode = json.JSONEncoder(default=_json_cell, allow_nan=False).encode
    for piece in _pieces(columns, rows):
        yield "".join(f"{encode(dict(zip(columns, row, strict=True)))}\n" for row in piece).encode()


@dataclass(frozen=True)
class Format:
    label: str
    content_type: str
    write: Callable[[Sequence[str], Rows], Iterator[bytes]]


FORMATS = {
    "csv": Format("CSV", "text/csv; charset=utf-8", write_csv),
    "jsonl": Format("JSON Lines", "application/jsonl", write_jsonl),
    "xlsx": Format(
        "Excel", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", write_xlsx
    ),
}


def _pieces(columns: Sequence[str], rows: Rows) -> Iterator[list[Sequence[Cell]]]:
    remaining, length = iter(rows), 1 + CELLS_PER_PIECE // (1 + len(columns))
    while piece := list(islice(remaining, length)):
        yield piece


def _csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, str):
        return guard_formula(cell)
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return time_text(cell) if isinstance(cell, datetime) else cell


def _json_cell(cell: datetime | Decimal) -> str | float:
    return time_text(cell) if isinstance(cell, datetime) else float(cell)
