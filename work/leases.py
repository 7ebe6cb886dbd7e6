"""A worker's claim on a piece of work, which lapses unless it is renewed."""

import errno
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

from celery.exceptions import SoftTimeLimitExceeded
from django.conf import settings
from django.db import Error, InterfaceError, OperationalError, connection
from django.db.models import Expression, QuerySet
from django.db.models.functions import Now

from work.models import Leased

logger = logging.getLogger(__name__)

L = TypeVar("L", bound=Leased)


def lease_end() -> Expression:
    """By the database's clock, so that workers on other machines agree."""
    return Now() + timedelta(seconds=settings.UNIT_LEASE_SECONDS)


def claim(rows: QuerySet[L], pk: int) -> L | None:
    """Take one of the rows, unless it is gone or someone else has it."""
    free = rows.filter(pk=pk, state__in=[Leased.State.WAITING, Leased.State.PUBLISHED])
    if (row := free.first()) is None:
        return None
    unclaimed = free.filter(attempt=row.attempt)
    row.attempt += 1
    taken = unclaimed.update(state=Leased.State.RUNNING, attempt=row.attempt, due_at=lease_end())
    return row if taken else None


def still_held(row: L) -> QuerySet[L]:
    """The row if this claim is still the current one; otherwise no row."""
    rows = type(row)._default_manager
    return rows.filter(pk=row.pk, state=Leased.State.RUNNING, attempt=row.attempt)


@contextmanager
def kept_alive(row: Leased, *fields: str) -> Iterator[None]:
    """Renew the lease while the block runs. Each renewal also stores the row's `fields`."""
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(settings.UNIT_LEASE_SECONDS / 5):
            try:
                values = {name: getattr(row, name) for name in fields}
                still_held(row).update(due_at=lease_end(), **values)
            except Error as error:
                logger.warning("Could not renew a lease: %s", error)
            finally:
                connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


@contextmanager
def failing_on_error(row: L, fail: Callable[[L, str], object]) -> Iterator[None]:
    """If the block raises while the claim holds, call `fail` with a note for the user."""
    try:
        yield
    except (OperationalError, InterfaceError) as error:
        logger.warning("Lost the database, so the work will run again: %s", error)
    except Exception as error:
        if still_held(row).exists():
            fail(row, _explain(error))


def _explain(error: Exception) -> str:
    if reasons := getattr(error, "reasons", None):  # a refusal, in sentences for the user
        return "\n".join(reasons)
    if isinstance(error, SoftTimeLimitExceeded):
        limit = settings.UNIT_TIME_LIMIT_SECONDS
        return f"One step ran past the limit of {limit} seconds. Try a smaller job."
    if isinstance(error, MemoryError):
        return "The worker ran out of memory. Try a smaller job."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Free some space, then try again."
    logger.error("A step failed", exc_info=error)
    return (
        f"The work stopped on an unexpected error ({type(error).__name__}: {error}). "
        "The worker’s log has the details."
    )
