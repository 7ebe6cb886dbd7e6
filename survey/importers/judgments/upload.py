"""The files of one import, and how each is arranged."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from survey.importers.demographics import is_trait
from survey.importers.doubts import Doubt, Undecided
from survey.importers.judgments.case_ids import CaseIds
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.fields import BACKGROUND, CASE_COLUMN, PERSON_FIELDS
from survey.importers.judgments.layouts.layout import Layout
from survey.importers.judgments.layouts.registry import layout_of
from survey.importers.judgments.own_cases import CaseRows, Cases
from survey.importers.judgments.questions import Given, keys_of, new_question, with_roles
from survey.importers.judgments.sheet import Arrangement, Sheet, Source
from survey.importers.judgments.tools import Export, unwrap
from survey.importers.judgments.tools.export import NO_ANSWER, NOT_DATA
from survey.importers.reader import File, Problems, fold, is_missing, naming, plain, quoted, some
from survey.rules.columns import Column
from survey.rules.instrument import Instrument
from survey.rules.questions import Question
from survey.rules.refusal import Refusal

MOST_FAULTS = 20
MOST_QUESTIONS = 50


@dataclass(frozen=True)
class Upload:
    judgments: Sequence[File]
    participants: File | None = None
    loop_map: File | None = None


class Arranged(NamedTuple):
    sheet: Sheet
    layout: Layout
    found: Arrangement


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
        self._faults: list[str] = []
        self._doubts: list[Doubt] = []
        if len(choices.questions) > MOST_QUESTIONS:
            raise Refusal(f"A study may have up to {MOST_QUESTIONS} questions about its cases.")
        # Until its answers are read, a new question is only a name.
        named = (Question(key=key, text=key, type="text") for key in keys_of(choices).values())
        self.instrument = instrument or Instrument().changed(questions=list(named))
        self._case_ids = CaseIds(case_keys or ())
        self._loop_map = self._read_loop_map(upload.loop_map) if upload.loop_map else {}
        self.files = [self._arrange(file) for file in upload.judgments]
        if self.has_own_questions:
            self._make_questions()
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

    def participants(self) -> tuple[Sheet, Arrangement] | None:
        """The participants file, whose further columns are background."""
        if self.upload.participants is None:
            return None
        name, table = self.upload.participants
        choices = self.choices.changed(renames={}, case_columns={})
        sheet, found = Sheet(name, Export(table), choices, (), self._case_ids, {}), Arrangement()
        sheet.map_columns(table.names, PERSON_FIELDS, found, answers=False)
        if not (found.column_for("participant") or found.column_for("recruiter_id")):
            raise Refusal(f"{name}: The file has no column “participant”.")
        asked = {question.key for question in self.instrument.background_questions}
        for source in found.sources:
            if not source.target and (source.name in asked or is_trait(table, source.name)):
                source.target = BACKGROUND
        return replace(sheet, choices=choices.changed(codes={})), found

    def refuse_faults(self) -> None:
        # No mapping can mend this, so say it before asking for one.
        not_data = sum(file.sheet.export.skipped.get(NOT_DATA, 0) for file in self.files)
        if not_data and not any(len(file.sheet.table) for file in self.files):
            raise Refusal(
                f"Every row is skipped. Rows {NOT_DATA}: {not_data:,}. "
                "Export again once the survey has real responses."
            )
        # A doubt about a file's shape comes first, since its answer may remove the faults.
        if doubts := {str(doubt): doubt for f in self.files for doubt in f.found.doubts}:
            raise Undecided(*doubts.values())
        faults = [f"{f.sheet.name}: {fault}" for f in self.files for fault in f.found.faults]
        if faults := faults or list(self._unused_choices()):
            raise Refusal(*faults[:MOST_FAULTS])
        if self._faults:
            raise Refusal(*self._faults)
        if self._doubts:
            raise Undecided(*self._doubts)

    def _unused_choices(self) -> Iterator[str]:
        names = {fold(source.name) for _, source in self.sources()}
        names.update(fold(name) for file in self.files for name in file.sheet.table.names)
        names.update(fold(file.sheet.name) for file in self.files)
        if unused := [old for old in self.choices.renames if fold(old) not in names]:
            yield f"There is nothing named {some(unused)} to rename."
        keys = [question.key for question in self.instrument.questions]
        for name in self.choices.codes:
            if not self.files[0].sheet.question_named(name):
                yield f"There is no question {quoted(name)}. Choose from {some(keys)}."
        for name, key in keys_of(self.choices).items():
            asked = self.instrument.question(key)
            if not (
                self.has_own_questions
                or (asked and asked.type == self.choices.questions[name].type)
            ):
                yield (
                    f"The study has its questions already ({some(keys)}), and {quoted(name)} is "
                    "none of them. Map the column to one, or import it into a new study."
                )
            elif not any(file.found.column_for(key) for file in self.files):
                yield f"No column answers {quoted(name)}. The file has {self._left_out(0)}."
        for place, (sheet, _, found) in enumerate(self.files):
            if not any(map(found.column_for, keys)):
                listed = f" ({some(keys)})" if keys else ""
                yield (
                    f"{sheet.name}: Nothing is mapped to a question{listed}. "
                    f"The file has {self._left_out(place)}."
                )

    def _left_out(self, place: int) -> str:
        sheet, _, found = self.files[place]
        names = [source.name for source in found.sources if not source.target]
        names.sort(key=lambda name: name in sheet.export.paperwork)
        return some(names, 12) or "no other column"

    def _arrange(self, file: File) -> Arranged:
        choices = self.choices
        with naming(file.name):
            export = unwrap(file, keep_wide=bool(choices.pattern) or choices.layout == "wide")
            for name, value in choices.only.items():
                cells = export.table.column(export.find(name) or name)
                wanted = {cell for cell in set(cells) if plain(cell) == plain(value)}
                otherwise = f"whose {quoted(name)} is not {quoted(value)}"
                export = export.keeping((cell in wanted for cell in cells), otherwise)
        questions, cases = self.instrument.questions, self._case_ids
        sheet = Sheet(
            file.name, export, choices, questions, cases, self._loop_map, self.holds_cases
        )
        layout = layout_of(sheet)
        found = layout.arrange(sheet)
        answering = found.columns_for(sheet.question_labels)
        describing = found.columns_for([CASE_COLUMN])
        table = export.table.blanking(choices.missing, [*answering, *describing])
        export = replace(export, table=table)
        if export.is_log:
            naming_case = found.columns_for(["case"]) or describing
            for columns, what in ((naming_case, "that name no case"), (answering, NO_ANSWER)):
                rows = zip(*(export.table.columns[name] for name in columns), strict=True)
                if columns:
                    export = export.keeping((not all(map(is_missing, row)) for row in rows), what)
        return Arranged(replace(sheet, export=export), layout, found)

    def _make_questions(self) -> None:
        codes: dict[str, dict[str, str]] = defaultdict(dict)
        for name, own in self.choices.codes.items():
            codes[self.files[0].sheet.question_named(name)] |= own
        questions = {question.key: question for question in self.instrument.questions}
        for name, key in keys_of(self.choices).items():
            with self._keeping_faults():
                asked, given = self.choices.questions[name], self.answers_to(key)
                questions[key], codes[key] = new_question(name, key, asked, given, codes[key])
        self.instrument = self.instrument.changed(questions=with_roles([*questions.values()]))
        # Copied unchecked, since a cell may be longer than a researcher's own code can be.
        reading = self.choices.model_copy(update={"codes": codes})
        self.files = [
            file._replace(
                sheet=replace(file.sheet, questions=self.instrument.questions, choices=reading)
            )
            for file in self.files
        ]

    def _find_cases(self, stored: Cases | None) -> None:
        filled = [file for file in self.files if len(file.sheet.table)]
        with self._keeping_faults():
            if not filled:
                raise Refusal("No row has both a case and an answer.")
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
            self._faults += refusal.reasons

    def _read_loop_map(self, file: File) -> dict[str, str]:
        table, problems = file.table, Problems()
        with naming(file.name):
            loops = table.ids(column := table.require("loop"), problems)
            cases = table.read(table.require("case"), self._case_ids.require, problems)
            loop_map: dict[str, str] = {}
            for row, loop, case in zip(table.rows, loops, cases, strict=True):
                if case and loop_map.setdefault(loop, case) != case:
                    problems.add(row, column, loop, "is given another case above")
            problems.refuse()
        return loop_map
