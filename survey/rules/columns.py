"""What the columns of a case set mean."""

import unicodedata
from collections.abc import Collection, Mapping
from typing import Literal, TypeAlias

from babel.numbers import is_currency

from survey.rules.schema import Line, Name, Schema, added

Value: TypeAlias = str | int | float | None
CaseValues: TypeAlias = Mapping[str, Value]

PLAIN_EVENTS = ("1", "yes", "y", "true", "positive", "high")


class Column(Schema):
    """A column. Analyses use a `feature` by default, and a `detail` only when asked.

    One that is `held_out` gives the outcome away, so it is only stored and exported. The values of
    a `picture` column are the names of the case set's pictures.
    """

    name: Name
    type: Literal["number", "category", "text", "picture"]
    role: Literal["feature", "detail", "outcome", "score", "held_out"] = "feature"
    label: Line = ""
    unit: Line = ""
    protected: bool = False
    # The categories that analyses tell apart, the rest counting as "other". Empty means all.
    levels: tuple[Line, ...] = ()
    # Of an outcome's two values, the event that scores predict.
    positive: Line = added("")

    @property
    def title(self) -> str:
        return self.label or self.name

    def with_unit(self, amount: str) -> str:
        """An amount with its sign of money or of per cent, if the column has one."""
        if is_money(self.unit):
            return f"{self.unit} {amount}" if self.unit.isalpha() else f"{self.unit}{amount}"
        return f"{amount}%" if self.unit == "%" else amount

    @property
    def is_tabular(self) -> bool:
        """Whether its values can be measured or counted as they stand."""
        return self.type in ("number", "category")

    @property
    def is_hidden(self) -> bool:
        """Whether participants must never see it."""
        return self.role in ("outcome", "score", "held_out")


def as_text(value: Value) -> str:
    """A value as a person would write it: 3.0 is "3", and a missing value is ""."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)


def plain_event(values: Collection[str]) -> str:
    """Which of two values is the event, or "" if the values themselves do not say."""
    plain = [value for value in values if value.casefold() in PLAIN_EVENTS]
    # Files that count from 1 code "yes" as 1 about as often as 2.
    is_code = plain == ["1"] and any(
        value.isdigit() and value != "0" for value in {*values} - {"1"}
    )
    return plain[0] if len(plain) == 1 and not is_code else ""


def value_named(name: str, values: Collection[str]) -> str:
    """The value that a researcher typed, in any letter case, or "" if it is none of these."""
    if name in values:
        return name
    return next((value for value in values if value.casefold() == name.casefold()), "")


def is_money(unit: str) -> bool:
    """Such as $, R$ or CHF."""
    return bool(unit) and (unicodedata.category(unit[-1]) == "Sc" or is_currency(unit))
