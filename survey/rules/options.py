"""An option, described once: a command makes an argument of it, and the API a field."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Option:
    """
    Attributes
    ----------
    name
        The API's field. A command writes `loop_map` as `--loop-map`.
    takes
        What a value looks like, such as `COLUMN=TYPE`.
    kind
        A file's value is a path from a command, and an open Django `File` from the API.
    repeats
        Whether it may be given several times. Its value is then a list.
    is_required
        A command takes such a one by its place, without a flag.
    by_place
        The same, for a last one that may be left out.
    """

    name: str
    help: str
    takes: str | None = None
    kind: Literal["text", "switch", "file"] = "text"
    choices: Collection[str] | None = None
    repeats: bool = False
    is_required: bool = False
    by_place: bool = False

    @property
    def default(self) -> object:
        return [] if self.repeats else {"text": "", "switch": False, "file": None}[self.kind]
