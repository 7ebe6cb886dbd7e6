"""One question in each file: a row for each case, and a column for each respondent."""

import re

from survey.importers.doubts import Doubt, Way
from survey.importers.judgments.fields import CASE_WORDS, PERSON_FIELDS, RESPONDENT
from survey.importers.judgments.layouts.patterns import cases_named
from survey.importers.judgments.layouts.summaries import is_named_summary, summaries
from survey.importers.judgments.model_columns import model_columns
from survey.importers.judgments.sheet import Arrangement, Block, Layout, Sheet
from survey.importers.judgments.times import is_time
from survey.importers.reader import check_id, fold, quoted, some, words_of

_PERSON = re.compile(r"(rater|respondent|participant|subject|judge|worker|[rps])[\W_]*\d", re.I)


def recognises(sheet: Sheet) -> bool:
    """Its first column lists cases, and no header speaks of participants or questions."""
    table, about_people = sheet.table, Arrangement()
    sheet.map_columns(table.names, PERSON_FIELDS, about_people, answers=False)
    if any(source.target for source in about_people.sources):
        return False
    headers = fold(" ".join(table.names[1:]))
    # A short key, such as a new question may have, is part of many a name by chance.
    keys = (fold(question.key) for question in sheet.questions)
    if any(key in headers if len(key) > 3 else key in headers.split() for key in keys):
        return False
    ids = table.columns[table.names[0]]
    return sum(bool(sheet.cases.find(key)) for key in set(ids)) > len(ids) / 2


def arrange(sheet: Sheet) -> Arrangement:
    found = Arrangement()
    case_column, *others = sheet.table.names
    models = {one.column: one.model for one in model_columns(sheet)}
    unsettled = [n for n in others if sheet.choices.renamed(n) is None and n not in models]
    if named := list(filter(is_named_summary, unsettled)):
        found.notes.append(f"Taken to sum up the respondents, and not to be one: {some(named)}.")
    left_out = {*named, *(name for name in others if sheet.choices.renamed(name) == "")}
    respondents = [name for name in others if name not in left_out]
    question = sheet.only_question(respondents, found)
    for name in others:
        usual, offered = "" if name in left_out else RESPONDENT, {RESPONDENT: "A respondent"}
        sheet.source(name, [name], usual, offered, found, may_answer=False)
    people = [name for name in respondents if name not in models]
    found.doubts += _layout_doubts(sheet) or _summary_doubts(sheet, people)
    for name in respondents:
        try:
            columns = {"case": case_column, question: name}
            block = Block(columns, participant=check_id(name), model=models.get(name, ""))
            found.blocks.append(block)
        except ValueError as fault:
            found.fault(f"The header {quoted(name)} {fault}.", code="bad_header", field="file")
    return found


def _layout_doubts(sheet: Sheet) -> list[Doubt]:
    if sheet.choices.layout:
        return []
    first, *others = sheet.table.names
    if sheet.cases.find(first):
        question = (
            f"The first row of {quoted(sheet.name)} looks like the case {quoted(first)}. If it "
            "is, add a header that names the respondents."
        )
        return [Doubt("header", question, [Way("It is the header", "layout", ["matrix"])])]
    if any(word in CASE_WORDS for word in words_of(first)) or any(map(_PERSON.match, others[:1])):
        return []
    # Respondents are often numbered as cases are, so the first column alone shows little.
    has_times = any(is_time(sheet.table.columns[name][0]) for name in others)
    if not (has_times or len(cases_named(sheet, others)) >= min(2, len(others) or 1)):
        return []
    question = (
        f"In {quoted(sheet.name)}, the first column, {quoted(first)}, could name cases or "
        f"respondents. The others are {some(others, 10)}. What is a row?"
    )
    rows = {"A respondent": "wide", "A case": "matrix", "One judgment": "long"}
    ways = [Way(words, "layout", [layout]) for words, layout in rows.items()]
    return [Doubt("layout", question, ways)]


def _summary_doubts(sheet: Sheet, respondents: list[str]) -> list[Doubt]:
    return [
        Doubt(
            "summary_column",
            f"In every row, {quoted(name)} follows the {statistic} of the respondents beside it. "
            "What is it?",
            [
                Way("A summary, to leave out", "rename", [f"{name}="]),
                Way("A respondent", "rename", [f"{name}={RESPONDENT}"]),
            ],
        )
        for name, statistic in summaries(sheet.table, respondents).items()
        if sheet.choices.renamed(name) is None
    ]


MATRIX = Layout(
    "matrix", "Matrix: a row for each case, a column for each respondent", recognises, arrange
)
