"""A row for each respondent, and a column for each case and question, as survey tools export."""

import re
from collections import defaultdict
from typing import NamedTuple

from survey.importers.doubts import Doubt, Way
from survey.importers.judgments.fields import CASE_WORDS, PERSON_FIELDS, ImportField
from survey.importers.judgments.layouts.patterns import Pattern, suggest_pattern
from survey.importers.judgments.sheet import Arrangement, Block, Layout, Sheet
from survey.importers.reader import fold, quoted, some

_TIMER = re.compile(r".*page submit|seconds")
_LOOPED = re.compile(r"A?\d+_")  # SPSS allows no name to start with a digit
_CLICKS = re.compile(r".*(first click|last click|click count)")
_REMEDY = "Give a loop map: a file with the columns loop and case."
_OTHER_CODES = f"Are these other codes for its cases? {_REMEDY}"
# In a row for each respondent, a bare "id" can only be theirs.
_WHO = PERSON_FIELDS["participant"]
_FIELDS = PERSON_FIELDS | {"participant": ImportField(_WHO.label, (*_WHO.headers, "id"))}


class Header(NamedTuple):
    column: str
    case: str  # as the header gives it, which in a loop is the loop's row
    question: str


def recognises(sheet: Sheet) -> bool:
    return bool(suggest_pattern(sheet))


def arrange(sheet: Sheet) -> Arrangement:
    found = Arrangement(pattern=sheet.choices.pattern or suggest_pattern(sheet))
    try:
        pattern = Pattern(found.pattern or "{case}_{question}")
    except ValueError as fault:
        found.fault(str(fault), code="bad_pattern", field="pattern")
        return found

    split = {name: _split(sheet, pattern, name) for name in sheet.table.names}
    by_question: dict[str, list[Header]] = defaultdict(list)
    for header in filter(None, split.values()):
        is_left_out = sheet.choices.renamed(header.column) == ""
        if not (is_left_out or _CLICKS.fullmatch(fold(header.question))):
            by_question[fold(header.question)].append(header)
    if not by_question:
        what = "a row of the loop map" if sheet.loop_map else "a case of the case set"
        why = (
            f"No header fits the pattern {quoted(found.pattern or '{case}_{question}')} and names "
            f"{what}. The headers are {some(sheet.table.names)}."
        )
        if sheet.loop_map:
            found.fault(why, code="no_header_fits", field="pattern")
        else:
            found.fault(f"{why} {_OTHER_CODES}", code="no_header_fits", field="loop_map")
    is_sole = sum(not _TIMER.fullmatch(name) for name in by_question) == 1
    targeted = [
        (header, target)
        for headers in by_question.values()
        for target in [_target(sheet, headers, found, is_sole)]
        for header in headers
    ]
    _add_blocks(sheet, pattern, targeted, found)
    others = [name for name, header in split.items() if header is None]
    sheet.map_columns(others, _FIELDS, found, answers=False)
    return found


def _split(sheet: Sheet, pattern: Pattern, column: str) -> Header | None:
    """A header's likeliest reading, provided that it names a case or a question."""

    def evidence(header: Header) -> tuple[bool, bool]:
        is_question = sheet.question_named(header.question) or sheet.choices.renamed(
            header.question
        )
        is_case = header.case.isdecimal() if pattern.is_loop else sheet.cases.find(header.case)
        is_case = is_case or sheet.case_in_header(header.case)
        # With one question and a fixed start, as in Case_{case}, fitting is evidence enough.
        return bool(is_question or (not header.question and header.case != column)), bool(is_case)

    readings = (Header(column, *parts) for parts in pattern.splits(column))
    best = max(readings, key=evidence, default=None)
    return best if best and any(evidence(best)) else None


def _target(sheet: Sheet, headers: list[Header], found: Arrangement, is_sole: bool) -> str:
    name, columns = headers[0].question, [header.column for header in headers]
    if not name:
        return sheet.only_question(columns, found)
    usual = sheet.question_named(name) or ("seconds" if _TIMER.fullmatch(fold(name)) else "")
    # Case_5 names a case, and no question. So may Flat 5, in a file that is known to be wide.
    choices = sheet.choices
    is_wide = choices.layout or choices.pattern or sheet.loop_map
    is_asked = choices.questions or choices.renamed(sheet.name)
    if not usual and (fold(name) in CASE_WORDS or (is_sole and is_wide and is_asked)):
        usual = sheet.usual_question(columns)
    offered = sheet.question_labels | {"seconds": "Seconds on the page"}
    return sheet.source(name, columns, usual, offered, found).target


def _add_blocks(
    sheet: Sheet, pattern: Pattern, targeted: list[tuple[Header, str]], found: Arrangement
) -> None:
    answered = [(header, target) for header, target in targeted if target not in ("", "seconds")]
    is_looped = any(sheet.export.loop_rows.get(one.column) == one.case for one, _ in answered)
    if (pattern.is_loop or is_looped) and not sheet.loop_map:
        why = "The numbers in these headers are rows of a Qualtrics loop, and not case ids."
        found.fault(f"{why} {_REMEDY}", code="needs_loop_map", field="loop_map")
        return
    numbered = [header.column for header, _ in answered if _LOOPED.match(header.column)]
    if numbered and sheet.export.may_loop and not (sheet.loop_map or sheet.choices.pattern):
        question = f"The numbers in {some(numbered, 3)} may be rows of a Qualtrics loop. Are they?"
        ways = [
            Way("They are case ids", "pattern", [found.pattern]),
            Way("They are. Give a loop map", "loop_map", ["loop.csv"], is_example=True),
        ]
        found.doubts.append(Doubt("may_be_loop", question, ways))
        return

    blocks: dict[str, list[Block]] = defaultdict(list)
    unknown = {}
    for header, target in answered:
        if not (case := sheet.case_in_header(header.case)):
            unknown[header.case] = header.column
            continue
        # Two columns may ask one question, each in its own branch of the survey.
        own = blocks[header.case]
        if not (block := next((block for block in own if target not in block.columns), None)):
            own.append(block := Block(case=case))
        block.columns[target] = header.column
    for header, target in targeted:
        if target == "seconds":
            for block in blocks.get(header.case, []):
                block.timers.append(header.column)
    found.blocks += [block for own in blocks.values() for block in own]
    if unknown:
        lacking = "loop rows that the loop map" if sheet.loop_map else "cases that the case set"
        advice = "" if sheet.loop_map else f" {_OTHER_CODES}"
        why = f"These headers name {lacking} lacks: {some(unknown.values())}.{advice}"
        found.fault(why, code="unknown_case", field="loop_map")


WIDE = Layout("wide", "Wide: a row for each respondent", recognises, arrange)
