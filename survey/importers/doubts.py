"""What a file leaves open, where the answer would change the data. Only a researcher settles it.

A field is one of an import's options, as a command names it: `loop_map` for `--loop-map`. The
words name none, so that they suit the command, the admin and the API alike.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from survey.rules.refusal import Refusal


class Way(NamedTuple):
    """One answer: in words, and as the values to give a field."""

    words: str
    field: str
    values: Sequence[str]
    is_example: bool = False  # the researcher must supply the real values


class Doubt(NamedTuple):
    code: str
    question: str
    ways: Sequence[Way]

    def plain(self) -> dict[str, Any]:
        ways = [way._asdict() for way in self.ways]
        return self._asdict() | {"field": self.ways[0].field, "ways": ways}


class Undecided(Refusal):
    """A command prints the options that settle it, and the admin asks.

    It may come with `faults`, which an answer could remove.
    """

    def __init__(self, *doubts: Doubt, faults: Refusal | None = None) -> None:
        reasons = [*(faults.reasons if faults else ()), *(doubt.question for doubt in doubts)]
        super().__init__(*reasons, code=doubts[0].code, field=doubts[0].ways[0].field)
        self.doubts, self.faults = doubts, faults

    def plain(self) -> dict[str, Any]:
        return super().plain() | {"doubts": [doubt.plain() for doubt in self.doubts]}


def together(refusals: Sequence[Refusal]) -> Refusal:
    """One refusal with the reasons of all, and the code and field of the first."""
    reasons = (reason for refusal in refusals for reason in refusal.reasons)
    return Refusal(*reasons, code=refusals[0].code, field=refusals[0].field)
