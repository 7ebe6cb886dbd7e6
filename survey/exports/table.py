"""A table on its way out: described columns, and rows that are read once. No Django."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Literal, TypeAlias

Cell: TypeAlias = str | int | float | Decimal | bool | datetime | None
Rows: TypeAlias = Iterable[Sequence[Cell]]


@dataclass(frozen=True)
class Field:
    """A column. Its type has the name that Frictionless table schemas give it."""

    name: str
    type: Literal["string", "integer", "number", "boolean", "datetime"]
    description: str
    options: Mapping[str, str] = field(default_factory=dict)  # value to label


@dataclass(frozen=True)
class ExportTable:
    fields: Sequence[Field]
    rows: Rows
    size: int

    @property
    def columns(self) -> list[str]:
        """The fields' names. Researchers choose some, so a repeat is numbered: `age`, `age_2`."""
        taken = {field.name for field in self.fields}
        names: dict[str, None] = {}
        for field_ in self.fields:
            name, number = field_.name, 1
            while name in names or (number > 1 and name in taken):
                number += 1
                name = f"{field_.name}_{number}"
            names[name] = None
        return list(names)


def time_text(time: datetime) -> str:
    """ISO 8601 with its offset, at one length, since pandas infers a format from the first row."""
    return time.isoformat(timespec="microseconds")
