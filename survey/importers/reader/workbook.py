"""The records of an xlsx workbook."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from functools import lru_cache
from itertools import islice
from typing import Any

from survey.importers.reader.limits import check_shape
from survey.importers.reader.problems import quoted, some
from survey.rules.columns import is_money
from survey.rules.refusal import Refusal


def workbook_records(content: bytes) -> tuple[Iterator[list[str]], list[str]]:
    """The records of the first visible sheet that holds a table, and a note if others do too."""
    from openpyxl import load_workbook  # here, because every process loads this module

    with _refusing_damage():
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state them wrongly
        first, *others = [sheet for sheet in sheets if _holds_table(sheet)] or sheets[:1]
    unread = some([sheet.title for sheet in others])
    notes = [f"Read the sheet {quoted(first.title)}, and not {unread}."] if others else []
    return _records(first), notes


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
        if unit := _unit(cell.number_format):
            return f"{value * 100:.13g}%" if unit == "%" else f"{text} {unit}"
        padding = re.fullmatch("0+", cell.number_format)  # how a sheet shows 7 as 007
        return text.zfill(len(padding[0])) if padding else text
    # Excel writes a control character as _x000D_.
    return re.sub(r"_x00(0[1-9A-F]|1[0-9A-F])_", lambda code: chr(int(code[1], 16)), str(value))


@lru_cache(maxsize=1_000)
def _unit(number_format: str) -> str:
    """The sign of money or of per cent that a sheet shows beside a number."""
    shown = re.sub(r"\[\$([^\]-]*)[^\]]*\]|_.", r"\1", number_format)  # [$€-407] shows €
    if "%" in re.sub(r'"[^"]*"|\\.', "", shown):  # one in quotation marks multiplies nothing
        return "%"
    return next(filter(is_money, shown), "")


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            yield
    except Refusal:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise Refusal(
            "The file is not an xlsx workbook, or is damaged. Save it again as xlsx or CSV.",
            code="damaged_file",
            field="file",
        ) from error
