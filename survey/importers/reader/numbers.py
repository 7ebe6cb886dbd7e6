"""Numbers as people write them, with a point or a comma as the decimal mark."""

import math
import re
from collections.abc import Iterable

_MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "none", ".", "-", "–", "—"})


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+"
    digits = rf"(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[-+−]?(?:{digits})(?:[eE][-+]?\d+)?", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PYTHON = {
    ".": str.maketrans("−", "-", ", '’"),
    ",": str.maketrans("−,", "-.", ". '’"),
}


def is_missing(cell: str) -> bool:
    """Whether a cell, where a number or an answer belongs, says that there is none."""
    return cell.lower() in _MISSING


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _PATTERNS.values())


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
            fitting = [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(cell)]
            if len(fitting) == 1:
                proven.update(fitting)
    return proven
