"""The files in a zip or a folder of pictures, without what operating systems leave there."""

import posixpath
import unicodedata
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, Self

from survey.importers.reader import printable, quoted
from survey.importers.reader.archive import zip_faults
from survey.rules.refusal import Refusal

MAX_PICTURES = 20_000
MAX_TOTAL_BYTES = 20 * 10**9
MAX_NAME_LENGTH = 500

TAKEN = (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp")
# These are meant as pictures too, so they are refused rather than passed over.
NOT_TAKEN = (".svg", ".gif", ".heic", ".heif", ".avif", ".tif", ".tiff", ".bmp", ".psd", ".dng")
_LITTER = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini"}
_NAME_IS_UTF_8 = 0x800


class PictureFile(NamedTuple):
    size: int
    read: Callable[[], bytes]


@dataclass(frozen=True)
class PictureFiles:
    """By name: the path below the folder that holds them all. None has been read yet."""

    files: dict[str, PictureFile]

    @classmethod
    def in_zip(cls, file: IO[bytes]) -> Self:
        """The file must stay open while the pictures are imported."""
        if not zipfile.is_zipfile(file):
            raise _refusal("The pictures must come in a zip file, and this is none.", "not_a_zip")
        with zip_faults(field="pictures"):
            archive = zipfile.ZipFile(file)
        members = (one for one in archive.infolist() if not one.is_dir())
        return cls._of(
            (_name_in_zip(one), PictureFile(one.file_size, partial(_unzipped, archive, one)))
            for one in members
        )

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        paths = (path for path in folder.rglob("*") if path.is_file())
        return cls._of(
            (path.relative_to(folder).as_posix(), PictureFile(path.stat().st_size, path.read_bytes))
            for path in paths
        )

    @classmethod
    def _of(cls, found: Iterable[tuple[str, PictureFile]]) -> Self:
        files: dict[tuple[str, ...], PictureFile] = {}
        for path, file in found:
            parts = parts_of(path)
            if not parts or any(one[0] == "." or one.casefold() in _LITTER for one in parts):
                continue
            if len(path) > MAX_NAME_LENGTH:
                why = f"The name {quoted(path)} is over {MAX_NAME_LENGTH} characters long."
                raise _refusal(why, "too_long")
            if files.setdefault(parts, file) is not file:
                raise _refusal(f"Two files are named {quoted(path)}.", "repeated_picture")
            if len(files) > MAX_PICTURES:
                raise _refusal(f"A case set may have up to {MAX_PICTURES:,} pictures.", "too_large")
        if sum(file.size for file in files.values()) > MAX_TOTAL_BYTES:
            why = f"The pictures are over the limit of {MAX_TOTAL_BYTES // 10**9} GB in all."
            raise _refusal(why, "too_large")
        if not (folders := ["/".join(one[:-1]) for one in files if is_picture_name(one[-1])]):
            raise _refusal("There is no JPEG, PNG or WebP file among the pictures.", "no_pictures")
        shared = parts_of(posixpath.commonpath(folders))
        return cls({_below(shared, parts): files[parts] for parts in sorted(files)})

    @property
    def pictures(self) -> list[str]:
        return list(filter(is_picture_name, self.files))


def parts_of(path: str) -> tuple[str, ...]:
    """A path's folders and name, however it is written. Macs store "é" as two characters."""
    parts = printable(unicodedata.normalize("NFC", path)).replace("\\", "/").split("/")
    return tuple(part for part in map(str.strip, parts) if part not in ("", ".", ".."))


def is_picture_name(name: str) -> bool:
    return name.casefold().endswith(TAKEN + NOT_TAKEN)


def without_suffix(name: str) -> str:
    return name.removesuffix(PurePosixPath(name).suffix) if is_picture_name(name) else name


def _below(folder: tuple[str, ...], parts: tuple[str, ...]) -> str:
    return "/".join(parts[len(folder) :] if parts[: len(folder)] == folder else parts)


def _name_in_zip(member: zipfile.ZipInfo) -> str:
    if not member.flag_bits & _NAME_IS_UTF_8:  # which macOS and Linux often leave unsaid
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _unzipped(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with zip_faults(field="pictures"), archive.open(member) as file:
        return file.read(member.file_size + 1)  # whatever a false size hides stays packed


def _refusal(reason: str, code: str) -> Refusal:
    return Refusal(reason, code=code, field="pictures")
