"""Writing a table as an Excel workbook. No Django."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Any

from survey.exports.table import Cell, Rows, time_text
from survey.rules.refusal import Refusal

# Excel's own limits.
MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
MAX_CHARACTERS = 32_767

# What XML cannot hold is written `_x000B_`, so an underscore that starts such text is too.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def check_fits(*, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise Refusal(
            f"This table has {rows:,} rows and {columns:,} columns, and an Excel sheet holds "
            f"{MAX_ROWS:,} and {MAX_COLUMNS:,}. Export it as CSV or JSON Lines."
        )


def write_xlsx(columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """One sheet. It is built on disk before this returns, so a refusal precedes the first byte."""
    from openpyxl import Workbook  # here, because every process loads this module

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("data")
    sheet.freeze_panes = "A2"
    file = TemporaryFile()  # noqa: SIM115
    try:
        for row in chain([columns], rows):
            sheet.append([_sheet_cell(sheet, cell) for cell in row])
    except BaseException:
        with file:
            workbook.save(file)  # only saving makes openpyxl delete its copy of the rows
        raise
    workbook.save(file)
    return _read_out(file)


def _sheet_cell(sheet: Any, cell: Cell) -> Any:
    if isinstance(cell, datetime):
        return time_text(cell)  # Excel's times have no offset
    if not isinstance(cell, str):
        return cell
    text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", cell)
    if len(text) > MAX_CHARACTERS:
        raise Refusal(
            f"The text “{cell[:40]}…” is longer than the {MAX_CHARACTERS:,} characters that an "
            "Excel cell holds. Export this table as CSV or JSON Lines."
        )
    if not text.startswith(("=", "#")):
        return text or None
    from openpyxl.cell import WriteOnlyCell

    # openpyxl would take these for a formula or an error value.
    written = WriteOnlyCell(sheet, text)
    written.data_type = "s"
    written.quotePrefix = True
    return written


def _read_out(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(2**16):
            yield piece
