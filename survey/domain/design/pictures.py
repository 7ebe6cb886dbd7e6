"""Storing a case set's pictures, and reading them back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from django.core.files.storage import default_storage

from survey.importers.pictures.encoding import NewPicture, shrunk
from survey.models import CaseSet, Picture
from survey.rules.refusal import Refusal
from work.files import dropping_unkept, keep, new_place, write_file

FOLDER = "pictures"


def pictures_of(case_set: CaseSet) -> dict[str, Picture]:
    return {picture.name: picture for picture in case_set.pictures.order_by("pk")}


def read_picture(picture: Picture, side: int | None = None) -> bytes:
    """As JPEG, and no larger than `side` either way."""
    if picture.file:
        with suppress(FileNotFoundError), default_storage.open(picture.file) as file:
            return shrunk(file.read(), side) if side else file.read()
    why = "is missing from storage" if picture.file else "was left out of its package"
    raise Refusal(f"The picture “{picture}” {why}.", code="no_picture")


@contextmanager
def writing_pictures(pictures: Sequence[NewPicture]) -> Iterator[list[Picture]]:
    """Write their files, and yield unsaved rows. Files that the block does not keep, go."""
    with dropping_unkept() as places:
        rows = []
        for name, digest, width, height, read in pictures:
            rows.append(row := Picture(name=name, digest=digest, width=width, height=height))
            if read:
                row.file = write_file(new_place(FOLDER, f"{digest[:16]}.jpg"), read())
                places.append(row.file)
        yield rows


def keep_pictures(case_set: CaseSet, written: Sequence[Picture]) -> None:
    """In the transaction that stores the case set. One that stood gains only the files it lacks."""
    stored = pictures_of(case_set) if written else {}
    new, mended = [], []
    for picture in written:
        if (own := stored.get(picture.name)) is None:
            picture.case_set = case_set
            new.append(picture)
        elif picture.file and not (own.file and default_storage.exists(own.file)):
            own.file = picture.file
            mended.append(own)
    Picture.objects.bulk_create(new)
    Picture.objects.bulk_update(mended, ["file"])
    keep(picture.file for picture in new + mended)
