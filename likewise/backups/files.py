"""Listing the stored files, and replacing them in a way that can be undone."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage

from analysis.sharing.archives import ArchiveReader, sha256_of
from likewise.backups.layout import BACKUP, FILES


def stored_places(folder: str = "") -> Iterator[str]:
    try:
        folders, names = default_storage.listdir(folder)
    except FileNotFoundError:  # nothing has been stored yet
        return
    yield from (folder + name for name in sorted(names))
    for name in sorted(folders):
        yield from stored_places(f"{folder}{name}/")


@contextmanager
def replacing_files(archive: ArchiveReader, *, erase_others: bool) -> Iterator[None]:
    """Store the backup's files. If the block fails, put back what was there before.

    With `erase_others`, files that the backup lacks go once the block has succeeded.
    """
    places = archive.names_under(FILES)
    with tempfile.TemporaryDirectory() as aside, ExitStack() as undo:
        for number, place in enumerate(places):
            if default_storage.exists(place):
                with default_storage.open(place) as present:
                    if sha256_of(present) == archive.hashes[FILES + place]:
                        continue
                    present.seek(0)
                    with (copy := Path(aside, str(number))).open("wb") as kept:
                        shutil.copyfileobj(present, kept)
                undo.callback(_put_back, place, copy)
                default_storage.delete(place)
            undo.callback(default_storage.delete, place)
            with archive.open(FILES + place) as file:
                _store(place, file)
        obsolete = set(stored_places()).difference(places) if erase_others else ()
        yield
        undo.pop_all()
    for place in obsolete:
        default_storage.delete(place)


def _put_back(place: str, copy: Path) -> None:
    with copy.open("rb") as file:
        _store(place, file)


def _store(place: str, file: IO[bytes]) -> None:
    if (stored := default_storage.save(place, File(file))) != place:
        default_storage.delete(stored)
        raise BACKUP.damaged(f"the name {place} cannot be used here")
