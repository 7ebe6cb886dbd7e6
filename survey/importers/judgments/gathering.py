"""Collecting the judgments of any layout, person by person."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import repeat
from typing import Any

from survey.importers.doubts import Doubt, Undecided, Way
from survey.importers.judgments.cells import Cells
from survey.importers.judgments.model_columns import Beside, add_beside
from survey.importers.judgments.people import Person, Roster, named_model, named_person, read_people
from survey.importers.judgments.second_answers import second_answer_doubt
from survey.importers.judgments.sheet import Arrangement, Block, Sheet
from survey.importers.judgments.tools.export import NO_ANSWER
from survey.importers.reader import quoted
from survey.rules.records import CaseAnswers
from survey.rules.shown import DRAW, ORDER

Row = tuple[int, Person, CaseAnswers]  # with its place in the table
_UNJUDGED = CaseAnswers("", {})


@dataclass
class Gathering:
    roster: Roster
    condition_key: Callable[[str], str]
    skipped_rows: Counter[str] = field(default_factory=Counter)  # by what they are
    repeats: int = 0  # judgments that were known already, from a file or from the study
    notes: list[str] = field(default_factory=list)

    def add_judgments(self, sheet: Sheet, found: Arrangement) -> None:
        cells = Cells(sheet, found, self.condition_key)
        people: list[Person | None] = []
        if not all(block.participant for block in found.blocks):
            keys = [] if found.participant_column else self._numbered(cells, found)
            people = read_people(cells, found, self.roster, self.skipped_rows, keys)
        unanswered = {place for place, person in enumerate(people) if person}
        for block in found.blocks:
            own: Iterable[Person | None] = people
            if block.participant and (block.model or sheet.choices.origin):
                own = repeat(named_model(self.roster, block.model or block.participant))
            elif block.participant:
                person = named_person(self.roster, block.participant)
                own = repeat(None if person.is_withdrawn else person)
            add = self._add_beside if block.model and not block.participant else self._add_block
            unanswered.difference_update(add(cells, block, own))
        self.skipped_rows[NO_ANSWER] += len(unanswered)
        self._finish(cells)

    def add_participants(self, sheet: Sheet, found: Arrangement) -> None:
        cells = Cells(sheet, found, self.condition_key)
        listed = read_people(cells, found, self.roster, self.skipped_rows, is_listing=True)
        for person in filter(None, listed):
            person.is_listed = True
        self._finish(cells)

    def _numbered(self, cells: Cells, found: Arrangement) -> list[str]:
        """Keys for respondents without ids. Another such file may have taken their numbers."""
        numbers = [str(number) for number in range(1, len(cells.table) + 1)]
        answer = cells.sheet.choices.unnamed
        if answer == "same" or not self._differs_from_namesakes(cells, found, numbers):
            cells.notes.append("No column names the respondents, so they are numbered from 1.")
            return numbers
        if not answer:
            question = (
                f"No column of {quoted(cells.sheet.name)} names its respondents, and another file "
                "has brought people by the same numbers. Who are these?"
            )
            other = Way("Other people", "unnamed", ["different"])
            same = Way("The same people, in the same order", "unnamed", ["same"])
            raise Undecided(Doubt("unnamed_respondents", question, [other, same]))
        # By its content, so that importing the file again finds the same people.
        mark = hashlib.sha256(repr(cells.table.columns).encode()).hexdigest()[:6]
        cells.notes.append(f"No column names the respondents, so they are numbered from {mark}-1.")
        return [f"{mark}-{number}" for number in numbers]

    def _differs_from_namesakes(self, cells: Cells, found: Arrangement, keys: list[str]) -> bool:
        """Whether a row says anything new of the person who has its key already."""
        known = [self.roster(key, "").judgments for key in keys]
        return any(known) and any(
            not answers.items() <= judgments.get((block.case, 1), _UNJUDGED).answers.items()
            for block in found.blocks
            for judgments, answers in zip(known, cells.answers(block.columns), strict=True)
            if judgments
        )

    def _finish(self, cells: Cells) -> None:
        cells.problems.refuse()
        self.skipped_rows.update(cells.table.skipped)
        self.notes += [*cells.table.notes, *cells.notes]
        if cells.times.assumed_utc:
            self.notes.append("Times that state no zone are read as UTC.")

    def _add_block(
        self, cells: Cells, block: Block, people: Iterable[Person | None]
    ) -> Iterator[int]:
        """Add a block's judgments, and yield the places of the rows that had one."""
        asked = _asked(cells, block)
        block = replace(block, columns=block.columns | cells.behind(asked))
        rows: Iterable[Row] = _rows(cells, block, asked, people)
        each_row = cells.sheet.each_row_is_occasion or any(
            cells.sheet.is_repeated(block.columns[question]) for question in asked
        )
        if "showing" not in block.columns and (each_row or "task" in {*block.columns} - {*asked}):
            rows = _with_showings(rows, each_row)
        for place, person, given in rows:
            known = person.judgments.setdefault((given.case, given.showing), given)
            if known is not given:
                self._merge(person, known, given, cells, block, place)
            elif person.is_fixed:
                cells.fault(place, block.columns[next(iter(given.answers))], NOT_THEIRS)
            yield place

    def _add_beside(self, cells: Cells, block: Block, people: Iterable[Person | None]) -> list[int]:
        """The same for a model, which answers in the condition of each row's person."""
        model_in = cache(partial(named_model, self.roster, block.model))
        rows = list(_rows(cells, block, _asked(cells, block), people))
        self.repeats += add_beside(
            [Beside(model_in(who.facts.get("condition", "")), who, given) for _, who, given in rows]
        )
        return [place for place, _, _ in rows]

    def _merge(
        self,
        person: Person,
        known: CaseAnswers,
        given: CaseAnswers,
        cells: Cells,
        block: Block,
        place: int,
    ) -> None:
        """A second statement of a judgment may add to the first, and never changes it."""
        slot = (known.case, known.showing)
        for question, answer in given.answers.items():
            earlier = known.answers.get(question)
            if earlier and earlier != answer:
                is_stored = slot in person.stored and question in person.stored[slot].answers
                why = (
                    f"conflicts with {quoted(earlier)}, which participant {quoted(person.key)} "
                    f"gave for case {quoted(known.case)} "
                    + ("and the study holds already" if is_stored else "in another row or column")
                )
                cells.fault(place, column := block.columns[question], why)
                is_long = not (block.case or block.participant or "showing" in block.columns)
                if is_long and not (is_stored or cells.sheet.is_repeated(column)):
                    cells.problems.doubts.append(second_answer_doubt(column))
            elif not earlier and person.is_fixed:
                cells.fault(place, block.columns[question], NOT_THEIRS)
        self.repeats += given.answers.keys() <= known.answers.keys()
        if not person.is_fixed:
            person.judgments[slot] = known._replace(
                answers={**given.answers, **known.answers},
                position=given.position if known.position is None else known.position,
                seconds=given.seconds if known.seconds is None else known.seconds,
                task=given.task if known.task is None else known.task,
                profile=given.profile if known.profile is None else known.profile,
                submitted_at=known.submitted_at or given.submitted_at,
            )


