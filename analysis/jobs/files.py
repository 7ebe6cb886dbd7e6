"""Reading the stored files of snapshots and jobs. `work.files` writes and deletes them."""

from collections.abc import Iterable
from typing import IO

from django.core.files.storage import default_storage

from survey.rules.refusal import Refusal


class MissingFile(Refusal):
    def __init__(self, place: str) -> None:
        super().__init__(f"The stored file {place} is missing.")


def open_file(place: str) -> IO[bytes]:
    try:
        return default_storage.open(place)
    except FileNotFoundError:
        raise MissingFile(place) from None


def read_file(place: str) -> bytes:
    with open_file(place) as file:
        return file.read()


def are_stored(places: Iterable[str]) -> bool:
    return all(map(default_storage.exists, places))
