"""Numbers, percentages and money as a language writes them."""

import re
from copy import copy
from decimal import ROUND_HALF_UP, Context, Decimal, localcontext
from functools import lru_cache
from typing import Literal

from babel import Locale, UnknownLocaleError
from babel.numbers import get_currency_symbol, get_decimal_symbol, get_group_symbol

# 0.24 is 24% as a `percent`, and 24 is 24% `out_of_100`.
Format = Literal["auto", "plain", "number", "percent", "out_of_100", "money"]
PERCENTAGES = ("percent", "out_of_100")

MAX_DECIMALS = 10
# More decimals than these come of a division, and are rounded unless a number of them is set.
KEPT_DECIMALS, _KEPT_WITHOUT_A_FORMAT = 3, 6
_ARITHMETIC = Context(prec=400, rounding=ROUND_HALF_UP)  # room for the largest float
_TYPED = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)")
# "1,500" and "1.500" mean 1500 in some languages and 1.5 in others.
_MAY_BE_THOUSANDS = re.compile(r"[-+]?(?!0)\d{1,3}([.,])\d{3}")
_OTHER_KEYBOARDS = str.maketrans("−－＋．٫，", "--+..,")
_LETTER_BESIDE_DIGIT = re.compile(r"(?<=[^\W\d])(?=\d)|(?<=\d)(?=[^\W\d])")


@lru_cache(maxsize=256)
def _locale_of(language: str) -> Locale:
    """A language that Babel does not know gets the English forms."""
    try:
        return Locale.parse(language, sep="-")
    except (UnknownLocaleError, ValueError):
        return Locale("en")


def decimal_sign(language: str) -> str:
    return get_decimal_symbol(_locale_of(language))


def read(typed: str, language: str) -> float | None:
    """A typed number, with a point or a comma for decimals unless that may part its thousands."""
    typed = typed.translate(_OTHER_KEYBOARDS)
    doubt = _MAY_BE_THOUSANDS.fullmatch(typed)
    if not _TYPED.fullmatch(typed) or (doubt and doubt[1] != decimal_sign(language)):
        return None
    return float(typed.replace(",", "."))


def exact(number: float) -> Decimal:
    """A number without the noise in a float's last digits: 0.1 + 0.2 is 0.3."""
    return Decimal(str(int(number)) if number == int(number) else f"{number:.15g}")


def decimals_of(number: Decimal) -> int:
    return max(0, -int(number.normalize(_ARITHMETIC).as_tuple().exponent))


def rounded(number: Decimal, format: Format, decimals: int | None) -> Decimal:
    """The digits that are shown, with any zeros at their end."""
    with localcontext(_ARITHMETIC):
        if format == "percent":
            number *= 100
        if decimals is None:
            kept = _KEPT_WITHOUT_A_FORMAT if format == "auto" else KEPT_DECIMALS
            if decimals_of(number) > kept:
                two_digits = 1 - number.adjusted()
                least = 0 if format in PERCENTAGES else 2
                number = number.quantize(Decimal(1).scaleb(-max(two_digits, least)))
            decimals = decimals_of(number)
            if format == "money" and decimals == 1:
                decimals = 2
        return number.quantize(Decimal(1).scaleb(-decimals)) + 0  # adding 0 unsigns a zero


@lru_cache(maxsize=10_000)
def write(
    number: Decimal, format: Format, decimals: int | None, currency: str, language: str
) -> str:
    """Thousands are separated only in a format, since a bare number may be a year or an id."""
    locale, number = _locale_of(language), rounded(number, format, decimals)
    if format == "money":
        pattern = copy(locale.currency_formats["standard"])
    else:
        patterns = locale.percent_formats if format in PERCENTAGES else locale.decimal_formats
        pattern = copy(patterns[None])
    places = -int(number.as_tuple().exponent)
    pattern.frac_prec, pattern.scale = (places, places), 0
    # Babel drops the apostrophes of 5'200'000 as quotation marks, so the signs go in afterwards.
    with localcontext(_ARITHMETIC):
        text = pattern.apply(number, "en", group_separator=format != "auto")
    signs = {
        ",": get_group_symbol(locale),
        ".": get_decimal_symbol(locale),
        "-": "-" if format == "auto" else "−",
        "¤": get_currency_symbol(currency, locale),
    }
    # Its patterns have no space for a currency in letters, as in CHF 500.
    return _LETTER_BESIDE_DIGIT.sub("\N{NO-BREAK SPACE}", text.translate(str.maketrans(signs)))
