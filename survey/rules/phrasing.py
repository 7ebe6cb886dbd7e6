"""How a column's values read: reworded, or as numbers in a format."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Self

from babel.numbers import is_currency
from pydantic import Field, StringConstraints, field_validator, model_validator

from survey.rules import formats
from survey.rules.columns import Column, Value, as_text, is_money
from survey.rules.formats import MAX_DECIMALS, PERCENTAGES, Format
from survey.rules.schema import Line, Name, Schema, added

MAX_CURRENCY_LENGTH = 10
_NUMERAL = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")


class Phrasing(Schema):
    """How one column's values read in a vignette or a table."""

    heading: Line = added("")  # of its row in a table, in place of the column's label
    alt: Line = added("")  # a picture's alternative text, which may have placeholders
    blank: Line = ""
    values: dict[Name, Line] = {}
    # Abbreviations and their expansions. Where any are given, the rest is put in lower case.
    words: dict[Name, Line] = {}
    format: Format = added("auto")
    decimals: Annotated[int, Field(ge=0, le=MAX_DECIMALS)] | None = added(None)
    currency: Annotated[Line, StringConstraints(max_length=MAX_CURRENCY_LENGTH)] = added("")

    @field_validator("currency")
    @classmethod
    def _is_a_sign_or_code(cls, currency: str) -> str:
        if re.search(r"[\d\s]", currency):
            raise ValueError("a currency is a sign such as £, or a code such as GBP")
        return currency.upper() if is_currency(currency.upper()) else currency

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.format == "money" and not self.currency:
            raise ValueError("money needs a currency, such as £ or GBP")
        if self.currency and self.format != "money":
            raise ValueError("a currency needs the format “money”")
        if self.format == "plain" and self.decimals is not None:
            raise ValueError("a number that is shown exactly as stored cannot be given decimals")
        return self

    @property
    def has_format(self) -> bool:
        return self.format != "auto" or self.decimals is not None

    @property
    def has_sign(self) -> bool:
        """Whether it writes a sign of money or of per cent."""
        return self.format == "money" or self.format in PERCENTAGES

    def phrase(self, value: Value, language: str = "en") -> str:
        text = as_text(value)
        if not text:
            return self.blank
        if text in self.values:
            return self.values[text]
        if (number := self._number(value)) is not None:
            return formats.write(number, self.format, self.decimals, self.currency, language)
        if not self.words:
            return text
        lowered = "\n".join(" ".join(line.split()) for line in text.lower().splitlines())
        return self._abbreviation.sub(lambda found: self._expansions[found[0]], lowered)

    def is_one(self, value: Value) -> bool:
        """Whether a value reads as 1, as 1.04 does with no decimals, and 1.0 does not."""
        if (number := self._number(value)) is None:
            return as_text(value) == "1"
        return str(formats.rounded(number, self.format, self.decimals)) == "1"

    def _number(self, value: Value) -> Decimal | None:
        """The value as a number to format, unless it reads as it stands."""
        if value is None or self.format == "plain":
            return None
        if isinstance(value, str):
            return Decimal(value) if self.has_format and _NUMERAL.fullmatch(value) else None
        if isinstance(value, float) and not math.isfinite(value):
            return None
        is_bare = not self.has_format and value >= 0 and value == int(value)
        return None if is_bare else formats.exact(value)

    @cached_property
    def _expansions(self) -> dict[str, str]:
        return {short.lower(): full for short, full in self.words.items()}

    @cached_property
    def _abbreviation(self) -> re.Pattern[str]:
        longest_first = sorted(self._expansions, key=len, reverse=True)
        # Whole words only, though one that ends in punctuation, like "w/", may run into the next.
        return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!(?<=\w)\w)")


UNPHRASED = Phrasing()


def first_formats(columns: Iterable[Column]) -> dict[str, Phrasing]:
    """A format for each column whose numbers came with a sign of money or of per cent."""
    return {
        column.name: Phrasing(format="out_of_100")
        if column.unit == "%"
        else Phrasing(format="money", currency=column.unit)
        for column in columns
        if column.unit == "%" or is_money(column.unit)
    }
