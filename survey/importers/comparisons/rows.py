"""Turning a file's rows into comparisons."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from survey.importers.comparisons.columns import DETAILS, VOTES, WINNER
from survey.importers.doubts import Doubt, Undecided, Way
from survey.importers.judgments.cells import Cells
from survey.importers.judgments.far_values import far_cells, far_doubt
from survey.importers.reader import BadCell, fold, is_missing, is_number, plain, some
from survey.importers.reader.limits import check_shape
from survey.rules.comparisons import ALIKE, CHOSEN, ODD, PLACES, SIDES, Compared
from survey.rules.questions.choices import YES_NO
from survey.rules.refusal import Refusal

MOST_POINTS = 101
UNNUMBERED = 0  # the showing of a comparison whose row states none
# What a cell may say in place of a case's id, and the answer that this is.
_SIDES = {"left": "left", "right": "right", "first": "left", "second": "right"}
_PLACES = {place: place for place in PLACES} | {
    "left": "first",
    "middle": "second",
    "right": "third",
}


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


class Row(NamedTuple):
    place: int  # in the table
    column: str  # of its answer
    given: Compared


class Rows:
    """Each comparison in a file. A faulty row is left out, and listed among the cells' problems."""

    def __init__(self, cells: Cells, columns: Mapping[str, str], likeness: LikenessReader) -> None:
        self._cells, self._columns, self._likeness = cells, columns, likeness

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
