"""Turning a file's rows into comparisons."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any, NamedTuple

from survey.importers.comparisons.columns import DETAILS, VOTES
from survey.importers.comparisons.likeness import LikenessReader
from survey.importers.judgments.cells import Cells
from survey.importers.judgments.sheet import Arrangement
from survey.importers.reader import fold, is_missing
from survey.importers.reader.limits import check_shape
from survey.rules.comparisons import ALIKE, CHOSEN, SIDES, Compared

UNNUMBERED = 0  # the showing of a comparison whose row states none


class Row(NamedTuple):
    place: int  # in the table
    column: str  # of its answer
    given: Compared


class Rows:
    """Each comparison in a file. A faulty row is left out, and listed among the cells' problems."""

    def __init__(self, cells: Cells, found: Arrangement, likeness: LikenessReader) -> None:
        self._cells, self._likeness = cells, likeness
        self._columns = {source.target: source.columns[0] for source in found.sources}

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
        chosen = cells.table.column(columns[CHOSEN]) if CHOSEN in columns else blank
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
            choice, answer = chosen[place] or "", alike[place]
            if anchor is None and not is_missing(choice):
                cells.fault(place, columns[CHOSEN], "answers a triplet, but the row has no anchor")
            elif anchor and answer:
                cells.fault(place, columns[ALIKE], "answers a pair, but the row has an anchor")
            elif anchor and choice:
                answer = self._side(place, choice, left, right)
            if answer:
                how: Any = selections[place] or "imported", showings[place] or UNNUMBERED
                given = Compared(anchor, left, right, answer, *how, *(own[place] for own in others))
                yield Row(place, columns[CHOSEN if anchor and choice else ALIKE], given)

    def _side(self, place: int, choice: str, left: str, right: str) -> str | None:
        if (case := self._cells.sheet.cases.find(choice)) in (left, right):
            return SIDES[case == right]
        if fold(choice) in SIDES:
            return fold(choice)
        why = "is neither of the row’s two cases, nor “left” or “right”"
        self._cells.fault(place, self._columns[CHOSEN], why)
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
                cells.fault(
                    place, twice, "is compared with itself. Delete the row if it is a check"
                )
            else:
                yield place, anchor or None, left, right

    def _anchor(self, cell: str) -> str:
        """Empty for a pair."""
        cases = self._cells.sheet.cases
        return (cases.find(cell) or "") if is_missing(cell) else cases.require(cell)
