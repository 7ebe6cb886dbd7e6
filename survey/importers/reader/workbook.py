"""The records of an xlsx workbook."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from itertools import islice
from typing import Any

from openpyxl import load_workbook

from survey.importers.reader.limits import MAX_UNPACKED_BYTES, check_shape
from survey.importers.reader.problems import quoted, some
from survey.rules.refusal import Refusal

# Real sheets pack about twenty to one. Small ones may pack as well as they like.
MAX_PACKING = 100
SMALL_BYTES = 10_000_000


def workbook_records(content: bytes) -> tuple[Iterator[list[str]], list[str]]:
    """The records of the first visible sheet that holds a table, and a note if others do too."""
    with _refusing_damage():
        _check_unpacked_size(content)
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state them wrongly
        first, *others = [sheet for sheet in sheets if _holds_table(sheet)] or sheets[:1]
    unread = some([sheet.title for sheet in others])
    notes = [f"Read the sheet {quoted(first.title)}, and not {unread}."] if others else []
    return _records(first), notes


def _check_unpacked_size(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    limit = min(MAX_UNPACKED_BYTES, max(SMALL_BYTES, MAX_PACKING * len(content)))
    if unpacked > limit:
        raise Refusal(
            f"The workbook unpacks to {unpacked // 10**6:,} MB, over the limit of "
            f"{limit // 10**6} MB for a file of its size. Save the sheet as CSV."
        )


def _holds_table(sheet: Any) -> bool:
    start = islice(sheet.iter_rows(values_only=True), 100)
    return sum(len(row) - row.count(None) > 1 for row in start) > 1


def _records(sheet: Any) -> Iterator[list[str]]:
    cells = 0
    with _refusing_damage():
        for number, row in enumerate(sheet.iter_rows(), start=1):
            cells += len(row)
            check_shape(rows=number, cells=cells)
            yield ["" if cell.value is None else _text(cell) for cell in row]


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if isinstance(value, int | float):
        # A sheet keeps 15 digits, so a longer id has been rounded and must not pass for whole.
        text = f"{value:.15g}" if abs(value) >= 1e15 or value == int(value) else repr(value)
        padding = re.fullmatch("0+", cell.number_format)  # how a sheet shows 7 as 007
        return text.zfill(len(padding[0])) if padding else text
    return str(value)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            yield
    except Refusal:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise Refusal(
            "The file is not an xlsx workbook, or is damaged. Save it again as xlsx or CSV."
        ) from error
