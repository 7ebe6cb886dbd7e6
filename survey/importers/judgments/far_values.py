"""Finding the values that lie far outside a question's others, as codes for “no answer” do."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import product

from survey.importers.doubts import Doubt, Way
from survey.importers.reader import InputTable, Problems, is_missing, quoted
from survey.rules.columns import as_text
from survey.rules.prose import counted

MOST_AT_AN_END = 3  # as in 97, 98 and 99
FEWEST_OTHERS = 10  # answers, to show where the usual ones end
SHORT_SCALE = 10  # steps
USUAL_TOP = 7  # of a scale, which a few may use where most stay low
_CODE = re.compile(r"-?(9{2,}|9+[78]|7{2,}|8{2,}|6{2,})|-9")


def far_cells(cells: Mapping[str, int]) -> list[str]:
    """`cells` gives how often each answer occurs."""
    given = {cell: count for cell, count in cells.items() if not is_missing(cell)}
    table = InputTable({"answer": list(given)}, list(range(len(given))))
    numbers = dict(zip(given, table.numbers("answer", Problems()), strict=True))
    counts: Counter[float] = Counter()
    for cell, number in numbers.items():
        if number is not None:
            counts[number] += given[cell]
    if all(map(_is_code, counts)):  # among labels, if among anything
        far = [number for number in counts if number < 0 and None in numbers.values()]
    else:
        far = _far(counts)
    return sorted(cell for cell, number in numbers.items() if number in far)


def far_doubt(name: str, key: str, cell: str, cells: Mapping[str, int]) -> Doubt:
    where = f"{counted(cells[cell], 'cell')} of {quoted(name)}"
    return Doubt(
        "far_value",
        f"{quoted(cell)}, in {where}, is far outside its other values. What is it?",
        [
            Way(f"{cell} means no answer", "code", [f"{key}:{cell}="]),
            Way(f"{cell} is an answer", "code", [f"{key}:{cell}={cell}"]),
        ],
    )


def _far(counts: Counter[float]) -> list[float]:
    """The most values that can be cut from the two ends, with a wide gap at each cut."""
    values, total = sorted(counts), counts.total()
    are_whole = all(value.is_integer() for value in values)
    cuts = product(range(MOST_AT_AN_END + 1), repeat=2)
    for below, above in sorted(cuts, key=sum, reverse=True):
        if len(values) - below - above < 1:
            continue
        low, high = values[below], values[-1 - above]
        far = [*values[:below], *values[len(values) - above :]]
        others = total - sum(counts[value] for value in far)
        is_few = others >= max(FEWEST_OTHERS, 0.75 * total) and high > low
        if all(_is_far(value, low, high, is_few, are_whole) for value in far):
            return far
    return []


def _is_far(value: float, low: float, high: float, is_few: bool, are_whole: bool) -> bool:
    gap, span = max(low - value, value - high), high - low
    if _is_code(value) and (value < 0 <= low or gap > max(span, SHORT_SCALE)):
        return True
    if are_whole and span <= SHORT_SCALE:
        return is_few and (value < 0 < low or (gap >= max(span, 3) and abs(value) > USUAL_TOP))
    return is_few and (value == -1 < 0 <= low or gap > 3 * span)


def _is_code(number: float) -> bool:
    return bool(_CODE.fullmatch(as_text(number)))
