"""Numbers as people write them, with a point or a comma as the decimal mark, and a unit."""

import math
import re
from collections.abc import Iterable

from survey.rules.columns import is_money

_MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "none", ".", "-", "–", "—"})


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+"
    digits = rf"(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[-+−]?(?:{digits})(?:[eE][-+]?\d+)?", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_UNIT = r"([^\d\s.,+−-]{0,4})"
_WITH_UNIT = re.compile(rf"([-+−]?){_UNIT} ?([-−]?[\d.,](?:[\d.,'’ ]{{0,30}}\d)?) ?{_UNIT}")
_TO_PYTHON = {
    ".": str.maketrans("−", "-", ", '’"),
    ",": str.maketrans("−,", "-.", ". '’"),
}


def is_missing(cell: str) -> bool:
    """Whether a cell, where a number or an answer belongs, says that there is none."""
    return cell.lower() in _MISSING


def split_unit(cell: str) -> tuple[str, str]:
    """A cell without its sign of money or of per cent, and that sign."""
    is_bare = cell[:1].isdigit() and cell[-1:].isdigit()
    if not is_bare and (parts := _WITH_UNIT.fullmatch(cell)):
        sign, before, amount, after = parts.groups()
        unit = before or after
        if not (before and after) and (unit == "%" or is_money(unit)):
            return sign + amount, unit
    return cell, ""


def is_number(cell: str) -> bool:
    amount, _ = split_unit(cell)
    return any(pattern.fullmatch(amount) for pattern in _PATTERNS.values())


def read_number(cell: str, mark: str) -> float | None:
    if not _PATTERNS[mark].fullmatch(cell):
        return None
    number = float(cell.translate(_TO_PYTHON[mark]))
    return number if math.isfinite(number) else None


def proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks shown by cells that have only one reading: "1,5" but not "1,500"."""
    proven = set()
    for cell in cells:
        if "," in cell or "." in cell:
            amount, _ = split_unit(cell)
            fitting = [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(amount)]
            if len(fitting) == 1:
                proven.update(fitting)
    return proven
