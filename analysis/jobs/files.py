"""Jobs' files, all behind Django's storage API so that workers need no disk of their own."""

from collections.abc import Iterable
from functools import partial

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction


def write_file(name: str, content: bytes) -> str:
    """Store `content` and return its place, which differs from `name` if that is taken."""
    return default_storage.save(name, ContentFile(content))


def read_file(place: str) -> bytes:
    with default_storage.open(place) as file:
        return file.read()


def delete_on_commit(places: Iterable[str]) -> None:
    """Once the transaction commits, since a file cannot be rolled back."""
    for place in filter(None, places):
        transaction.on_commit(partial(default_storage.delete, place))
