"""Finding the columns of a file of comparisons, and the cases that they name."""

import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import repeat

from survey.importers.doubts import Doubt, Undecided, Way, together
from survey.importers.judgments.choices import Choices
from survey.importers.judgments.codes import CODINGS
from survey.importers.judgments.completion import completion_doubts
from survey.importers.judgments.fields import JUDGMENT_FIELDS, PERSON_FIELDS, ImportField
from survey.importers.judgments.model_columns import (
    model_columns,
    question_of,
    unused_model_columns,
)
from survey.importers.judgments.sheet import Arrangement, Block, CaseIds, Sheet, Source
from survey.importers.judgments.tools.export import NO_ANSWER, ToolExport
from survey.importers.reader import (
    File,
    InputTable,
    check_id,
    fold,
    is_missing,
    plain,
    quoted,
    some,
)
from survey.rules.comparisons import ALIKE, CHOSEN, ODD, SIDES
from survey.rules.instrument import Instrument
from survey.rules.refusal import Refusal

VOTES = ("votes_left", "votes_right")
VOTERS = "all-voters"
WINNER = "winner"
ANSWERS = (CHOSEN, ALIKE, ODD)
DETAILS = ("selection", "showing", "position", "seconds", "submitted_at")
FIELDS = {
    "anchor": ImportField("A triplet’s reference case"),
    "left": ImportField("The first case", ("first",)),
    "right": ImportField("The second case", ("second",)),
    "third": ImportField("The third case, of which one is odd"),
    WINNER: ImportField("The case that was chosen, where its side is not known"),
    "loser": ImportField("The case that was not chosen"),
    CHOSEN: ImportField("The case that is more like the anchor"),
    ALIKE: ImportField("How alike a pair is"),
    ODD: ImportField("The odd one out", ("odd one out", "odd one", "oddball")),
    "votes_left": ImportField("How many chose the first", ("votes_first",)),
    "votes_right": ImportField("How many chose the second", ("votes_second",)),
    "selection": ImportField("How the cases came to be asked"),
    **{name: JUDGMENT_FIELDS[name] for name in DETAILS[1:]},
    **PERSON_FIELDS,
}


def arrange(file: File, choices: Choices, pair_scale: Collection[str]) -> tuple[Sheet, Arrangement]:
    """The rows that have an answer, and what each column holds."""
    export, found = ToolExport(file.table).unpacking(), Arrangement()
    if unused := [old for old in choices.renames if not export.find(old)]:
        why = f"There is nothing named {some(unused)} to rename."
        raise Refusal(why, code="unknown_column", field="rename")
    if unused := [name for name in choices.codes if name not in (*ANSWERS, *CODINGS)]:
        why = f"Codes are for {some(ANSWERS)}, and not for {some(unused)}."
        raise Refusal(why, code="unknown_question", field="code")
    sheet = Sheet(file.name, export, choices, Instrument(), CaseIds(()), {}).filtered()
    of_models = {one.column for one in model_columns(sheet)}
    names = [name for name in sheet.table.names if name not in of_models]
    sheet.map_columns(names, FIELDS, found, answers=False)
    if faults := [*found.faults, *unused_model_columns([sheet], choices)]:
        raise together(faults)
    _place_cases(found)
    _check_columns(found, sheet.table)
    _add_models(sheet, found)
    if doubts := list(completion_doubts(sheet, found)):
        raise Undecided(*doubts)
    export = _answered(_recoded(sheet, found), found, pair_scale)
    if found.column_for(VOTES[0]):
        export = _of_voters(export, found)
    return replace(sheet, export=export), found


def columns_of(found: Arrangement) -> dict[str, str]:
    """By what they hold. A winner is a left case that is always chosen."""
    columns = {source.target: source.columns[0] for source in found.sources}
    if WINNER in columns:
        columns |= {"left": columns[WINNER], CHOSEN: columns[WINNER]}
    return columns


def of_model(found: Arrangement, block: Block) -> dict[str, str]:
    """The same for a model's answers, which share only the cases with people's."""
    people = columns_of(found)
    return {name: people[name] for name in ("anchor", *SIDES) if name in people} | block.columns


def ids_in(sheet: Sheet, found: Arrangement) -> list[str]:
    """The cases that a file names, in an order that does not depend on its rows'."""
    cells = sheet.cells(found.columns_for([*SIDES, WINNER]))
    cells.update(
        cell for cell in sheet.cells(found.columns_for(["anchor"])) if not is_missing(cell)
    )
    ids = set()
    for cell in cells:
        with suppress(ValueError):  # which is listed, with its row, as the column is read
            # As pandas writes a number beside gaps, or a keyboard in East Asia its digits.
            is_number = re.fullmatch(r"\d+(\.0)?", check_id(cell))
            ids.add(fold(cell).removesuffix(".0") if is_number else cell)
    return sorted(ids, key=lambda key: (len(key), key))


