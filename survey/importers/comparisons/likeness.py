"""Reading how alike a pair was called: yes or no, or a point of a scale."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from survey.importers.doubts import Doubt, Undecided, Way
from survey.importers.judgments.answers import YES_NO
from survey.importers.judgments.far_values import far_cells, far_doubt
from survey.importers.reader import BadCell, is_missing, is_number, plain, some
from survey.rules.comparisons import ALIKE
from survey.rules.refusal import Refusal

MOST_POINTS = 101


def scale_in(column: str, cells: Iterable[str], settled: Collection[str]) -> tuple[str, ...]:
    """The points of the scale that these answers are on. Yes and no have none."""
    given = Counter(plain(cell) for cell in cells if not is_missing(cell))
    unsettled = {cell: n for cell, n in given.items() if cell not in map(plain, settled)}
    if far := far_cells(unsettled):
        raise Undecided(*(far_doubt(column, ALIKE, cell, unsettled) for cell in far))
    whole = {int(cell): n for cell, n in given.items() if re.fullmatch(r"-?[0-9]{1,9}", cell)}
    points = set(whole)
    if points <= {0, 1} or sum(whole.values()) <= given.total() / 2:
        return ()
    if points <= {1, 2}:
        ways = [
            Way("Alike", "code", [f"{ALIKE}:2=yes", f"{ALIKE}:1=no"]),
            Way("Not alike", "code", [f"{ALIKE}:2=no", f"{ALIKE}:1=yes"]),
        ]
        question = "The pairs’ answer 2 could mean alike, or not alike. Which is it?"
        raise Undecided(Doubt("unknown_value", question, ways))
    low, high = min(1, *points), max(points)
    if high - low >= MOST_POINTS:
        raise Refusal(
            f"The pairs’ answers run from {low} to {high}, and a scale has up to {MOST_POINTS} "
            "points.",
            code="scale_length",
            field="code",
        )
    return tuple(map(str, range(low, high + 1)))


class LikenessReader:
    """Gives a cell's key in `Comparisons.likeness`, or None if it has no answer.

    Exports number a scale's points from 1. In any other file, a scale from 0 has its own numbers.
    """

    def __init__(self, scale: Sequence[str], *, is_export: bool) -> None:
        self._labels = scale or ("yes", "no")
        labels = {plain(label): str(point) for point, label in enumerate(scale, start=1)}
        keys = {key: key for key in labels.values()}
        if not scale:
            self._meanings = YES_NO | {"yes": "yes", "no": "no"}
        elif is_export:
            self._meanings = keys
        else:
            is_renumbered = any(is_number(label) and label != labels[label] for label in labels)
            self._meanings = labels if is_renumbered else labels | keys

    def __call__(self, cell: str) -> str | None:
        if (meaning := self._meanings.get(plain(cell))) or is_missing(cell):
            return meaning
        why = f"is not an answer to a pair. Use one of {some(self._labels, 11)}"
        raise BadCell(why, code="unknown_answer", field="code")
