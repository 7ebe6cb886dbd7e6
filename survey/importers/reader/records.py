"""JSON as tables: a file of records, and cells that each hold a record."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from survey.importers.reader.limits import check_shape
from survey.importers.reader.numbers import is_missing
from survey.importers.reader.table import InputTable, fold
from survey.rules.refusal import Refusal

MAX_FIELDS = 200  # of one column's cells
MAX_DEPTH = 4
_START = re.compile(r'\s*(\[\s*)?\{\s*("|\})|\s*\[\s*[][]')
# Numbers stay as they are written, so that a long id keeps its digits.
_DECODER = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=lambda name: None, strict=False
)
_GAP = re.compile(r"\s*")


def is_json(text: str) -> bool:
    return bool(_START.match(text))


def json_records(text: str) -> Iterator[list[str]]:
    """A header and rows, from a list of records, an object around one, or a record a line."""
    try:
        values = list(_values(text))
    except (ValueError, RecursionError) as error:
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        why = f"The file is JSON, and is damaged{where}. Download or save it again."
        raise Refusal(why, code="damaged_file", field="file") from None
    if len(values) == 1 and isinstance(values[0], dict):
        lists = [own for own in values[0].values() if own and _are_records(own)]
        values = lists if len(lists) == 1 else values
    records = [one for value in values for one in (value if isinstance(value, list) else [value])]
    if not _are_records(records):
        why = "The file is JSON, but not a list of records. Give one record for each row."
        raise Refusal(why, code="not_a_table", field="file")
    names = list(dict.fromkeys(name for record in records for name in record))
    check_shape(rows=len(records), columns=len(names), cells=len(records) * len(names))
    yield list(map(_text, names))
    for record in records:
        yield [_text(record.get(name)) for name in names]


def unpacked(
    table: InputTable, mixed: Collection[str] = ()
) -> tuple[InputTable, dict[str, tuple[str, ...]]]:
    """With a column `name.field` for each field of a column of records, and these columns' aliases.

    In the `mixed` columns, only some cells need be records. Of a column whose records all have
    one field, that field takes the place.
    """
    columns: dict[str, list[str]] = {}
    aliases: dict[str, tuple[str, ...]] = {}
    for name, cells in table.columns.items():
        columns[name] = cells
        if not (records := _records_in(cells, is_mixed=name in mixed)):
            continue
        fields = list(dict.fromkeys(field for own in records.values() for field in own))
        check_shape(cells=len(table) * (len(columns) + len(fields := fields[:MAX_FIELDS])))
        if name in mixed:
            columns[name] = ["" if cell in records else cell for cell in cells]
        for field in fields:
            full = f"{name}.{field}"
            own = name if len(fields) == 1 and name not in mixed else full
            if own == name or not table.find(own):
                columns[own] = [records.get(cell, {}).get(field, "") for cell in cells]
                others = dict.fromkeys([field, full, field.rpartition(".")[2]])
                aliases[own] = tuple(one for one in others if fold(one) != fold(own))
    return replace(table, columns=columns), aliases


def _values(text: str) -> Iterator[Any]:
    place = 0
    while (gap := _GAP.match(text, place)) and gap.end() < len(text):
        value, place = _DECODER.raw_decode(text, gap.end())
        yield value


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(one, dict) for one in value)


def _records_in(cells: list[str], *, is_mixed: bool) -> dict[str, dict[str, str]]:
    firsts = islice((cell for cell in cells if not is_missing(cell)), 3)
    if not (is_mixed or any(map(is_json, firsts))):
        return {}
    records = {}
    for cell in dict.fromkeys(cells):
        with suppress(ValueError, RecursionError):
            if is_json(cell) and isinstance(value := _lone(_DECODER.decode(cell)), dict):
                records[cell] = dict(_fields(value))
    if is_mixed:
        return records
    # A damaged record stays whole in every field, so that reading one of them names its row.
    damaged = {cell for cell in set(cells) if not (cell in records or is_missing(cell))} - {"[]"}
    if len(damaged) >= len(records):
        return {}
    fields = {field: None for own in records.values() for field in own}
    return records | {cell: dict.fromkeys(fields, cell) for cell in damaged}


def _lone(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _fields(record: dict[str, Any], depth: int = 1) -> Iterator[tuple[str, str]]:
    for name, value in zip(map(_text, record), map(_lone, record.values()), strict=True):
        if not isinstance(value, dict) or depth == MAX_DEPTH:
            yield name, _text(value)
        elif all(isinstance(own, bool) for own in value.values()):  # a group of radio buttons
            yield name, "; ".join(_text(option) for option, is_on in value.items() if is_on)
        else:
            yield from ((f"{name}.{inner}", cell) for inner, cell in _fields(value, depth + 1))


def _text(value: Any) -> str:
    """A database can store neither a NUL nor half of a surrogate pair."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.replace("\x00", "").encode(errors="replace").decode().strip()
