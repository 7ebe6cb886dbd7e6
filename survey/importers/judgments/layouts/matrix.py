"""One question in each file: a row for each case, and a column for each respondent."""

import re

from survey.importers.doubts import Doubt, Way, option
from survey.importers.judgments.fields import CASE_WORDS, PERSON_FIELDS, RESPONDENT
from survey.importers.judgments.layouts.layout import Layout
from survey.importers.judgments.layouts.patterns import names_every_case
from survey.importers.judgments.layouts.summaries import named_summaries, unnamed_summaries
from survey.importers.judgments.sheet import Arrangement, Block, Sheet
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
    unsettled = [name for name in others if sheet.choices.renamed(name) is None]
    if summaries := named_summaries(sheet.table, unsettled):
        found.notes.append(
            f"Taken to sum up the respondents, and not to be one: {some(summaries)}."
        )
    left_out = {*summaries, *(name for name in others if sheet.choices.renamed(name) == "")}
    respondents = [name for name in others if name not in left_out]
    question = sheet.only_question(respondents, found)
    for name in others:
        usual, offered = RESPONDENT * (name not in left_out), {RESPONDENT: "A respondent"}
        sheet.source(name, [name], usual, offered, found, may_answer=False)
    found.doubts += _layout_doubts(sheet) or _summary_doubts(sheet, respondents)
    for name in respondents:
        try:
            columns = {"case": case_column, question: name}
            found.blocks.append(Block(columns, participant=check_id(name)))
        except ValueError as fault:
            found.faults.append(f"The header {quoted(name)} {fault}.")
    return found


def _layout_doubts(sheet: Sheet) -> list[Doubt]:
    if sheet.choices.layout:
        return []
    first, *others = sheet.table.names
    as_matrix = option("--layout", "matrix"), {"layout": "matrix"}
    if sheet.cases.find(first):
        question = (
            f"The first row of {quoted(sheet.name)} looks like the case {quoted(first)}. If it "
            "is, add a header that names the respondents."
        )
        return [Doubt(question, [Way("It is the header", *as_matrix)])]
    names_cases = any(word in CASE_WORDS for word in words_of(first))
    if names_cases or not others or _PERSON.match(others[0]) or not names_every_case(sheet, others):
        return []
    question = (
        f"In {quoted(sheet.name)}, both the first column and the headers ({some(others, 3)}) "
        "could name cases. What is a row?"
    )
    as_wide = option("--layout", "wide"), {"layout": "wide"}
    return [Doubt(question, [Way("A respondent", *as_wide), Way("A case", *as_matrix)])]


def _summary_doubts(sheet: Sheet, respondents: list[str]) -> list[Doubt]:
    return [
        Doubt(
            f"{quoted(name)} is the {statistic} of the other columns in every row. What is it?",
            [
                Way(words, option("--rename", f"{name}={target}"), {"renames": {name: target}})
                for words, target in (("A summary, to leave out", ""), ("A respondent", RESPONDENT))
            ],
        )
        for name, statistic in unnamed_summaries(sheet.table, respondents)
        if sheet.choices.renamed(name) is None
    ]


MATRIX = Layout(
    "matrix", "Matrix: a row for each case, a column for each respondent", recognises, arrange
)
