"""Money is whole minor units (pence, cents) everywhere except where people read or type it."""

from decimal import Decimal
from typing import Annotated, Literal, get_args

from babel.numbers import get_currency_symbol
from pydantic import AfterValidator, Field

from survey.rules.formats import write

Currency = Literal["GBP", "USD", "EUR"]
Amount = Annotated[
    Decimal,
    Field(ge=0, le=10_000, decimal_places=2),
    AfterValidator(lambda amount: amount.quantize(Decimal("0.01"))),
]

SYMBOLS = {code: get_currency_symbol(code, "en") for code in get_args(Currency)}


def to_minor(amount: Decimal) -> int:
    return int(amount * 100)


def to_major(minor: int) -> Decimal:
    """496 becomes Decimal("4.96")."""
    return Decimal(minor).scaleb(-2)


def format_money(minor: int, currency: str, language: str = "en") -> str:
    """As a language writes it."""
    return write(to_major(minor), "money", 2, currency, language)
