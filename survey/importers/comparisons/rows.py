"""Turning a file's rows into comparisons."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any, NamedTuple

from survey.importers.comparisons.columns import DETAILS, VOTES, WINNER, columns_of
from survey.importers.comparisons.likeness import LikenessReader
from survey.importers.judgments.cells import Cells
from survey.importers.judgments.sheet import Arrangement
from survey.importers.reader import BadCell, fold, is_missing
from survey.importers.reader.limits import check_shape
from survey.rules.comparisons import ALIKE, CHOSEN, ODD, PLACES, SIDES, Compared

UNNUMBERED = 0  # the showing of a comparison whose row states none
# What a cell may say in place of a case's id, and the answer that this is.
_SIDES = {"left": "left", "right": "right", "first": "left", "second": "right"}
_PLACES = {place: place for place in PLACES} | {
    "left": "first",
    "middle": "second",
    "right": "third",
}


class Row(NamedTuple):
    place: int  # in the table
    column: str  # of its answer
    given: Compared


class Rows:
    """Each comparison in a file. A faulty row is left out, and listed among the cells' problems."""

    def __init__(self, cells: Cells, found: Arrangement, likeness: LikenessReader) -> None:
        self._cells, self._likeness = cells, likeness
        self._columns = columns_of(found)

    def __iter__(self) -> Iterator[Row]:
        if VOTES[0] not in self._columns:
            return self._answers()
        return self._votes()

    def _votes(self) -> Iterator[Row]:
        columns = [self._columns[name] for name in VOTES]
        counts = [self._cells.field("votes", column) for column in columns]
        check_shape(rows=sum(count or 0 for own in counts for count in own))
        for place, anchor, left, right in self._questions():
            if anchor is None:
                self._cells.fault(place, self._columns["anchor"], "names no case")
                continue
            for side, column, own in zip(SIDES, columns, counts, strict=True):
                vote = Compared(anchor, left, right, side, showing=UNNUMBERED)
                yield from repeat(Row(place, column, vote), own[place] or 0)

    def _answers(self) -> Iterator[Row]:
        cells, columns, blank = self._cells, self._columns, [None] * len(self._cells.table)
        chosen, odd = (
            cells.table.column(columns[n]) if n in columns else blank for n in (CHOSEN, ODD)
        )
        alike: Any = blank
        if ALIKE in columns:
            alike = cells.table.read(columns[ALIKE], self._likeness, cells.problems)
        selections, showings, *others = (
            cells.field("repeat" if name == "showing" else name, columns[name])
            if name in columns
            else blank
            for name in DETAILS
        )
        for place, anchor, left, right in self._questions():
            choice, outsider, answer = chosen[place] or "", odd[place] or "", alike[place]
            question = ALIKE if anchor is None else CHOSEN if is_missing(outsider) else ODD
            if question != CHOSEN and not is_missing(choice):
                lacks = "has no anchor" if anchor is None else "has an odd one out too"
                cells.fault(place, columns[CHOSEN], f"answers a triplet, but the row {lacks}")
            elif anchor and answer:
                cells.fault(place, columns[ALIKE], "answers a pair, but the row has an anchor")
            elif anchor is None and not is_missing(outsider):
                cells.fault(place, columns[ODD], "is an odd one out, but the row has two cases")
            elif anchor and question == ODD:
                answer = self._named(
                    place, ODD, dict(zip((anchor, left, right), PLACES, strict=True))
                )
            elif anchor and choice:
                if WINNER in columns and _is_swapped(anchor, left, right):
                    left, right = right, left
                answer = self._named(place, CHOSEN, {left: "left", right: "right"})
            if answer:
                how: Any = selections[place] or "imported", showings[place] or UNNUMBERED
                given = Compared(anchor, left, right, answer, *how, *(own[place] for own in others))
                yield Row(place, columns[question], given)

    def _named(self, place: int, question: str, answers: dict[str, str]) -> str | None:
        """The answer of a cell that names one of the row's cases, or its place."""
        column, words = self._columns[question], _PLACES if question == ODD else _SIDES
        cell = self._cells.table.columns[column][place]
        if answer := answers.get(self._cells.sheet.cases.find(cell) or "") or words.get(fold(cell)):
            return answer
        why = "is neither of the row’s two cases, nor “left” or “right”"
        if question == ODD:
            why = "is none of the row’s three cases, nor “first”, “second” or “third”"
        self._cells.fault(place, column, BadCell(why, code="unknown_answer", field="code"))
        return None

    def _questions(self) -> Iterator[tuple[int, str | None, str, str]]:
        cells, columns = self._cells, self._columns
        anchors: Iterable[str | None] = repeat("")
        if "anchor" in columns:
            anchors = cells.table.read(columns["anchor"], self._anchor, cells.problems)
        sides = (cells.cases(columns[side]) for side in SIDES)
        for place, (anchor, left, right) in enumerate(zip(anchors, *sides, strict=False)):
            if anchor is None or left is None or right is None:
                continue
            if left == right or anchor in (left, right):
                twice = columns["right" if left == right else "anchor"]
                why = "is compared with itself. Leave such rows out if they are checks"
                cells.fault(place, twice, BadCell(why, code="same_case", field="skip"))
            else:
                yield place, anchor or None, left, right

    def _anchor(self, cell: str) -> str:
        """Empty for a pair."""
        cases = self._cells.sheet.cases
        return (cases.find(cell) or "") if is_missing(cell) else cases.require(cell)


def _is_swapped(anchor: str, winner: str, loser: str) -> bool:
    """As if by chance, since someone whose choice is always on the left is flagged as careless."""
    digest = hashlib.sha256(repr((anchor, sorted([winner, loser]))).encode()).digest()
    return (winner < loser) == (digest[0] < 128)
