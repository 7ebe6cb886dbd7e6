"""Stored files, all behind Django's storage API so that workers need no disk of their own.

No file outlives its row. A file cannot be rolled back, so it is listed as loose from before it is
written until a row names it, and again from when that row goes until it is deleted.
"""

import hashlib
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import IO

from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from work.models import LooseFile

LONGEST_WRITE = timedelta(hours=1)


def new_place(folder: str, name: str) -> str:
    return f"{folder}/{secrets.token_hex(4)}-{name}"


def digest_of(file: File) -> str:
    """The SHA-256 of all its content, wherever it was being read."""
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def write_file(place: str, content: bytes | IO[bytes]) -> str:
    """Store a file, which stays loose until it is kept."""
    _loosen([place])
    try:
        return default_storage.save(
            place, ContentFile(content) if isinstance(content, bytes) else File(content)
        )
    except BaseException:  # a full disk leaves part of it
        _delete([place])
        raise


def keep(places: Iterable[str]) -> None:
    """Call this in the transaction that makes a row name them."""
    LooseFile.objects.filter(place__in=list(places)).delete()


@contextmanager
def dropping_unkept() -> Iterator[list[str]]:
    """Yield a list for the places that the block writes. Those that it does not keep, go."""
    places: list[str] = []
    try:
        yield places
    finally:
        _delete(LooseFile.objects.filter(place__in=places).values_list("place", flat=True))


def delete_on_commit(places: Iterable[str]) -> None:
    if places := list(filter(None, places)):
        _loosen(places)
        # Nobody is writing these, so after a crash they need not wait.
        LooseFile.objects.filter(place__in=places).update(since=timezone.now() - LONGEST_WRITE)
        transaction.on_commit(partial(_delete, places))


def delete_loose_files() -> None:
    """Those that a process left behind when it died."""
    left = LooseFile.objects.filter(since__lt=timezone.now() - LONGEST_WRITE)
    _delete(left.values_list("place", flat=True))


def _loosen(places: list[str]) -> None:
    LooseFile.objects.bulk_create([LooseFile(place) for place in places], ignore_conflicts=True)


def _delete(places: Iterable[str]) -> None:
    if places := list(places):
        for place in places:
            default_storage.delete(place)
        keep(places)