def _place_cases(found: Arrangement) -> None:
    """Make the cases an anchor, a left and a right one, whichever way the file gives them."""
    has = {source.target: source for source in found.sources}
    moves = {}
    if has.keys() >= set(SIDES):  # a winner beside both sides only says which was chosen
        moves = {"loser": "", WINNER: "" if has.keys() & {*ANSWERS, *VOTES} else CHOSEN}
    elif CHOSEN in has:
        moves = {"loser": "", WINNER: ""}
    elif WINNER in has:
        moves = dict.fromkeys(("loser", "left"), "right")
        found.notes.append("The file does not say which side a case was on, so sides are drawn.")
    if ODD in has and "anchor" not in has:
        three = [has[name] for name in (*SIDES, "third") if name in has] or _numbered(found)
        for source, place in zip(three, ("anchor", *SIDES), strict=False):
            source.target = place
    else:
        for name, source in has.items():
            source.target = (moves | {"third": ""}).get(name, name)


def _numbered(found: Arrangement) -> list[Source]:
    """The one set of three columns named like stim1, stim2 and stim3, if there is just one."""
    families = defaultdict(list)
    for source in sorted(found.sources, key=lambda source: source.name):
        if not source.target and re.search(r"[\dabc]$", source.name, re.IGNORECASE):
            families[source.name[:-1]].append(source)
    threes = [family for family in families.values() if len(family) == 3]
    return threes[0] if len(threes) == 1 else []


def _check_columns(found: Arrangement, table: InputTable) -> None:
    has = columns_of(found)
    needed = [*SIDES]
    if has.keys() & set(VOTES):
        if has.keys() & set(ANSWERS):
            why = "The file has both counts of votes and single answers. Leave one out."
            raise Refusal(why, code="votes_and_answers", field="rename")
        needed += ["anchor", *VOTES]
    elif has.keys() >= {"anchor", *SIDES} and not has.keys() & set(ANSWERS):
        question = "The file has no column “chosen”, to say which case is more like the anchor."
        ways = [
            Way(f"It is always {quoted(has[side])}", "rename", [f"{has[side]}={WINNER}"])
            for side in SIDES
        ]
        ways.append(Way("Another column says", "rename", [f"COLUMN={CHOSEN}"], is_example=True))
        raise Undecided(Doubt("missing_column", question, ways))
    else:
        if not has.keys() & set(ANSWERS):
            needed.append(CHOSEN if "anchor" in has else ALIKE)
        elif ALIKE not in has:
            needed.append("anchor")
        if "recruiter_id" not in has:
            needed.append("participant")
    if missing := [name for name in needed if name not in has]:
        if ODD in has and missing != ["participant"]:
            missing = ["first", "second", "third"]
        raise Refusal(
            f"The file has no column {some(missing)}. It has {some(table.names, 12)}. If one of "
            "those holds it, rename that one.",
            code="missing_column",
            field="rename",
        )


def _add_models(sheet: Sheet, found: Arrangement) -> None:
    answered = [name for name in ANSWERS if name in columns_of(found)] or [CHOSEN]
    blocks: dict[str, Block] = {}
    for one in model_columns(sheet):
        block = blocks.setdefault(one.model, Block(model=one.model))
        block.columns[question_of(one, answered, found)] = one.column
    if found.faults:
        raise together(found.faults)
    found.blocks += blocks.values()


def _recoded(sheet: Sheet, found: Arrangement) -> ToolExport:
    answering = [(name, column) for name in ANSWERS for column in found.columns_for([name])]
    answering += [pair for block in found.blocks for pair in block.columns.items()]
    table = sheet.table.blanking(sheet.choices.missing, [column for _, column in answering])
    columns = dict(table.columns)
    for name, column in answering:
        if codes := {plain(code): new for code, new in sheet.choices.codes.get(name, {}).items()}:
            meanings = {cell: codes.get(plain(cell), cell) for cell in set(columns[column])}
            columns[column] = list(map(meanings.__getitem__, columns[column]))
    return replace(sheet.export, table=replace(table, columns=columns))


def _answered(export: ToolExport, found: Arrangement, pair_scale: Collection[str]) -> ToolExport:
    """“None” may be a point of the scale, and “NA” a case."""
    table, labels, columns = export.table, set(map(fold, pair_scale)), columns_of(found)
    chosen = table.column(name) if (name := found.column_for(CHOSEN)) else repeat("")
    sides = zip(*(table.column(columns[side]) for side in SIDES), strict=True)
    answers = zip(*map(table.column, found.columns_for([*ANSWERS, WINNER, *VOTES])), strict=True)
    keep = (
        any(not is_missing(cell) or fold(cell) in labels for cell in cells)
        or (choice != "" and choice in shown)
        for cells, choice, shown in zip(answers, chosen, sides, strict=False)
    )
    return export.keeping(keep, NO_ANSWER)


def _of_voters(export: ToolExport, found: Arrangement) -> ToolExport:
    """Counts of votes tell nothing of a single answer, and seldom who gave it."""
    for source in found.sources:
        if source.target in DETAILS:
            source.target = ""
    if found.participant_column:
        return export
    found.sources.append(Source(VOTERS, [VOTERS], "participant", {}))
    found.notes.append(
        f"The file does not say who voted, so all its votes go to one participant, “{VOTERS}”. "
        "Figures about single participants, such as their consistency, describe that crowd."
    )
    return export.adding(VOTERS, repeat(VOTERS, len(export.table)))
