"""A case set's pictures in a package. It always lists them, and holds their files if asked."""

from collections.abc import Iterable
from functools import partial

from analysis.sharing.archives import ArchiveReader, ArchiveWriter
from analysis.sharing.package.layout import PACKAGE, PackedCases, PackedPicture
from survey.domain.design.pictures import pictures_of, read_picture
from survey.importers.pictures.encoding import NewPicture, stored_size
from survey.models import CaseSet


def listed_pictures(case_set: CaseSet) -> list[dict[str, object]]:
    return list(case_set.pictures.order_by("pk").values(*PackedPicture.model_fields))


def add_pictures(archive: ArchiveWriter, case_sets: Iterable[CaseSet]) -> None:
    """Those that an earlier package left out stay out."""
    for case_set in case_sets:
        for picture in pictures_of(case_set).values():
            if picture.file and (name := _file_of(picture.digest)) not in archive.hashes:
                archive.add(name, read_picture(picture))


def packed_pictures(archive: ArchiveReader, cases: PackedCases) -> list[NewPicture]:
    """They are checked and not encoded again, since vectors are known by their digests."""
    pictures = []
    for one in cases.pictures:
        size, read = (one.width, one.height), None
        if (name := _file_of(one.digest)) in archive.hashes:
            read = partial(archive.read, name)
            if archive.hashes[name] != one.digest or stored_size(read()) != size:
                raise PACKAGE.damaged(f"{name} is not the picture “{one.name}”")
        pictures.append(NewPicture(one.name, one.digest, *size, read))
    return pictures


def _file_of(digest: str) -> str:
    return f"pictures/{digest}.jpg"
