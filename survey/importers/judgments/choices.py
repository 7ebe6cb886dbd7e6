"""What a researcher decides about an import. Anything left empty is worked out from the file."""

from functools import cached_property
from typing import Literal
from zoneinfo import available_timezones

from pydantic import field_validator

from survey.importers.reader import fold
from survey.rules.schema import Line, Schema


class Choices(Schema):
    layout: Line = ""
    pattern: Line = ""
    # A column, a pattern's question or a one-question file, to what it holds. "" leaves it out.
    renames: dict[Line, Line] = {}
    # For each question, a cell to the option that it stands for. "" means no answer.
    codes: dict[Line, dict[Line, Line]] = {}
    time_zone: Line = ""
    date_order: Literal["", "dmy", "mdy"] = ""

    @field_validator("time_zone")
    @classmethod
    def _zone_exists(cls, name: str) -> str:
        if name and name not in available_timezones():
            raise ValueError(f"“{name}” is not a time zone. Use a name such as Europe/London")
        return name

    def renamed(self, name: str) -> str | None:
        return self._folded_renames.get(fold(name))

    @cached_property
    def _folded_renames(self) -> dict[str, str]:
        return {fold(old): new for old, new in self.renames.items()}
