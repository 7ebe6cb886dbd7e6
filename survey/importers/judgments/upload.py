"""The files of one import, and how each is arranged."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import isinf
from typing import Self

from survey.importers.demographics import is_trait, wording_of
from survey.importers.doubts import Doubt, Undecided, together
from survey.importers.judgments.arranging import Arranged, arrange
from survey.importers.judgments.choices import Choices, NewQuestion
from survey.importers.judgments.codes import CODINGS
from survey.importers.judgments.completion import completion_doubts
from survey.importers.judgments.fields import BACKGROUND, PERSON_FIELDS
from survey.importers.judgments.layouts.wide import WIDE
from survey.importers.judgments.model_columns import unused_model_columns
from survey.importers.judgments.own_cases import CaseRows, Cases
from survey.importers.judgments.questions import (
    Given,
    check_far_values,
    keys_of,
    new_question,
    with_roles,
)
from survey.importers.judgments.second_answers import occasions
from survey.importers.judgments.sheet import (
    Arrangement,
    CaseIds,
    Sheet,
    Source,
    without_case_questions,
)
from survey.importers.judgments.tools import ToolExport, unwrap
from survey.importers.judgments.tools.conjoint import PROFILE, as_profiles, drawn_in
from survey.importers.judgments.tools.export import NOT_DATA
from survey.importers.judgments.tools.qualtrics import qualtrics
from survey.importers.reader import (
    File,
    Problems,
    RawFile,
    about,
    fold,
    is_missing,
    naming,
    plain,
    quoted,
    read_files,
    skipped_rows,
    some,
)
from survey.rules.columns import Column
from survey.rules.instrument import Instrument
from survey.rules.questions import Text, columns_of
from survey.rules.refusal import Refusal

MOST_FAULTS = 20
MOST_QUESTIONS = 50


@dataclass(frozen=True)
class Upload:
    judgments: Sequence[File]
    participants: File | None = None
    loop_map: File | None = None

    @classmethod
    def read(
        cls,
        judgments: Iterable[RawFile],
        participants: RawFile | None = None,
        loop_map: RawFile | None = None,
    ) -> Self:
        return cls(
            [file for raw in judgments for file in read_files(*raw)],
            participants.read("participants") if participants else None,
            loop_map.read("loop_map") if loop_map else None,
        )

    @property
    def has_profiles(self) -> bool:
        """Whether it is a conjoint export, which describes its own cases."""
        return any(drawn_in(file.table) for file in self.judgments)


class Mapped:
    """An upload under a researcher's choices. What is wrong is kept, so that it can be shown.

    Without an `instrument`, the questions are the new ones of the choices. Without `case_keys`,
    the files describe the cases, and these must be among the `stored` ones if there are any.
    """

    def __init__(
        self,
        upload: Upload,
        choices: Choices,
        instrument: Instrument | None,
        case_keys: Iterable[str] | None,
        stored: Cases | None = None,
    ) -> None:
        self.upload, self.choices = upload, choices
        self.has_own_questions, self.holds_cases = instrument is None, case_keys is None
        self.cases: Cases | None = None
        self.case_columns: Sequence[Column] = []  # of a new case set, even if a value is refused
        self._faults: list[Refusal] = []
        self._doubts: list[Doubt] = []
        self._case_ids = CaseIds(case_keys or ())
        self._loop_map = self._read_loop_map(upload.loop_map) if upload.loop_map else {}
        exports = []
        for file in upload.judgments:
            with naming(file.name):
                exports.append(unwrap(file, choices))
            self.choices = as_profiles(self.choices, exports[-1])
        self._arrange(exports, instrument)
        if (questions := self._with_parts()) != self.choices.questions:
            self.choices = self.choices.changed(questions=questions)
            self._arrange(exports, instrument)
        self.participants = self._arrange_participants()
        if self.has_own_questions:
            self._make_questions()
        else:
            self._check_numbers()
        if self.holds_cases and not any(file.found.faults for file in self.files):
            self._find_cases(stored)

    def sources(self) -> list[tuple[Sheet, Source]]:
        return [(file.sheet, source) for file in self.files for source in file.found.sources]

    def given(self, sources: Iterable[tuple[Sheet, Source]]) -> Given:
        given = Given()
        for sheet, source in sources:
            for column in source.columns:
                given.cells.update(filter(None, sheet.table.columns[column]))
                given.texts += filter(None, [sheet.table.texts.get(column)])
                given.codes |= sheet.table.codes.get(column, {})
        return given

    def answers_to(self, key: str) -> Given:
        return self.given(pair for pair in self.sources() if pair[1].target == key)

    def trait_wording(self) -> dict[str, str]:
        arranged = [(file.sheet, file.found) for file in self.files]
        wording: dict[str, str] = {}
        for sheet, found in filter(None, [*arranged, self.participants]):
            wording |= wording_of(sheet.table, found.columns_for([BACKGROUND]))
        return wording

    def refuse_faults(self) -> None:
        # No mapping can mend this, so say it before asking for one.
        not_data = sum(file.sheet.table.skipped.get(NOT_DATA, 0) for file in self.files)
        if not_data and not any(len(file.sheet.table) for file in self.files):
            reasons = skipped_rows(self.files[0].sheet.table.skipped)
            advice = "Export again once the survey has real responses."
            raise Refusal("Every row is skipped.", *reasons, advice, code="no_rows", field="file")
        _ask([doubt for file in self.files for doubt in file.found.doubts])
        faults = [about(f.sheet.name, fault) for f in self.files for fault in f.found.faults]
        if faults := faults or list(self._unused_choices()):
            raise together(faults[:MOST_FAULTS])
        # An answer to one of these changes which values a question has.
        _ask([doubt for file in self.files for doubt in file.found.later_doubts])
        if self._faults:
            raise together(self._faults)
        _ask(self._doubts)

    def _unused_choices(self) -> Iterator[Refusal]:
        sheets = [file.sheet for file in self.files]
        names = {fold(source.name) for _, source in self.sources()}
        names.update(fold(sheet.name) for sheet in sheets)
        names.update(fold(name) for sheet in sheets for name in sheet.export.parts)
        sheets += self.participants[:1] if self.participants else ()
        for field, chosen in (("rename", self.choices.renames), ("split", self.choices.splits)):
            known = {name for name in chosen for sheet in sheets if sheet.export.find(name)}
            if unused := [old for old in chosen if fold(old) not in names and old not in known]:
                why = f"There is nothing named {some(unused)} to {field}."
                yield Refusal(why, code="unknown_column", field=field)
        by_case = [file.sheet for file in self.files if file.layout != WIDE]
        yield from unused_model_columns(by_case, self.choices)
        keys = list(sheets[0].question_labels)
        for name in self.choices.codes:
            is_question = sheets[0].question_named(name) or sheets[0].asked_named(name)
            if not (is_question or name in (*CODINGS, PROFILE)):
                why = f"There is no question {quoted(name)}. Choose from {some(keys)}."
                yield Refusal(why, code="unknown_question", field="code")
        for name, key in keys_of(self.choices).items():
            asked, kind = self.instrument.question(key), self.choices.questions[name].type
            if not (self.has_own_questions or (asked and asked.type == kind)):
                yield Refusal(
                    f"The study has its questions already ({some(keys)}), and {quoted(name)} is "
                    "none of them. Map the column to one, or import it into a new study.",
                    code="has_questions",
                    field="rename",
                )
            elif not any(file.found.column_for(key) for file in self.files):
                why = f"No column answers {quoted(name)}. The file has {self._left_out(0)}."
                yield Refusal(why, code="unknown_column", field="new_question")
        for place, (sheet, _, found) in enumerate(self.files):
            if not any(map(found.column_for, keys)):
                listed = f" ({some(keys)})" if keys else ""
                yield Refusal(
                    f"{sheet.name}: Nothing is mapped to a question{listed}. "
                    f"The file has {self._left_out(place)}.",
                    code="no_question",
                    field="new_question" if self.has_own_questions else "rename",
                )

    def _left_out(self, place: int) -> str:
        sheet, _, found = self.files[place]
        names = [source.name for source in found.sources if not source.target]
        names.sort(key=lambda name: name in sheet.export.paperwork)
        return some(names, 12) or "no other column"

    def _arrange(self, exports: Sequence[ToolExport], instrument: Instrument | None) -> None:
        if len(self.choices.questions) > MOST_QUESTIONS:
            why = f"A study may have up to {MOST_QUESTIONS} questions about its cases."
            raise Refusal(why, code="too_many_questions", field="new_question")
        # Until its answers are read, a new question is only a name.
        named = (Text(key=key, text=key, type="text") for key in keys_of(self.choices).values())
        self.instrument = instrument or Instrument().changed(questions=list(named))
        shared = self.choices, self.instrument, self._case_ids, self._loop_map
        self.files: list[Arranged] = []
        for (name, _), export in zip(self.upload.judgments, exports, strict=True):
            with naming(name):
                self.files.append(arrange(Sheet(name, export, *shared, self.holds_cases)))

    def _with_parts(self) -> dict[str, NewQuestion]:
        """The new questions, with one for each part of a column that answers several."""
        questions: dict[str, NewQuestion] = {}
        for name, asked in self.choices.questions.items():
            parts = [part for file in self.files for part in _parts_of(name, file)]
            wanted = [part for part in parts if self.choices.renamed(part) != ""]
            named = {
                file.sheet.export.find(one) for file in self.files for one in self.choices.questions
            }
            own = [part for part in wanted if part not in named] if parts else [name]
            questions |= dict.fromkeys(own, asked)
        return questions

    def _arrange_participants(self) -> tuple[Sheet, Arrangement] | None:
        """The participants file, whose further columns are background."""
        if (file := self.upload.participants) is None:
            return None
        with naming(file.name, "participants"):
            export = (qualtrics(file) or ToolExport(file.table)).unpacking()
        asked = {one.key for one in columns_of(self.instrument.background_questions)}
        targets = {"", BACKGROUND, *PERSON_FIELDS, *asked}
        renames = {old: new for old, new in self.choices.renames.items() if new in targets}
        choices = self.choices.changed(renames=renames, case_columns={}, questions={})
        sheet = Sheet(
            file.name, export, choices, without_case_questions(self.instrument), self._case_ids, {}
        )
        found = Arrangement()
        sheet.map_columns(sheet.table.names, PERSON_FIELDS, found, answers=False)
        if not found.participant_column:
            why = "The file has no column “participant”."
            found.fault(why, code="missing_column", field="participants")
        self._faults += [about(file.name, fault) for fault in found.faults]
        self._doubts += completion_doubts(sheet, found)
        for source in found.sources:
            is_open = not source.target and choices.renamed(source.name) is None
            is_open = is_open and source.name not in sheet.derived
            if is_open and (source.name in asked or is_trait(sheet.table, source.name)):
                source.target = BACKGROUND
        answering = found.columns_for(asked)
        return sheet.with_table(sheet.table.blanking(choices.missing, answering)), found

    def _codes(self) -> dict[str, dict[str, str]]:
        """By the key of a question, whichever of its names the researcher used."""
        codes: dict[str, dict[str, str]] = defaultdict(dict)
        for name, own in self.choices.codes.items():
            codes[self.files[0].sheet.question_named(name) or name] |= own
        return codes

    def _check_numbers(self) -> None:
        """Ends refuse a far value, where a question has them. Our own exports hold no codes."""
        if all(
            file.found.column_for("origin") and not file.sheet.export.tool for file in self.files
        ):
            return
        for question in self.instrument.case_parts:
            if question.is_typed_number and any(map(isinf, question.ends)):
                with self._keeping_faults():
                    key = question.key
                    check_far_values(key, key, self.answers_to(key), self._codes()[key])

    def _make_questions(self) -> None:
        codes = self._codes()
        questions = {question.key: question for question in self.instrument.questions}
        for name, key in keys_of(self.choices).items():
            with self._keeping_faults():
                asked, given = self.choices.questions[name], self.answers_to(key)
                questions[key], codes[key] = new_question(name, key, asked, given, codes[key])
        self.instrument = self.instrument.changed(questions=with_roles([*questions.values()]))
        # Copied unchecked, since a cell may be longer than a researcher's own code can be.
        for place, file in enumerate(self.files):
            reading = file.sheet.choices.model_copy(update={"codes": codes})
            sheet = replace(file.sheet, instrument=self.instrument, choices=reading)
            self.files[place] = file._replace(sheet=sheet)

    def _find_cases(self, stored: Cases | None) -> None:
        filled = [file for file in self.files if len(file.sheet.table)]
        with self._keeping_faults():
            if not filled:
                raise Refusal("No row has both a case and an answer.", code="no_rows", field="file")
            rows = CaseRows([(file.sheet, file.found) for file in filled], stored)
            self.case_columns = [] if stored else rows.columns
            self.cases, sheets = rows.read()
            self.files = [file._replace(sheet=s) for file, s in zip(filled, sheets, strict=True)]

    @contextmanager
    def _keeping_faults(self) -> Iterator[None]:
        try:
            yield
        except Undecided as undecided:
            self._doubts += undecided.doubts
        except Refusal as refusal:
            self._faults.append(refusal)

    def _read_loop_map(self, file: File) -> dict[str, str]:
        table, problems = file.table, Problems()
        with naming(file.name, "loop_map"):
            loops = table.ids(column := table.require("loop"), problems)
            cases = table.read(table.require("case"), self._case_ids.require, problems)
            loop_map: dict[str, str] = {}
            for row, loop, case in zip(table.rows, loops, cases, strict=True):
                if case and loop_map.setdefault(plain(loop), case) != case:
                    problems.add(row, column, loop, "is given another case above")
            problems.refuse()
        return loop_map


def _parts_of(name: str, file: Arranged) -> list[str]:
    """The columns that take this one's place. A tool's do if they answer about the same cases."""
    sheet, _, found = file
    parts = next((own for old, own in sheet.export.parts.items() if fold(old) == fold(name)), ())
    if parts and (column := sheet.table.find(name)):
        columns = [sheet.table.columns[part] for part in parts]
        several = (places for places in occasions(sheet, found, column) if len(places) > 1)
        answering = (sum(any(c[place] for place in own) for c in columns) for own in several)
        if max(answering, default=0) < 2:
            return []
    return [part for part in parts if not all(map(is_missing, sheet.table.columns[part]))]


def _ask(doubts: Sequence[Doubt]) -> None:
    if doubts:
        raise Undecided(*{doubt.question: doubt for doubt in doubts}.values())
