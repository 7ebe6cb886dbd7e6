"""A table as JSON Lines, an array for each row, in a form that every database reads alike.

Django's own serializers would cut times to milliseconds, and save rows one by one.
"""

import json
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import IO, Any

from django.db import DEFAULT_DB_ALIAS, connection, connections, models

from analysis.sharing.archives import MEGABYTE

ROWS_AT_ONCE = 1_000
MAX_ROW_BYTES = 200 * MEGABYTE


def _as_text(value: object) -> str:
    """As the value's field reads it back."""
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


_encode = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode


def columns_of(model: type[models.Model]) -> tuple[str, ...]:
    return tuple(field.attname for field in model._meta.local_concrete_fields)


def dump_rows(model: type[models.Model]) -> Iterator[bytes]:
    ordered = model._base_manager.order_by("pk").values_list(*columns_of(model))
    rows = ordered.iterator(chunk_size=ROWS_AT_ONCE)
    while batch := list(islice(rows, ROWS_AT_ONCE)):
        yield "".join(f"{_encode(row)}\n" for row in batch).encode()


def load_rows(model: type[models.Model], columns: Sequence[str], file: IO[bytes]) -> int:
    """Make the table hold just these rows, and return how many there were."""
    fields = {field.attname: field for field in model._meta.local_concrete_fields}
    readers = [_reader(fields[column]) for column in columns]
    quote = connection.ops.quote_name
    table = quote(model._meta.db_table)
    names = ", ".join(quote(fields[column].column) for column in columns)
    insert = f"INSERT INTO {table} ({names}) VALUES ({', '.join(['%s'] * len(columns))})"
    rows = (
        [read(value) for read, value in zip(readers, json.loads(line), strict=True)]
        for line in iter(lambda: file.readline(MAX_ROW_BYTES), b"")
    )
    count = 0
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table}")  # a migration may have put rows there
        while batch := list(islice(rows, ROWS_AT_ONCE)):
            cursor.executemany(insert, batch)
            count += len(batch)
    return count


def _reader(field: "models.Field[Any, Any]") -> Callable[[Any], Any]:
    """From a value in the file to what the database's driver takes."""
    database = connections[DEFAULT_DB_ALIAS]  # not the proxy, whose every use is a lookup
    if isinstance(field, models.ForeignKey):
        return _reader(field.target_field)
    if isinstance(field, models.IntegerField | models.FloatField):
        return lambda value: value
    return lambda value: field.get_db_prep_save(field.to_python(value), database)
