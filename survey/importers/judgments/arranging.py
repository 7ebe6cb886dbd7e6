"""From a tool's export to the rows that hold judgments, and what each of their columns is."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from survey.importers.judgments.completion import completion_doubts
from survey.importers.judgments.fields import BACKGROUND, CASE_COLUMN, PERSON_FIELDS
from survey.importers.judgments.layouts.long import LONG
from survey.importers.judgments.layouts.registry import layout_of
from survey.importers.judgments.layouts.wide import WIDE
from survey.importers.judgments.second_answers import ORDER, in_order, second_answer_doubts
from survey.importers.judgments.sheet import Arrangement, Layout, Sheet
from survey.importers.judgments.tools.export import NO_ANSWER
from survey.importers.reader import InputTable, fold, is_missing


class Arranged(NamedTuple):
    sheet: Sheet
    layout: Layout
    found: Arrangement


def arrange(sheet: Sheet) -> Arranged:
    sheet = _split(sheet.filtered())
    layout = layout_of(sheet)
    found = layout.arrange(sheet)
    found.doubts += sheet.export.doubts
    answering = found.columns_for(sheet.question_labels)
    named = [*answering, *found.columns_for([CASE_COLUMN, *sheet.asked_once])]
    sheet = sheet.with_table(sheet.table.blanking(sheet.choices.missing, named))
    found.later_doubts += completion_doubts(sheet, found)
    # Respondents without ids are known by their places, so every one of those must stay.
    if layout != WIDE or found.participant_column:
        sheet = sheet.with_table(_judgments(sheet, found, answering))
    if layout == LONG:
        found.later_doubts += second_answer_doubts(sheet, found)
    return Arranged(sheet, layout, found)


def _split(sheet: Sheet) -> Sheet:
    for name, by in sheet.choices.splits.items():
        if by and (column := sheet.export.find(name)):
            if fold(by) == ORDER and not sheet.export.find(by):
                labels = in_order(sheet, LONG.arrange(sheet), column)
            else:
                telling = sheet.export.find(by) or sheet.table.require(by, field="split")
                labels = sheet.table.column(telling)
            sheet = replace(sheet, export=sheet.export.splitting(column, labels).without(column))
    return sheet


def _judgments(sheet: Sheet, found: Arrangement, answering: list[str]) -> InputTable:
    """Without the rows that have no answer and, in a log, those of other screens than cases."""
    table, is_log = sheet.table, sheet.export.is_log
    naming_case = found.columns_for(["case"]) or found.columns_for([CASE_COLUMN])
    if is_log and naming_case:
        table = table.keeping(_filled(table, naming_case), "that name no case")
    if answering:
        keep = _filled(table, answering)
        if not (is_log or all(keep)):  # beside a case, “None” or “?” may be an answer
            typed = map(any, zip(*(table.columns[name] for name in answering), strict=True))
            has_case = _filled(table, naming_case) if naming_case else [True] * len(table)
            keep = [a or (b and c) for a, b, c in zip(keep, typed, has_case, strict=True)]
        table = table.keeping(keep, NO_ANSWER)
    return _with_facts(table, sheet, found)


def _filled(table: InputTable, names: Iterable[str]) -> list[bool]:
    """For each row, whether any of these columns has a value."""
    columns = [table.columns[name] for name in names]
    gaps = {cell for cells in columns for cell in set(cells) if is_missing(cell)}
    return [not gaps.issuperset(row) for row in zip(*columns, strict=True)]


def _with_facts(kept: InputTable, sheet: Sheet, found: Arrangement) -> InputTable:
    """What only a row that was passed over says of a person, such as their age, still counts."""
    whole = sheet.table
    if len(kept) == len(whole) or not (who := found.participant_column):
        return kept
    columns, people = dict(kept.columns), kept.columns[who]
    for name in found.columns_for([*PERSON_FIELDS, BACKGROUND, *sheet.asked_once]):
        stated = {one for one, cell in zip(people, columns[name], strict=True) if cell}
        rows = zip(whole.columns[who], whole.columns[name], strict=True)
        if facts := {one: cell for one, cell in rows if cell and one not in stated}:
            columns[name] = list(map(facts.get, people, columns[name]))
    return replace(kept, columns=columns)
