"""Storing a case set's pictures, reading them back, and putting them on a page."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache, lru_cache
from html import escape
from typing import NamedTuple

from django.core.files.storage import default_storage
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from survey.importers.pictures.encoding import NewPicture, shrunk
from survey.models import CaseSet, Picture
from survey.rules.pictures import replace_pictures
from survey.rules.refusal import Refusal
from work.files import dropping_unkept, keep, new_place, write_file

FOLDER = "pictures"

_MEMBERS_ADDRESS = re.compile(r'(?<=<img class="picture" src=")[^"]*/(\w+)/(?=")')


class Listed(NamedTuple):
    public_id: str
    width: int
    height: int


def pictures_of(case_set: CaseSet) -> dict[str, Picture]:
    return {picture.name: picture for picture in case_set.pictures.order_by("pk")}


def read_picture(picture: Picture, side: int | None = None) -> bytes:
    """As JPEG, and no larger than `side` either way."""
    if picture.file:
        with suppress(FileNotFoundError), default_storage.open(picture.file) as file:
            return shrunk(file.read(), side) if side else file.read()
    why = "is missing from storage" if picture.file else "was left out of its package"
    raise Refusal(f"The picture “{picture}” {why}.", code="no_picture")


def picture_index(case_set: CaseSet) -> Mapping[str, Listed]:
    """What a page needs of each, by name. It is shared between requests."""
    return _index(case_set.pk, case_set.created_at) if case_set.has_pictures else {}


# These never change. The set's time is part of the key in case a row's number is used again.
@lru_cache(maxsize=16)
def _index(case_set: int, made: datetime) -> dict[str, Listed]:
    rows = Picture.objects.filter(case_set=case_set).values_list("name", *Listed._fields)
    return {name: Listed(*others) for name, *others in rows}


def members_address(public_id: str) -> str:
    return reverse("admin:case-set-picture", args=[public_id])


def with_pictures(
    html: str, case_set: CaseSet, address: Callable[[str], str] = members_address
) -> SafeString:
    """Safe HTML, with each picture at the `address` of its public id. Its size keeps its place."""
    index = picture_index(case_set)

    def tag(name: str, alt: str) -> str:
        if (one := index.get(name)) is None:
            return escape(f"[{alt or '…'}]")
        size = f'width="{one.width}" height="{one.height}"'
        source = escape(address(one.public_id))
        return f'<img class="picture" src="{source}" alt="{escape(alt)}" {size}>'

    return mark_safe(replace_pictures(html, tag))


def with_pictures_inside(html: str, side: int) -> str:
    """A page for members, with its pictures shrunk and written into it."""

    @cache
    def inside(public_id: str) -> str:
        with suppress(Refusal):
            content = read_picture(Picture.objects.get(public_id=public_id), side)
            return f"data:image/jpeg;base64,{b64encode(content).decode()}"
        return "data:,"

    return _MEMBERS_ADDRESS.sub(lambda found: inside(found[1]), html)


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


def add_pictures(case_set: CaseSet, written: Sequence[Picture]) -> None:
    """In the transaction that makes the case set."""
    for picture in written:
        picture.case_set = case_set
    Picture.objects.bulk_create(written)
    keep(picture.file for picture in written)


def mend_pictures(case_set: CaseSet, written: Sequence[Picture]) -> None:
    """In a transaction, give a case set those files of its own pictures that it lacks."""
    files = {(one.name, one.digest): one.file for one in written if one.file}
    lacking = [
        picture
        for picture in (case_set.pictures.all() if files else ())
        if (picture.name, picture.digest) in files
        and not (picture.file and default_storage.exists(picture.file))
    ]
    for picture in lacking:
        picture.file = files[picture.name, picture.digest]
    Picture.objects.bulk_update(lacking, ["file"], batch_size=200)
    keep(picture.file for picture in lacking)
