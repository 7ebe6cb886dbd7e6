"""Telling when the disk is full, so that researchers hear the cause and not a symptom."""

import errno
import shutil

from django.conf import settings
from django.core.cache import cache
from django.db import OperationalError

FULL = "The disk is full, so nothing can be saved. Free some space, then try again."
LEAST_FREE_BYTES = 1_000_000
REMEMBERED_SECONDS = 60


def is_cause_of(error: BaseException | None) -> bool:
    """Whether lack of space lies behind this error, or behind one that led to it."""
    return error is not None and (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(error, "sqlstate", None) == "53100"  # PostgreSQL's disk_full
        # SQLite reports only an I/O error when it has no room for the index of its log.
        or (isinstance(error, OperationalError) and _has_no_room())
        or is_cause_of(error.__cause__ or error.__context__)
    )


def note_failure(error: BaseException | None) -> bool:
    """Say whether the disk is the cause. If so remember it: the database's may be out of sight."""
    if is_caused := is_cause_of(error):
        cache.set(__name__, True, REMEMBERED_SECONDS)
    return is_caused


def is_full() -> bool:
    return cache.get(__name__, False) or _has_no_room()


def _has_no_room() -> bool:
    return shutil.disk_usage(settings.LIKEWISE_HOME).free < LEAST_FREE_BYTES
