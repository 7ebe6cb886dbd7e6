"""From a file's bytes to a table: finding the header, and tidying the cells."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from statistics import median_low
from typing import NamedTuple

from survey.importers.reader.archive import is_archive, zipped_tables
from survey.importers.reader.delimited import decoded, delimited_records
from survey.importers.reader.labelled import is_labelled, labelled_records
from survey.importers.reader.limits import check_shape, check_size
from survey.importers.reader.numbers import is_number
from survey.importers.reader.problems import Problems, naming, some
from survey.importers.reader.records import is_json, json_records
from survey.importers.reader.table import InputTable, fold
from survey.importers.reader.workbook import workbook_records
from survey.rules.formulas import unguard_formula
from survey.rules.refusal import Refusal

Row = tuple[int, list[str]]

MAX_FOOTER_ROWS = 5
_TOTALS = {"total", "totals", "total:", "grand total", "sum", "mean", "average", "median"}
_INVISIBLE = str.maketrans("\u00a0\u202f\u2009", "   ", "\ufeff\u200b")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # how some programs keep a spreadsheet off 007


class _Tidied(dict[str, str]):
    """Tidies each distinct cell once, so that equal cells also share their memory."""

    def __missing__(self, cell: str) -> str:
        text = cell if cell.isascii() else unicodedata.normalize("NFC", cell).translate(_INVISIBLE)
        text = text.strip()
        if text.startswith(("'", "=")):
            kept = _KEPT_AS_TEXT.fullmatch(text)
            text = (kept[1] if kept else unguard_formula(text)).strip()
        self[cell] = text = text.replace("\r\n", "\n").replace("\r", "\n")
        return text


class File(NamedTuple):
    name: str
    table: InputTable


class RawFile(NamedTuple):
    """A file as a command, a page or a program gives it."""

    name: str
    content: bytes

    def read(self, part: str = "file", *, has_header: bool = True) -> File:
        """Its one table. A refusal names the file."""
        with naming(self.name, part):
            return File(self.name, read_table(self.content, has_header=has_header))


def read_files(name: str, content: bytes) -> list[File]:
    """A file's table, or each table of a zip file. A refusal names the file."""
    with naming(name):
        check_size(len(content))
        members = zipped_tables(content) if is_archive(content) else {name: content}
    files, cells = [], 0
    for own_name, own in members.items():
        with naming(own_name):
            files.append(File(own_name, table := _read(own, has_header=True)))
        check_shape(cells=(cells := cells + len(table) * len(table.columns)))
    return files


def read_table(content: bytes, *, has_header: bool = True) -> InputTable:
    """Read one table, whatever its file's name. Raises Refusal for what cannot be read."""
    check_size(len(content))
    if is_archive(content):
        if len(members := zipped_tables(content)) > 1:
            raise Refusal(
                f"The zip file has several tables: {some(members)}. Give just one.",
                code="several_tables",
                field="file",
            )
        (content,) = members.values()
    return _read(content, has_header)


def _read(content: bytes, has_header: bool) -> InputTable:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refusal(
            "This is an old or a password-protected workbook. Save it as xlsx or CSV.",
            code="not_a_table",
            field="file",
        )
    if is_archive(content):
        raise Refusal(
            "This is a zip file within a zip file. Unpack it first.",
            code="not_a_table",
            field="file",
        )
    if is_labelled(content):
        records, texts, codes = labelled_records(content)
        tidy = _Tidied().__getitem__
        return replace(
            _exact_table(records),
            texts={name: tidy(text) for name, text in texts.items()},
            codes={name: {tidy(a): n for a, n in own.items()} for name, own in codes.items()},
        )
    if content.startswith(b"PK\x03\x04"):
        records, notes = workbook_records(content)
        return _table(records, "", notes, has_header)
    text, notes = decoded(content)
    if is_json(text):
        return replace(_exact_table(json_records(text)), notes=notes)
    return _table(*delimited_records(text), notes, has_header)


def _exact_table(records: Iterator[list[str]]) -> InputTable:
    """For a format that names its columns, and so has no titles or totals. Rows count from 1."""
    header = list(map(_Tidied().__getitem__, next(records)))
    return _built(header, _filled_rows(records), "", [])


