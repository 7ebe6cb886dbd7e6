"""Money is whole minor units (pence, cents) everywhere except where people read or type it."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

Currency = Literal["GBP", "USD", "EUR"]
Amount = Annotated[
    Decimal,
    Field(ge=0, le=10_000, decimal_places=2),
    AfterValidator(lambda amount: amount.quantize(Decimal("0.01"))),
]

SYMBOLS = {"GBP": "£", "USD": "$", "EUR": "€"}


def to_minor(amount: Decimal) -> int:
    return int(amount * 100)


def to_major(minor: int) -> Decimal:
    """496 becomes Decimal("4.96")."""
    return Decimal(minor).scaleb(-2)


def format_money(minor: int, currency: str) -> str:
    return f"{'−' if minor < 0 else ''}{SYMBOLS[currency]}{to_major(abs(minor)):,}"
