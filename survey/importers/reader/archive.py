"""The tables in a zip file, as survey tools hand out their exports."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath
from typing import IO

from survey.importers.reader.limits import MAX_UNPACKED_BYTES, MAX_ZIPPED_FILES
from survey.rules.refusal import Refusal

SUFFIXES = (".csv", ".tsv", ".xlsx", ".sav", ".zsav", ".dta")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# Real tables pack about twenty to one. Small ones may pack as well as they like.
MAX_PACKING = 100
SMALL_BYTES = 10_000_000
PACKED = (".xlsx", ".zsav")


def unpacked_size(file: IO[bytes]) -> int:
    """Roughly, and without reading the file. What is packed twice is taken to pack well."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    if (start := file.read(4)) == b"$FL3":  # SPSS's own packing
        size *= MAX_PACKING
    elif start == b"PK\x03\x04":
        with suppress(Refusal), _opened(file) as archive:  # reading it will name the damage
            size = sum(
                member.file_size * (MAX_PACKING if member.filename.lower().endswith(PACKED) else 1)
                for member in archive.infolist()
            )
    file.seek(0)
    return size


def is_archive(content: bytes) -> bool:
    """A workbook is zipped too, and is none. Either is refused if it unpacks to too much."""
    if not content.startswith(b"PK\x03\x04"):
        return False
    with _opened(io.BytesIO(content)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        is_workbook = "[Content_Types].xml" in archive.namelist()
    limit = min(MAX_UNPACKED_BYTES, max(SMALL_BYTES, MAX_PACKING * len(content)))
    if unpacked > limit:
        raise Refusal(
            f"The file unpacks to {unpacked // 10**6:,} MB, over the limit of {limit // 10**6} MB "
            "for a file of its size. Give the table as a plain CSV file.",
            code="too_large",
            field="file",
        )
    return not is_workbook


def zipped_tables(content: bytes) -> dict[str, bytes]:
    """By name. JSON and text files count only if there is no other table, since most are notes."""
    with _opened(io.BytesIO(content)) as archive:
        paths = [PurePosixPath(name) for name in sorted(archive.namelist())]
        own = [p for p in paths if not any(part.startswith((".", "__", "~$")) for part in p.parts)]
        kinds = (SUFFIXES, JSON_SUFFIXES, (".txt",))
        found = ([path for path in own if path.suffix.lower() in kind] for kind in kinds)
        tables = next(filter(None, found), [])
        if not 0 < len(tables) <= MAX_ZIPPED_FILES:
            has_pictures = any(path.suffix.lower() in (".jpg", ".jpeg", ".png") for path in own)
            raise Refusal(
                f"A zip file must hold from 1 to {MAX_ZIPPED_FILES:,} tables, each saved as CSV, "
                f"TSV, xlsx, JSON, SPSS or Stata. This one has {len(tables):,}.",
                *(["Give a zip of pictures as the cases’ pictures."] if has_pictures else []),
                code="not_a_table",
                field="file",
            )
        return {str(path): archive.read(str(path)) for path in tables}


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[zipfile.ZipFile]:
    with zip_faults(field="file"), zipfile.ZipFile(file) as archive:
        yield archive


@contextmanager
def zip_faults(*, field: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, KeyError, ValueError):
        raise Refusal(
            "The file is damaged, or has a password. Download or save it again.",
            code="damaged_file",
            field=field,
        ) from None
