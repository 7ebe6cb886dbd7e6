"""What a researcher decides about an import. Anything left empty is worked out from the file."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import field_validator

from survey.importers.reader import fold
from survey.rules.questions import QuestionType
from survey.rules.schema import Line, Schema


class NewQuestion(Schema):
    type: QuestionType
    ends: tuple[int, int] | None = None  # of a scale, where the answers may not reach them


class Choices(Schema):
    layout: Line = ""
    pattern: Line = ""
    # A column, a pattern's question or a one-question file, to what it holds. "" leaves it out.
    renames: dict[Line, Line] = {}
    # For each question, a cell to the option that it stands for. "" means no answer.
    codes: dict[Line, dict[Line, Line]] = {}
    time_zone: Line = ""
    date_order: Literal["", "dmy", "mdy"] = ""
    # Whether ids such as ANNA and anna, or 7 and 7.0, are one participant's.
    similar_ids: Literal["", "same", "different"] = ""
    missing: tuple[Line, ...] = ()  # in answers and in the cases' columns
    only: dict[Line, Line] = {}  # what a row must hold in these columns to be read
    # By the name of what answers each. With none, a new study gets the bail questions.
    questions: dict[Line, NewQuestion] = {}
    # The columns that describe the cases, each with any corrections to what is suggested.
    case_columns: dict[Line, dict[Line, Line]] = {}
    positive: Line = ""  # which of their outcome's two values is the event

    @field_validator("time_zone")
    @classmethod
    def _zone_exists(cls, name: str) -> str:
        if name and name not in available_timezones():
            raise ValueError(f"“{name}” is not a time zone. Use a name such as Europe/London")
        return name

    def merged(self, change: Mapping[str, Any]) -> Self:
        """With a change, whose tables add to those here."""
        now = self.plain()
        return self.parse(
            now | {n: now[n] | new if isinstance(new, dict) else new for n, new in change.items()}
        )

    def renamed(self, name: str) -> str | None:
        return self._folded_renames.get(fold(name))

    @cached_property
    def _folded_renames(self) -> dict[str, str]:
        return {fold(old): new for old, new in self.renames.items()}
