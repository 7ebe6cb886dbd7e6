"""What the columns of a case set mean."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

from survey.rules.schema import Line, Name, Schema

Value: TypeAlias = str | int | float | None
CaseValues: TypeAlias = Mapping[str, Value]


class Column(Schema):
    """A column. Analyses use a `feature` by default, and a `detail` only when asked."""

    name: Name
    type: Literal["number", "category", "text"]
    role: Literal["feature", "detail", "outcome", "score"] = "feature"
    label: Line = ""
    unit: Line = ""
    protected: bool = False
    # The categories that analyses tell apart, the rest counting as "other". Empty means all.
    levels: tuple[Line, ...] = ()

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def is_hidden(self) -> bool:
        """Whether participants must never see it."""
        return self.role in ("outcome", "score")


def as_text(value: Value) -> str:
    """A value as a person would write it: 3.0 is "3", and a missing value is ""."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)