NOT_THEIRS = "is new, and answers cannot be added for someone who took the study here"


def _asked(cells: Cells, block: Block) -> dict[str, str]:
    return {key: block.columns[key] for key in cells.sheet.question_labels if key in block.columns}


def _rows(
    cells: Cells, block: Block, asked: dict[str, str], people: Iterable[Person | None]
) -> Iterator[Row]:
    """Those that have a judgment, in the file's order."""

    def optional(name: str) -> Iterable[Any]:
        is_given = name in block.columns and name not in asked
        return cells.field(name, block.columns[name]) if is_given else repeat(None)

    def asking(draw: int | None, order: str | None) -> dict[str, Any] | None:
        return {name: one for name, one in ((DRAW, draw), (ORDER, order)) if one} or None

    in_file_order = zip(
        cells.answers(asked),
        people,
        repeat(block.case) if block.case else cells.cases(block.columns["case"]),
        optional("showing"),
        optional("position"),
        _total([cells.field("seconds", timer) for timer in block.timers]),
        optional("submitted_at"),
        optional("task"),
        optional("profile"),
        map(cache(asking), optional(DRAW), optional(ORDER)),
        strict=False,
    )
    return (
        (place, person, CaseAnswers(case, answers, showing or 1, *details))
        for place, (answers, person, case, showing, *details) in enumerate(in_file_order)
        if answers and person and case
    )


def _with_showings(rows: Iterable[Row], each_row: bool) -> Iterator[Row]:
    """A case that someone meets again is a further showing.

    Rows in one place of one task are one occasion. So are rows that give no place, unless
    `each_row` is an occasion of its own.
    """
    met: dict[tuple[Person, str, str], dict[object, int]] = defaultdict(dict)
    for place, person, given in sorted(rows, key=lambda r: (r[2].task or 0, r[2].position or 0)):
        is_placed = (given.profile, given.position) != (None, None)
        occasion = (
            given.task,
            given.profile,
            given.position,
            each_row and not is_placed and place + 1,
        )
        earlier = (met[person, given.case, question] for question in given.answers)
        showing = max([seen.setdefault(occasion, len(seen) + 1) for seen in earlier])
        # Another file may have brought their other tasks.
        while (known := person.judgments.get((given.case, showing))) and _apart(known, given):
            showing += 1
        yield place, person, given._replace(showing=showing)


def _apart(one: CaseAnswers, other: CaseAnswers) -> bool:
    return None not in (one.task, other.task) and one.task != other.task


def _total(timers: list[Sequence[float | None]]) -> Iterable[float | None]:
    if len(timers) < 2:
        return timers[0] if timers else repeat(None)
    known = ([time for time in times if time is not None] for times in zip(*timers, strict=True))
    return (round(sum(times), 6) if times else None for times in known)
