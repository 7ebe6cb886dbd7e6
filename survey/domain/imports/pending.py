"""Uploads that await confirmation. Each is private to its uploader, and kept for a day at most."""

import json
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import IO, Any

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone
from django.utils.safestring import mark_safe

from survey.models import Researcher

FOLDER = "pending"
KEPT_FOR = timedelta(days=1)
FORMAT_VERSION = 2


@dataclass
class Pending:
    user: Researcher
    token: str
    purpose: str
    names: list[str]  # the files', as uploaded
    state: dict[str, Any]  # what the uploader has chosen so far
    is_large: bool = False  # too large for a request to read

    def open(self, part: int | str = 0) -> IO[bytes]:
        return default_storage.open(_path(self.user, self.token, part))

    def content(self, index: int = 0) -> bytes:
        with self.open(index) as file:
            return file.read()

    def form(self) -> str | None:
        """The HTML that a worker last rendered for it."""
        with suppress(FileNotFoundError), self.open("html") as file:
            return mark_safe(file.read().decode())
        return None

    def keep_form(self, html: str | None) -> None:
        default_storage.delete(path := _path(self.user, self.token, "html"))
        if html:
            default_storage.save(path, ContentFile(html.encode()))

    def save(self) -> None:
        record: dict[str, Any] = {"purpose": self.purpose, "names": self.names, "state": self.state}
        record |= {"is_large": self.is_large}
        path = _path(self.user, self.token, "json")
        default_storage.delete(path)
        content = json.dumps({"format_version": FORMAT_VERSION, **record})
        default_storage.save(path, ContentFile(content.encode()))

    def discard(self) -> None:
        for part in ("json", "html", *range(len(self.names))):
            default_storage.delete(_path(self.user, self.token, part))


def hold_upload(
    *, user: Researcher, purpose: str, files: Sequence[File], state: dict[str, Any], large: bool
) -> Pending:
    discard_stale_uploads()
    names = [str(file.name) for file in files]
    pending = Pending(user, secrets.token_hex(12), purpose, names, state, large)
    for index, file in enumerate(files):
        default_storage.save(_path(user, pending.token, index), file)
    pending.save()
    return pending


def find_upload(*, user: Researcher, token: str, purpose: str) -> Pending | None:
    discard_stale_uploads()
    if not (token.isalnum() and default_storage.exists(_path(user, token, 0))):
        return None
    with suppress(FileNotFoundError), default_storage.open(_path(user, token, "json")) as file:
        record = json.load(file)
        if (record.pop("format_version"), record["purpose"]) == (FORMAT_VERSION, purpose):
            return Pending(user, token, **record)
    return None


def discard_stale_uploads() -> None:
    # The folder may not exist yet, and another request may be discarding the same files.
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(FOLDER)[1]:
            path = f"{FOLDER}/{name}"
            if default_storage.get_modified_time(path) < timezone.now() - KEPT_FOR:
                default_storage.delete(path)


def _path(user: Researcher, token: str, part: int | str) -> str:
    return f"{FOLDER}/{user.pk}-{token}.{part}"
