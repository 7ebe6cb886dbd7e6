"""What a file leaves open, where the answer would change the data. Only a researcher settles it."""

from collections.abc import Mapping, Sequence
from shlex import quote
from typing import Any, NamedTuple

from survey.rules.refusal import Refusal


class Way(NamedTuple):
    """One answer: in words, as a command's option, and as a change to the import's choices."""

    words: str
    option: str
    change: Mapping[str, Any] = {}  # none, if it takes more than a click


class Doubt(NamedTuple):
    question: str
    ways: Sequence[Way]

    def __str__(self) -> str:
        return " ".join([self.question, *(f"{way.words}: add {way.option}." for way in self.ways)])


class Undecided(Refusal):
    """A command prints the options that settle it, and the admin asks."""

    def __init__(self, *doubts: Doubt) -> None:
        super().__init__(*map(str, doubts))
        self.doubts = doubts


def option(flag: str, argument: str) -> str:
    """As it can be pasted into a shell."""
    return f"{flag} {quote(''.join(filter(str.isprintable, argument)))}"
