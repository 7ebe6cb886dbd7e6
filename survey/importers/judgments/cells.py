"""Turning a sheet's columns into checked values."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import chain
from typing import Any

from survey.importers.demographics import read_trait
from survey.importers.doubts import Doubt, Way
from survey.importers.judgments.codes import CODINGS
from survey.importers.judgments.fields import BACKGROUND, PERSON_FIELDS
from survey.importers.judgments.sheet import Arrangement, Sheet
from survey.importers.judgments.times import TimeReader, clock_seconds, is_clock, is_time
from survey.importers.reader import Problems, check_id, is_missing, plain, quoted, some
from survey.rules.questions import columns_of
from survey.rules.records import MOST_SHOWINGS
from survey.rules.refusal import Refusal
from survey.rules.shown import DRAW

MAX_RECRUITER_ID_LENGTH = 64
_TIMES = ("started_at", "finished_at", "submitted_at")
_DURATIONS = ("seconds", "duration", "minutes")
# Each number's least and greatest value, and whether it must be whole.
_RANGES = {
    "showing": (1, MOST_SHOWINGS, True),
    DRAW: (1, MOST_SHOWINGS, True),
    "repeat": (1, 2_500_000, True),  # a comparison's showing, which may count a crowd's votes
    "votes": (0, 10_000, True),
    "position": (0, 1_000_000, True),
    "checks_failed": (0, 1_000, True),
    "seconds": (0, 10**8, False),
    "duration": (0, 10**8, False),
    "minutes": (0, 10**6, False),
}
_MOST_NUMBERED = {"task": 10**9, "profile": 1_000}
MOST_SKIPPED = 5  # unknown cases, whose rows are offered for leaving out


class Cells:
    """Reads one sheet, collecting its problems. A faulty cell's value is None."""

    def __init__(
        self,
        sheet: Sheet,
        found: Arrangement,
        condition_key: Callable[[str], str],
    ) -> None:
        self.sheet, self.table, self._found = sheet, sheet.table, found
        self._condition_key, instrument = condition_key, sheet.instrument
        self.problems = Problems()
        self.notes: list[str] = []
        questions = (*instrument.stored_questions, *instrument.background_questions)
        columns = {one.key: one for one in columns_of(questions)}
        self._reader = cache(lambda key: sheet.reader(columns[key]))
        self._wholes = {one.key: whole for whole in questions for one in whole.columns}
        self._case_columns: dict[str, list[str | None]] = {}

    def fault(self, place: int, column: str, why: str | ValueError) -> None:
        self.problems.add(self.table.rows[place], column, self.table.columns[column][place], why)

    def answers(self, columns: Mapping[str, str]) -> list[dict[str, str]]:
        """Each row's answers as they are stored, from the columns for these keys."""
        keys: dict[str, list[str]] = defaultdict(list)  # of each whole question
        for key in columns:
            keys[self._wholes[key].key].append(key)
        rows = list(zip(*(self._read(key, column) for key, column in columns.items()), strict=True))
        # Few combinations of answers occur, so rows share them.
        shared: dict[tuple[str | None, ...], dict[str, str]] = {}
        faults = {}
        for row in set(rows):
            given, shared[row] = dict(zip(columns, row, strict=True)), {}
            for own in keys.values():
                try:
                    shared[row] |= self._wholes[own[0]].from_columns({k: given[k] for k in own})
                except ValueError as fault:
                    faults[row] = columns[next(filter(given.get, own))], fault
        for place, row in enumerate(rows if faults else ()):
            if row in faults:
                self.fault(place, *faults[row])
        return list(map(shared.__getitem__, rows))

    def behind(self, columns: Mapping[str, str]) -> dict[str, str]:
        """For each part that these columns could give, the column in which to show a fault."""
        wholes = ((self._wholes[key], column) for key, column in columns.items())
        return {part.key: column for whole, column in wholes for part in whole.parts} | {**columns}

    def _read(self, question: str, column: str) -> list[str | None]:
        read: Callable[[str], str | None] = self._reader(question)
        if self._reader(question).question.is_typed_number:
            read = partial(self._reader(question), read_number=self.table.number_reader(column))
        return self.table.read(column, read, self.problems)

    def cases(self, column: str) -> list[str | None]:
        if column not in self._case_columns:  # every block of a matrix asks for the same one
            read = self.table.read(column, self.sheet.cases.require, self.problems)
            self._case_columns[column] = read
            if None in read:
                cells = zip(self.table.column(column), read, strict=True)
                self.offer_to_skip(column, {cell for cell, case in cells if case is None})
        return self._case_columns[column]

    def offer_to_skip(self, column: str, values: set[str]) -> None:
        """A few rows that name no case are often checks or practice. Many mean the wrong cases."""
        if len(values) <= MOST_SKIPPED and values != set(self.table.column(column)):
            way = Way("Pass over those rows", "skip", [f"{column}={one}" for one in sorted(values)])
            question = (
                f"Are the rows whose {quoted(column)} is {some(sorted(values))} about no case?"
            )
            self.problems.doubts.append(Doubt("unknown_case", question, [way]))

    def coded(self, name: str, column: str, people: Sequence[str | None] = ()) -> list[str | None]:
        """An empty cell says nothing. Given the rows' `people`, one of each one's must say."""
        cells, coding = self.table.column(column), CODINGS[name]
        given = {cell for cell in set(cells) if not is_missing(cell)}
        if name == "finished" and given and all(map(is_time, given)):
            meanings = {cell: "yes" if cell in given else "no" for cell in set(cells)}
        else:
            meanings = coding.meanings(cells, self.sheet.choices.codes.get(name, {}))
        counted: Iterable[bool] = map(given.__contains__, cells)
        if people and len(given) < len(set(cells)):
            stated = {who for who, cell in zip(people, cells, strict=True) if cell in given}
            counted = (
                c in given or who not in stated for who, c in zip(people, cells, strict=True)
            )
        said = [cell if counts else None for cell, counts in zip(cells, counted, strict=True)]
        unknown = Counter(cell for cell in said if cell is not None and cell not in meanings)
        self.problems.doubts += coding.doubts(column, unknown)
        return [None if cell is None else meanings.get(cell) for cell in said]

    def background(self, found: Arrangement) -> list[tuple[tuple[str, str], ...]]:
        """What each row says of its person: answers to what the study asks once, and traits."""
        asked = self.sheet.asked_once
        columns, traits = {}, {}
        for source in found.sources:
            name = source.columns[0] if source.columns else ""
            if source.target == BACKGROUND and name not in asked:
                traits[name] = self.table.read(name, read_trait, self.problems)
            elif source.target == BACKGROUND:
                columns[name] = name
            elif source.target in asked and source.target not in PERSON_FIELDS:
                columns[source.target] = name
        if not (columns or traits):
            return [()] * len(self.table)
        answers = self.answers(columns) if columns else [{}] * len(self.table)
        return [
            (*own.items(), *((name, v) for name, cells in traits.items() if (v := cells[place])))
            for place, own in enumerate(answers)
        ]

    def field(self, name: str, column: str) -> Sequence[Any]:
        convert: Callable[[str], Any]
        if name in CODINGS:
            return self.coded(name, column)
        if name in _RANGES:
            read = self.table.number_reader(column)
            if name in _DURATIONS:
                read = partial(self._duration, read, column, 60 if name == "minutes" else 1)
            convert = partial(_number, read, *_RANGES[name])
        elif name in ("task", "profile"):
            convert = _numbering(self.table.column(column), most=_MOST_NUMBERED[name]).get
        elif name in _TIMES:
            convert = self.times
        elif name == "condition":
            convert = self._condition
        else:
            convert = _participant if name == "participant" else _recruiter_id
        return self.table.read(column, convert, self.problems)

    @cached_property
    def times(self) -> TimeReader:
        columns = filter(None, map(self._found.column_for, _TIMES))
        return TimeReader(
            chain.from_iterable(map(self.table.column, columns)),
            zone=self.sheet.export.time_zone or self.sheet.choices.time_zone,
            date_order=self.sheet.choices.dates,
        )

    def _duration(
        self, read: Callable[[str], float | None], column: str, unit: int, cell: str
    ) -> float | None:
        if ":" in cell and is_clock(cell):
            return clock_seconds(cell) / unit
        if (number := read(cell)) is None or number >= 0:
            return number
        note = f"Negative times in {quoted(column)} are taken as unknown."
        if note not in self.notes:
            self.notes.append(note)
        return None

    def _condition(self, cell: str) -> str | None:
        return None if cell in ("", "NA") else self._condition_key(cell)


