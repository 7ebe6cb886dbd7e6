"""A snapshot's content, and its file format. No Django."""

import json
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from survey.rules.instrument import Instrument

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Answers:
    """The included participants and their judgments, each sorted by id.

    Attributes
    ----------
    participants
        Indexed by participant: `origin`, `condition`, `seconds`, and `background`, a dict of
        background answers and demographics.
    showings
        A row per judgment, repeats included: `participant`, `case`, `showing`, `position`,
        `seconds`, and a column of option keys for each question.
    """

    instrument: Instrument
    participants: pd.DataFrame
    showings: pd.DataFrame

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        data = json.loads(content)
        return cls(
            instrument=Instrument.parse(data["instrument"]),
            participants=_frame(data["participants"], ["seconds"]).set_index("participant"),
            showings=_frame(data["judgments"], ["seconds", "position"]),
        )

    @property
    def judgments(self) -> pd.DataFrame:
        """First showings, which are what analyses use."""
        return self.showings[self.showings["showing"] == 1]

    def numbers(self, role: str, *, showing: int = 1) -> pd.DataFrame:
        """`participant`, `case` and `value`: the answers to the question with this role, as
        places on its scale. It is empty if no such question was asked or answered."""
        shown = self.showings[self.showings["showing"] == showing]
        question = self.instrument.with_role(role)
        values = shown[question.key].map(question.numbers) if question else float("nan")
        answered = shown[["participant", "case"]].assign(value=values).dropna()
        return answered.astype({"value": int}).reset_index(drop=True)


def to_json(
    instrument: Instrument, participants: dict[str, list[Any]], judgments: dict[str, list[Any]]
) -> bytes:
    """The file's content from tables given column by column. Equal answers give equal bytes."""
    data = {
        "format_version": FORMAT_VERSION,
        # A completion code has no bearing on an analysis, and should not travel with the data.
        "instrument": instrument.changed(codes={}).plain(),
        "participants": participants,
        "judgments": judgments,
    }
    return _dump(data)


def without_pay(content: bytes) -> bytes:
    """The file that the same answers would give in an unpaid study.

    It is ASCII with sorted keys, so the instrument comes first and the rest may be cut short.
    """
    text = content.decode()
    start = text.index('"instrument":') + len('"instrument":')
    stored, end = json.JSONDecoder().raw_decode(text, start)
    return content[:start] + _dump(Instrument.parse(stored).without_pay().plain()) + content[end:]


def _dump(data: dict[str, Any]) -> bytes:
    return json.dumps(data, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()


def _frame(columns: dict[str, list[Any]], floats: list[str]) -> pd.DataFrame:
    return pd.DataFrame(columns).astype(dict.fromkeys(floats, float))
