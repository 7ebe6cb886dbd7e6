"""Keeping a spreadsheet from running text in a CSV file, in a way that can be undone."""

import re

# Apostrophes are looked past, so that text which starts with one of its own comes back intact.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[-=+@＝＋－＠])")
_NUMBER = re.compile(r"'*[-+]?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")


def guard_formula(text: str) -> str:
    """`=1+1` becomes `'=1+1`. Other text is unchanged, and so is a number such as `-0.10`."""
    return f"'{text}" if _needs_guard(text) else text


def unguard_formula(text: str) -> str:
    """Undo `guard_formula`."""
    return text[1:] if text.startswith("'") and _needs_guard(text) else text


def _needs_guard(text: str) -> bool:
    return _FORMULA.match(text) is not None and _NUMBER.fullmatch(text) is None
