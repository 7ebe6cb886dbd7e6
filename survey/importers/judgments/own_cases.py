"""The cases that a long file describes in its own columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from survey.importers.cases.columns import MAX_CATEGORIES, suggest_columns
from survey.importers.cases.describing import explain
from survey.importers.cases.values import read_cases, with_event
from survey.importers.judgments.fields import CASE_COLUMN
from survey.importers.judgments.sheet import Arrangement, CaseIds, Sheet
from survey.importers.reader import InputTable, quoted, some
from survey.rules.columns import CaseValues, Column, as_text
from survey.rules.refusal import Refusal

ID = "case id"
PROFILE = "case (from its columns)"


@dataclass(frozen=True)
class Cases:
    columns: Sequence[Column]
    values: Mapping[str, CaseValues]
    notes: Sequence[str] = ()


class CaseRows:
    """Each distinct description of a case in the files. `stored` cases are only matched."""

    def __init__(self, files: Sequence[tuple[Sheet, Arrangement]], stored: Cases | None) -> None:
        (first, found), self._files, self._stored = files[0], files, stored
        names, self._id = _names(first, found), ID if found.column_for("case") else ""
        self._rows = [_rows(sheet, own, names, bool(self._id)) for sheet, own in files]
        self._distinct: dict[tuple[str, ...], int] = {}
        for (sheet, _), own in zip(files, self._rows, strict=True):
            for cells, number in zip(own, sheet.table.rows, strict=True):
                self._distinct.setdefault(cells, number)
        headers, by_column = filter(None, [self._id, *names]), zip(*self._distinct, strict=True)
        columns = dict(zip(headers, map(list, by_column), strict=True))
        self._table = InputTable(columns, [*self._distinct.values()], first.table.delimiter)
        self.columns = _among(stored, names) if stored else _suggested(self._table, first, self._id)

    def read(self) -> tuple[Cases, list[Sheet]]:
        """The cases, and the sheets as they refer to them."""
        pooled, read = read_cases(self._table, id_column=self._id, columns=self.columns)
        # A level that was drawn for a profile is never pooled as rare.
        cases = self._stored or self._new_cases(pooled if self._id else self.columns, read)
        ids, case_ids = _matched(read, cases, bool(self._id)), CaseIds(cases.values)
        sheets = [replace(sheet, cases=case_ids) for sheet, _ in self._files]
        if not self._id:
            by_cells = dict(zip(self._distinct, ids, strict=True))
            for place, (sheet, found) in enumerate(self._files):
                export = sheet.export.adding(PROFILE, map(by_cells.__getitem__, self._rows[place]))
                sheets[place] = replace(sheets[place], export=export)
                for block in found.blocks:
                    block.columns["case"] = PROFILE
        return cases, sheets

    def _new_cases(self, columns: Sequence[Column], read: Mapping[str, CaseValues]) -> Cases:
        """In an order of their own, so that the order of the rows does not matter."""
        columns = with_event(columns, read, self._files[0][0].choices.positive)
        _, *notes = explain(self._table, id_column=self._id, columns=columns, size=len(self._table))
        if self._id:
            return Cases(
                columns, {k: read[k] for k in sorted(read, key=lambda k: (len(k), k))}, notes
            )
        profiles = {_likeness(case): case for case in read.values()}
        values = {str(number): profiles[own] for number, own in enumerate(sorted(profiles), 1)}
        note = "No column names the cases, so each distinct combination of values is one."
        return Cases(columns, values, [note, *notes])


def _names(sheet: Sheet, found: Arrangement) -> list[str]:
    """As the file spells them, or without a tool's prefix if the researcher left that off."""
    typed = {sheet.export.find(name): name for name in sheet.choices.case_columns}
    if None in typed:
        sheet.table.require(typed[None], field="case_columns")
    columns, are_only_ids = found.columns_for([CASE_COLUMN]), found.column_for("case") in typed
    if not (columns or are_only_ids):
        raise Refusal(
            "No column describes the cases. Say which do or, if the file has only their ids, "
            "upload the cases first and choose their case set.",
            code="missing_column",
            field="case_columns",
        )
    return [sheet.table.find(typed.get(name, name)) or typed[name] for name in columns]


def _rows(
    sheet: Sheet, found: Arrangement, names: Sequence[str], has_ids: bool
) -> list[tuple[str, ...]]:
    if has_ids != bool(found.column_for("case")):
        raise Refusal(
            "Either every file needs a column of case ids, or none may have one.",
            code="missing_column",
            field="file",
        )
    own = [sheet.export.find(name) or name for name in names]
    if has_ids:
        own.insert(0, found.column_for("case"))
    return list(zip(*map(sheet.table.column, own), strict=True))


def _suggested(table: InputTable, sheet: Sheet, id_column: str) -> list[Column]:
    corrections = {
        name: dict(own) for name, own in sheet.choices.case_columns.items() if table.find(name)
    }
    columns = suggest_columns(table, id_column=id_column, corrections=corrections)
    corrected = {
        table.require(name) for name, own in corrections.items() if {"type", "role"} & {*own}
    }
    # An attribute's levels may be whole sentences.
    return [
        column.changed(type="category", role="feature")
        if not id_column
        and column.type == "text"
        and column.name not in corrected
        and len(set(table.columns[column.name])) <= MAX_CATEGORIES
        else column
        for column in columns
    ]


def _among(stored: Cases, names: Sequence[str]) -> list[Column]:
    known = {column.name.casefold(): column for column in stored.columns}
    if unknown := [name for name in names if name.casefold() not in known]:
        raise Refusal(
            f"The study’s case set has no column {some(unknown)}.",
            code="unknown_column",
            field="case_columns",
        )
    return [known[name.casefold()].changed(name=name) for name in names]


def _likeness(case: CaseValues) -> tuple[tuple[str, str], ...]:
    # "a" and "A" may be two categories.
    texts = ((name.casefold(), as_text(value)) for name, value in case.items())
    return tuple(sorted((name, text.casefold() if len(text) > 1 else text) for name, text in texts))


def _matched(read: Mapping[str, CaseValues], cases: Cases, has_ids: bool) -> list[str]:
    """For each case that was read, the id of the one among `cases` that has the same values."""
    names = {name.casefold() for name in next(iter(read.values()))}
    own = {
        key: _likeness({name: value for name, value in case.items() if name.casefold() in names})
        for key, case in cases.values.items()
    }
    by_values = {likeness: key for key, likeness in own.items()}
    if not has_ids and len(by_values) < len(own):
        raise Refusal(
            "These columns do not tell the study’s cases apart. Give all of its columns.",
            code="missing_column",
            field="case_columns",
        )
    ids = []
    for key, case in read.items():
        ids.append(key if has_ids else by_values.get(_likeness(case), ""))
        if own.get(ids[-1]) != _likeness(case):
            which = quoted(key) if has_ids else f"of {some([*map(as_text, case.values())])}"
            raise Refusal(
                f"The study’s case set has no case {which} as this file describes it, and a case "
                "set never changes. Undo the earlier import, and import the files together.",
                code="unknown_case",
                field="file",
            )
    return ids
