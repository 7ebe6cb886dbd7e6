"""A zip whose manifest gives its format and the hash of every file. No Django.

Backups and replication packages are both stored this way.
"""

import hashlib
import json
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from typing import IO, Any
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from survey.rules.refusal import Refusal

MANIFEST = "manifest.json"
MEGABYTE = 1_000_000
MAX_MANIFEST_BYTES = 100 * MEGABYTE
MAX_READ_BYTES = 300 * MEGABYTE  # of any other file that is read whole
# What zipfile and json raise, between them, for damaged, encrypted or deeply nested content.
UNREADABLE = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, zlib.error)


@dataclass(frozen=True)
class Format:
    name: str  # in the manifest
    noun: str  # in messages
    version: int
    max_bytes: int  # unpacked

    def damaged(self, cause: str) -> Refusal:
        return Refusal(f"This {self.noun} is damaged or has been changed: {cause}.")

    def check_size(self, size: int) -> None:
        if size > self.max_bytes:
            limit = self.max_bytes // MEGABYTE
            raise Refusal(f"A {self.noun} may unpack to {limit:,} MB, and this one is larger.")


class ArchiveWriter:
    def __init__(self, archive: ZipFile, format: Format) -> None:
        self._zip, self._format = archive, format
        self.hashes: dict[str, str] = {}
        self._size = 0

    def add(self, name: str, content: bytes | Iterable[bytes]) -> None:
        if isinstance(content, bytes):
            _check_fits_memory(name, len(content))
            content = [content]
        entry = ZipInfo(name, time.localtime()[:6])
        entry.compress_type, entry.external_attr = ZIP_DEFLATED, 0o644 << 16
        digest = hashlib.sha256()
        with self._zip.open(entry, "w", force_zip64=self._format.max_bytes > ZIP64_LIMIT) as file:
            for chunk in content:
                digest.update(chunk)
                self._size += file.write(chunk)
                self._format.check_size(self._size)
        self.hashes[name] = digest.hexdigest()

    def add_json(self, name: str, value: Any) -> None:
        self.add(name, json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n")

    def finish(self, details: Mapping[str, Any]) -> None:
        """Write the manifest, without which the archive is never accepted."""
        heading = {
            "format": self._format.name,
            "format_version": self._format.version,
            "likewise": metadata.version("likewise"),
        }
        self.add_json(MANIFEST, {**heading, **details, "sha256": self.hashes})


class ArchiveReader:
    """An archive whose every listed file has been checked. Other files are ignored."""

    def __init__(self, archive: ZipFile, format: Format) -> None:
        self._zip, self._format = archive, format
        # Unpacked and zipped again, an archive gains a folder at the top.
        found = [name for name in archive.namelist() if name.rpartition("/")[2] == MANIFEST]
        self._folder = min(found, key=len, default="").removesuffix(MANIFEST)
        self.manifest = self._read_manifest() if found else {}
        self._check_format()
        self.hashes: dict[str, str] = self.manifest["sha256"]
        format.check_size(sum(self._entry(name).file_size for name in self.hashes))
        for name, expected in self.hashes.items():
            with self.open(name) as file:
                if sha256_of(file) != expected:
                    raise format.damaged(f"{name} does not match its hash")

    def open(self, name: str) -> IO[bytes]:
        if name not in self.hashes:
            raise self._format.damaged(f"{name} is missing")
        return self._zip.open(self._entry(name))

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            _check_fits_memory(name, self._entry(name).file_size)
            return file.read()

    def names_under(self, folder: str) -> list[str]:
        return [name.removeprefix(folder) for name in self.hashes if name.startswith(folder)]

    def _read_manifest(self) -> dict[str, Any]:
        entry = self._entry(MANIFEST)
        if entry.file_size > MAX_MANIFEST_BYTES:
            raise self._format.damaged("its manifest is too large")
        manifest = json.loads(self._zip.read(entry))
        return manifest if isinstance(manifest, dict) else {}

    def _check_format(self) -> None:
        noun, version = self._format.noun, self.manifest.get("format_version")
        if self.manifest.get("format") != self._format.name:
            raise Refusal(f"This zip file is not a Likewise {noun}.")
        if not (isinstance(version, int) and isinstance(self.manifest.get("sha256"), dict)):
            raise self._format.damaged("its manifest is incomplete")
        if version > self._format.version:
            raise Refusal(f"This {noun} needs a later release of Likewise.")

    def _entry(self, name: str) -> ZipInfo:
        if {"", ".", ".."} & set(name.split("/")) or set(name) & set("\\:\x00"):
            raise self._format.damaged(f"“{name}” is not a safe name for a file")
        try:
            entry = self._zip.getinfo(self._folder + name)
        except KeyError:
            raise self._format.damaged(f"{name} is missing") from None
        # With the other methods, zipfile does not bound what one read unpacks.
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise self._format.damaged(f"{name} is not compressed in the usual way")
        return entry


@contextmanager
def writing_archive(file: IO[bytes], format: Format) -> Iterator[ArchiveWriter]:
    with ZipFile(file, "w") as archive:
        yield ArchiveWriter(archive, format)


def read_archive(file: IO[bytes], format: Format) -> ArchiveReader:
    """Check the archive in `file`, which must stay open while it is read."""
    try:
        return ArchiveReader(ZipFile(file), format)
    except UNREADABLE as error:
        raise Refusal(f"This file is damaged, or is not a {format.noun} ({error}).") from None


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(MEGABYTE), b"")


def sha256_of(file: IO[bytes]) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]


def _check_fits_memory(name: str, size: int) -> None:
    if size > MAX_READ_BYTES:
        raise Refusal(f"{name} is over the limit of {MAX_READ_BYTES // MEGABYTE} MB for one file.")