def _number(
    read: Callable[[str], float | None], least: int, most: int, is_whole: bool, cell: str
) -> float | None:
    number = read(cell)
    if number is None:
        return None
    if not least <= number <= most or (is_whole and not number.is_integer()):
        kind = "whole number" if is_whole else "number"
        raise ValueError(f"is not a {kind} from {least} to {most:,}")
    return int(number) if is_whole else number


def _numbering(cells: Iterable[str], most: int) -> dict[str, int]:
    """Whole numbers stay. Other names, such as left and right, are numbered in their order."""
    names = {cell: plain(cell) for cell in set(cells) if not is_missing(cell)}
    if all(name.isdecimal() and len(name) < 12 and int(name) <= most for name in names.values()):
        return {cell: int(name) for cell, name in names.items()}
    in_order = sorted(set(names.values()), key=lambda name: (len(name), name))
    if len(in_order) > most:
        raise Refusal(
            f"A task may have up to {most:,} profiles.", code="too_many_profiles", field="rename"
        )
    places = {name: place for place, name in enumerate(in_order, start=1)}
    return {cell: places[name] for cell, name in names.items()}


def _is_placeholder(cell: str) -> bool:
    return bool(re.search(r"\{\{|\$\{|%7B%7B", cell, re.IGNORECASE))


def _participant(cell: str) -> str:
    if _is_placeholder(cell):
        raise ValueError("is a placeholder that was never filled in, so it names nobody")
    return check_id(cell)


def _recruiter_id(cell: str) -> str | None:
    if is_missing(cell) or _is_placeholder(cell):
        return None
    if len(cell) > MAX_RECRUITER_ID_LENGTH:
        raise ValueError("is too long for a recruiter’s id")
    return check_id(cell)
