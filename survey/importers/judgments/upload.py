"""The files of one import, and how each is arranged."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from survey.importers.demographics import is_trait
from survey.importers.judgments.answers import likely_question
from survey.importers.judgments.case_ids import CaseIds
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.fields import BACKGROUND, PERSON_FIELDS
from survey.importers.judgments.layouts.layout import Layout
from survey.importers.judgments.layouts.registry import layout_of
from survey.importers.judgments.qualtrics import Export, unwrap
from survey.importers.judgments.sheet import Arrangement, Sheet, Source
from survey.importers.reader import InputTable, Problems, fold, naming, quoted, some
from survey.rules.instrument import Instrument
from survey.rules.refusal import Refusal


class File(NamedTuple):
    name: str
    table: InputTable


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
    """An upload under a researcher's choices. It reads no answers, so it is cheap to redo."""

    def __init__(
        self, upload: Upload, choices: Choices, instrument: Instrument, case_keys: Iterable[str]
    ) -> None:
        self.upload, self.choices, self.instrument = upload, choices, instrument
        self._cases = CaseIds(case_keys)
        self._loop_map = self._read_loop_map(upload.loop_map) if upload.loop_map else {}
        self.files: list[Arranged] = []
        for name, table in upload.judgments:
            with naming(name):
                sheet = self._sheet(name, unwrap(table), choices)
            layout = layout_of(sheet)
            self.files.append(Arranged(sheet, layout, layout.arrange(sheet)))

    def sources(self) -> list[tuple[Sheet, Source]]:
        return [(file.sheet, source) for file in self.files for source in file.found.sources]

    def likely_questions(self) -> dict[str, str]:
        """For sources that are left out, the unanswered question that each seems to answer."""
        targets = {source.target for _, source in self.sources()}
        likely: dict[str, str] = {}
        for sheet, source in self.sources():
            if not source.target and self.choices.renamed(source.name) is None:
                question = likely_question(
                    source.name, sheet.cells(source.columns), sheet.questions
                )
                if question in source.offered and question not in {*targets, *likely.values()}:
                    likely[source.name] = question
        return likely

    def answer_cells(self) -> dict[str, Counter[str]]:
        """For each question, how often each cell occurs in its columns."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for sheet, source in self.sources():
            if source.target in sheet.question_labels:
                for column in source.columns:
                    counts[source.target].update(filter(None, sheet.table.columns[column]))
        return {q.key: counts[q.key] for q in self.instrument.questions if counts[q.key]}

    def participants(self) -> tuple[Sheet, Arrangement] | None:
        """The participants file, whose further columns are background."""
        if self.upload.participants is None:
            return None
        name, table = self.upload.participants
        sheet = self._sheet(name, Export(table), self.choices.changed(renames={}))
        found = Arrangement()
        sheet.map_columns(table.names, PERSON_FIELDS, found, answers=False)
        if not (found.column_for("participant") or found.column_for("recruiter_id")):
            raise Refusal(f"{name}: The file has no column “participant”.")
        asked = {question.key for question in self.instrument.background_questions}
        for source in found.sources:
            if not source.target and (source.name in asked or is_trait(table, source.name)):
                source.target = BACKGROUND
        return sheet, found

    def refuse_faults(self) -> None:
        # No mapping can mend this, so say it before asking for one.
        not_data = sum(file.sheet.export.not_data for file in self.files)
        if not_data and not any(len(file.sheet.table) for file in self.files):
            raise Refusal(
                f"Every row is skipped. Rows that are previews, tests or spam: {not_data:,}. "
                "Export again once the survey has real responses."
            )
        faults = [f"{f.sheet.name}: {fault}" for f in self.files for fault in f.found.faults]
        names = {fold(source.name) for _, source in self.sources()}
        names.update(fold(name) for file in self.files for name in file.sheet.table.names)
        if not faults and (
            unused := [old for old in self.choices.renames if fold(old) not in names]
        ):
            faults.append(f"There is nothing named {some(unused)} to rename.")
        keys = [question.key for question in self.instrument.questions]
        for name in self.choices.codes:
            if not self.files[0].sheet.question_named(name):
                faults.append(f"There is no question {quoted(name)}. Choose from {some(keys)}.")
        for sheet, _, found in self.files:
            if not found.faults and not any(map(found.column_for, keys)):
                left_out = [source.name for source in found.sources if not source.target]
                faults.append(
                    f"{sheet.name}: Nothing is mapped to a question ({some(keys)})."
                    + (f" The file has {some(left_out, 12)}." if left_out else "")
                )
        if faults:
            raise Refusal(*faults)

    def _sheet(self, name: str, export: Export, choices: Choices) -> Sheet:
        return Sheet(name, export, choices, self.instrument.questions, self._cases, self._loop_map)

    def _read_loop_map(self, file: File) -> dict[str, str]:
        table, problems = file.table, Problems()
        with naming(file.name):
            loops = table.ids(column := table.require("loop"), problems)
            cases = table.read(table.require("case"), self._cases.require, problems)
            loop_map: dict[str, str] = {}
            for row, loop, case in zip(table.rows, loops, cases, strict=True):
                if case and loop_map.setdefault(loop, case) != case:
                    problems.add(row, column, loop, "is given another case above")
            problems.refuse()
        return loop_map
