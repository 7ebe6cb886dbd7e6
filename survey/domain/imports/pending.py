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

from survey.models import Researcher, Study
from survey.rules.refusal import Refusal

FOLDER = "pending"
KEPT_FOR = timedelta(days=1)
FORMAT_VERSION = 2
MOST_CHANGES = 20  # that can be taken back


class UploadGone(Refusal):
    def __init__(self) -> None:
        why = "That upload is gone: it was imported, discarded, or left for over a day."
        super().__init__(why, code="upload_gone", field="file")


@dataclass
class Pending:
    user: Researcher
    token: str
    kind: str  # what the files hold: cases, judgments, comparisons, demographics or package
    study: Study | None  # that they go into, unless they make one
    names: list[str]  # the files', as uploaded
    state: dict[str, Any]  # what the uploader has chosen so far
    is_large: bool = False  # too large for a request to read
    review: dict[str, Any] | None = None  # what a worker made of it, under these choices

    def open(self, index: int = 0) -> IO[bytes]:
        return default_storage.open(_path(self.user, self.token, index))

    def content(self, index: int = 0) -> bytes:
        with self.open(index) as file:
            return file.read()

    def choose(self, choices: dict[str, Any]) -> None:
        if choices != self.state["choices"]:
            earlier = [*self.state.get("earlier", []), self.state["choices"]]
            self.state |= {"earlier": earlier[-MOST_CHANGES:], "choices": choices}
        self.save()

    def take_back_choice(self) -> None:
        if earlier := self.state.get("earlier"):
            self.state["choices"] = earlier.pop()
        self.save()

    def save(self, review: dict[str, Any] | None = None) -> None:
        """Store its state, which outdates any earlier review."""
        self.review = review
        record = {name: getattr(self, name) for name in ("names", "state", "is_large", "review")}
        record |= {"format_version": FORMAT_VERSION, "purpose": _purpose(self.kind, self.study)}
        default_storage.delete(path := _path(self.user, self.token, "json"))
        default_storage.save(path, ContentFile(json.dumps(record).encode()))

    def discard(self) -> None:
        for part in ("json", *range(len(self.names))):
            default_storage.delete(_path(self.user, self.token, part))


def hold_upload(
    *,
    user: Researcher,
    kind: str,
    study: Study | None = None,
    files: Sequence[File],
    state: dict[str, Any],
    is_large: bool,
) -> Pending:
    discard_stale_uploads()
    names = [str(file.name) for file in files]
    pending = Pending(user, secrets.token_hex(12), kind, study, names, state, is_large)
    for index, file in enumerate(files):
        default_storage.save(_path(user, pending.token, index), file)
    pending.save()
    return pending


def find_upload(*, user: Researcher, token: str, kind: str, study: Study | None) -> Pending:
    discard_stale_uploads()
    if token.isalnum() and default_storage.exists(_path(user, token, 0)):
        with suppress(FileNotFoundError), default_storage.open(_path(user, token, "json")) as file:
            record = json.load(file)
            if record.pop("purpose") == _purpose(kind, study):
                if record.pop("format_version") == 1:
                    record["state"] = _from_format_1(kind, record["state"])
                    default_storage.delete(_path(user, token, "html"))
                return Pending(user, token, kind, study, **record)
    raise UploadGone


def discard_stale_uploads() -> None:
    # The folder may not exist yet, and another request may be discarding the same files.
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(FOLDER)[1]:
            path = f"{FOLDER}/{name}"
            if default_storage.get_modified_time(path) < timezone.now() - KEPT_FOR:
                default_storage.delete(path)


def _purpose(kind: str, study: Study | None) -> str:
    if kind in ("cases", "package"):
        return kind
    return f"{kind} for {study.pk if study else 'a new study'}"


def _path(user: Researcher, token: str, part: int | str) -> str:
    return f"{FOLDER}/{user.pk}-{token}.{part}"


def _from_format_1(kind: str, state: dict[str, Any]) -> dict[str, Any]:
    """What release 1.1 kept of an upload."""
    if kind == "package":
        return state
    choices, state = state.pop("choices", {}), state | {"template": "", "earlier": []}
    if kind == "cases":
        header = {None: "", True: "yes", False: "no"}[state.get("has_header")]
        choices = {"name": state["name"], "header": header}
    elif kind == "comparisons":
        choices = {"renames": state["renames"]}
    elif choices:
        choices["dates"] = choices.pop("date_order")
        choices["only"] = [f"{name}={value}" for name, value in choices["only"].items()]
        if not choices["questions"]:  # for which a new study got these
            state["template"] = "bail"
    return state | {"choices": choices}
