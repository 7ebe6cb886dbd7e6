"""Finding the columns of a file of comparisons, and the cases that they name."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import repeat

from survey.importers.judgments.case_ids import CaseIds
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.fields import JUDGMENT_FIELDS, PERSON_FIELDS, ImportField
from survey.importers.judgments.sheet import Arrangement, Sheet, Source
from survey.importers.judgments.tools.export import NO_ANSWER, Export
from survey.importers.reader import File, check_id, fold, is_missing, quoted, some
from survey.rules.comparisons import ALIKE, CHOSEN, SIDES
from survey.rules.refusal import Refusal

VOTES = ("votes_left", "votes_right")
VOTERS = "all-voters"
DETAILS = ("selection", "showing", "position", "seconds", "submitted_at")
FIELDS = {
    "anchor": ImportField("A triplet’s reference case"),
    "left": ImportField("The first case", ("first",)),
    "right": ImportField("The second case", ("second",)),
    CHOSEN: ImportField("The case that is more like the anchor"),
    ALIKE: ImportField("How alike a pair is"),
    "votes_left": ImportField("How many chose the first", ("votes_first",)),
    "votes_right": ImportField("How many chose the second", ("votes_second",)),
    "selection": ImportField("How the cases came to be asked"),
    **{name: JUDGMENT_FIELDS[name] for name in DETAILS[1:]},
    **PERSON_FIELDS,
}


def arrange(
    file: File, renames: Mapping[str, str], pair_scale: Collection[str]
) -> tuple[Sheet, Arrangement]:
    """The rows that have an answer, and what each column holds."""
    table, choices, found = file.table, Choices.parse({"renames": renames}), Arrangement()
    if unused := [old for old in renames if not table.find(old)]:
        raise Refusal(f"There is nothing named {some(unused)} to rename.")
    sheet = Sheet(file.name, Export(table), choices, (), CaseIds(()), {})
    sheet.map_columns(table.names, FIELDS, found, answers=False)
    if found.faults:
        raise Refusal(*found.faults)
    if missing := _missing(found):
        raise Refusal(
            f"The file has no column {missing}. It has {some(table.names, 12)}. If one of those "
            "holds it, rename that one."
        )
    export = _answered(sheet.export, found, pair_scale)
    if found.column_for(VOTES[0]):
        export = _of_voters(export, found)
    return replace(sheet, export=export), found


def ids_in(sheet: Sheet, found: Arrangement) -> list[str]:
    """The cases that a file names, in an order that does not depend on its rows'."""
    cells = sheet.cells(found.columns_for(SIDES))
    cells.update(
        cell for cell in sheet.cells(found.columns_for(["anchor"])) if not is_missing(cell)
    )
    ids = set()
    for cell in cells:
        with suppress(ValueError):  # which is listed, with its row, as the column is read
            ids.add(re.sub(r"^(\d+)\.0$", r"\1", check_id(cell)))  # as pandas writes beside gaps
    return sorted(ids, key=lambda key: (len(key), key))


def _missing(found: Arrangement) -> str:
    has = {source.target for source in found.sources}
    needed = [*SIDES]
    if has.intersection(VOTES):
        if has & {CHOSEN, ALIKE}:
            raise Refusal("The file has both counts of votes and single answers. Leave one out.")
        needed += ["anchor", *VOTES]
    elif not has & {CHOSEN, ALIKE}:
        return f"{quoted(CHOSEN)}, for triplets, or {quoted(ALIKE)}, for pairs"
    else:
        needed += ["anchor"] * (ALIKE not in has) + ["participant"] * ("recruiter_id" not in has)
    return some([name for name in needed if name not in has])


def _answered(export: Export, found: Arrangement, pair_scale: Collection[str]) -> Export:
    """“None” may be a point of the scale, and “NA” a case."""
    table, labels = export.table, set(map(fold, pair_scale))
    chosen = table.column(name) if (name := found.column_for(CHOSEN)) else repeat("")
    sides = zip(*(table.column(found.column_for(side)) for side in SIDES), strict=True)
    answers = zip(*map(table.column, found.columns_for([CHOSEN, ALIKE, *VOTES])), strict=True)
    keep = (
        any(not is_missing(cell) or fold(cell) in labels for cell in cells)
        or (choice != "" and choice in shown)
        for cells, choice, shown in zip(answers, chosen, sides, strict=False)
    )
    return export.keeping(keep, NO_ANSWER)


def _of_voters(export: Export, found: Arrangement) -> Export:
    """Counts of votes tell nothing of a single answer, and seldom who gave it."""
    for source in found.sources:
        if source.target in DETAILS:
            source.target = ""
    if found.columns_for(["participant", "recruiter_id"]):
        return export
    found.sources.append(Source(VOTERS, [VOTERS], "participant", {}))
    found.notes.append(
        f"The file does not say who voted, so all its votes go to one participant, “{VOTERS}”. "
        "Figures about single participants, such as their consistency, describe that crowd."
    )
    return export.adding(VOTERS, repeat(VOTERS, len(export.table)))