def _table(
    records: Iterator[list[str]], delimiter: str, notes: list[str], has_header: bool
) -> InputTable:
    rows = _filled_rows(records)
    start = list(islice(rows, 50))
    if not start:
        raise Refusal("The file is empty.", code="no_rows", field="file")
    titles = next(place for place in range(len(start)) if not _is_title(start[place:]))
    header_row, header = start[titles]
    if titles:
        took = "the header" if has_header else "the first"
        notes.append(f"Took row {header_row} as {took}, and passed over what is above it.")
    if not has_header:
        width = max(len(cells) for _, cells in start[titles:])
        header = [f"Column {place}" for place in range(1, width + 1)]
    body = _without_footer(chain(start[titles + has_header :], rows), len(header), notes)
    return _built(header, body, delimiter, notes)


def _built(header: list[str], body: Iterator[Row], delimiter: str, notes: list[str]) -> InputTable:
    numbers, cells = _columns(header, body)
    if not numbers:
        raise Refusal("The file has a header, but no rows below it.", code="no_rows", field="file")
    columns, repeated = _name(header, cells)
    return InputTable(columns, numbers, delimiter, repeated, notes)


def _filled_rows(records: Iterator[list[str]]) -> Iterator[Row]:
    """The rows that are not blank, each without the empty cells at its end."""
    tidy = _Tidied().__getitem__
    for number, record in enumerate(records, start=1):
        check_shape(columns=len(record))
        cells = list(map(tidy, record))
        if any(cells):
            while not cells[-1]:
                cells.pop()
            yield number, cells


def _is_title(rows: list[Row]) -> bool:
    """Whether the first of these rows is too short to be the header of the others."""
    first, *below = (cells for _, cells in rows)
    if not below:
        return False
    filled = [len(cells) - cells.count("") for cells in (first, *below)]
    if filled[0] <= median_low(filled[1:]) / 2 or filled[0] == 1 < filled[1]:
        return True
    # A header that merely lacks a name is followed by data, not by a gap or another header.
    is_set_apart = rows[1][0] > rows[0][0] + 1
    is_above_words = not any(map(is_number, below[0]))
    return len(first) < median_low(map(len, below)) and (is_set_apart or is_above_words)


def _without_footer(rows: Iterator[Row], width: int, notes: list[str]) -> Iterator[Row]:
    """Leave out the totals and remarks that end a table, and say so."""
    held: list[Row] = []
    for row in rows:
        cells = row[1]
        if len(cells) == 1 < width - 1 or cells[0].lower() in _TOTALS:
            held.append(row)
            continue
        if held:
            yield from held
            held.clear()
        yield row
    if len(held) > MAX_FOOTER_ROWS:
        yield from held
    elif held:
        notes.append(f"Passed over the end from row {held[0][0]}, as totals or remarks.")


def _columns(header: list[str], rows: Iterator[Row]) -> tuple[list[int], list[list[str]]]:
    numbers: list[int] = []
    columns: list[list[str]] = [[] for _ in header]
    problems = Problems()
    while batch := list(islice(rows, 500)):
        batch = [(number, cells) for number, cells in batch if cells != header]  # joined files
        for number, cells in batch:
            numbers.append(number)
            if len(cells) > len(header):
                why = "has no header. Name its column, or quote text that holds the delimiter"
                problems.add(number, str(len(cells)), cells[-1], why)
        check_shape(cells=len(numbers) * len(header))
        turned = zip_longest(header, *(cells for _, cells in batch), fillvalue="")
        for column, headed in zip(columns, turned, strict=False):
            column.extend(headed[1:])
    problems.refuse()
    return numbers, columns


def _name(header: list[str], cells: list[list[str]]) -> tuple[dict[str, list[str]], frozenset[str]]:
    """Name every column, leaving out mere copies and those with neither name nor content."""
    columns: dict[str, list[str]] = {}
    firsts: dict[str, str] = {}
    repeated = set()
    for place, (heading, column) in enumerate(zip(header, cells, strict=True), start=1):
        if not heading and not any(column):
            continue
        name = " ".join(heading.split()) or f"column {place}"
        first = firsts.setdefault(fold(name), name)
        if first in columns:
            if columns[first] == column:
                continue
            repeated.add(first)
            name = f"{name} (column {place})"
            repeated.add(name)
        columns[name] = column
    return columns, frozenset(repeated)
