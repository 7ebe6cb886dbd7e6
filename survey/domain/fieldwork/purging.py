"""Clearing erased rows out of SQLite's files.

`secure_delete` blanks a deleted row, but copies of it stay in the write-ahead log, and in pages
that it was once moved out of. Only rewriting the file removes those. The file's `user_version`
counts the erasures since it was last rewritten, so a crash does not lose the need for it.
"""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import OperationalError, connection, transaction

from survey.models import Participant
from survey.models.participant import IS_LIVE, active

logger = logging.getLogger(__name__)

# Writers wait while the file is rewritten, and while the log waits for a reader.
MOST_BYTES_AT_ONCE = 20_000_000
PATIENCE_MILLISECONDS = 1_000


def purge_on_commit() -> None:
    """Call this in the transaction that deletes what someone gave."""
    if connection.vendor == "sqlite":
        _pragma(f"user_version = {_pragma('user_version') + 1}")
        transaction.on_commit(purge, robust=True)


def purge(most_bytes: float = MOST_BYTES_AT_ONCE) -> None:
    """If it is due. Of a larger file only the log is emptied, and the rest is left for later."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    if not (erasures := _pragma("user_version")):
        return
    try:
        with _impatient(), connection.cursor() as cursor:
            if _empty_log() and _pragma("page_count") * _pragma("page_size") <= most_bytes:
                cursor.execute("VACUUM")
                if _empty_log():
                    _note_purged(erasures)
    except OperationalError as error:  # busy, or no room for the copy
        logger.warning("Erased rows will be cleared from the database’s file later: %s", error)


def purge_if_quiet() -> None:
    """Whatever the file's size, unless someone is answering."""
    is_busy = Participant.objects.filter(IS_LIVE, active()).exists()
    purge(MOST_BYTES_AT_ONCE if is_busy else math.inf)


def _empty_log() -> bool:
    """False if a reader, such as a backup, still needs it."""
    return not _pragma("wal_checkpoint(TRUNCATE)")


@transaction.atomic
def _note_purged(erasures: int) -> None:
    if _pragma("user_version") == erasures:
        _pragma("user_version = 0")


@contextmanager
def _impatient() -> Iterator[None]:
    usual = _pragma("busy_timeout")
    _pragma(f"busy_timeout = {PATIENCE_MILLISECONDS}")
    try:
        yield
    finally:
        _pragma(f"busy_timeout = {usual}")


def _pragma(statement: str) -> Any:
    with connection.cursor() as cursor:
        row = cursor.execute(f"PRAGMA {statement}").fetchone()
    return row and row[0]
