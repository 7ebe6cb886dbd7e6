"""One question in each file: a row for each case, and a column for each respondent."""

from survey.importers.judgments.fields import PERSON_FIELDS
from survey.importers.judgments.layouts.layout import Layout
from survey.importers.judgments.sheet import Arrangement, Block, Sheet
from survey.importers.reader import check_id, fold, quoted


def recognises(sheet: Sheet) -> bool:
    """Its first column lists cases, and no header speaks of participants or questions."""
    table, about_people = sheet.table, Arrangement()
    sheet.map_columns(table.names, PERSON_FIELDS, about_people, answers=False)
    if any(source.target for source in about_people.sources):
        return False
    headers = fold(" ".join(table.names[1:]))
    if any(fold(question.key) in headers for question in sheet.questions):
        return False
    ids = table.columns[table.names[0]]
    return sum(bool(sheet.cases.find(key)) for key in set(ids)) > len(ids) / 2


def arrange(sheet: Sheet) -> Arrangement:
    found = Arrangement()
    case_column, *others = sheet.table.names
    respondents = [name for name in others if sheet.choices.renamed(name) != ""]
    question = sheet.only_question(respondents, found)
    for name in respondents:
        try:
            columns = {"case": case_column, question: name}
            found.blocks.append(Block(columns, participant=check_id(name)))
        except ValueError as fault:
            found.faults.append(f"The header {quoted(name)} {fault}.")
    return found


MATRIX = Layout(
    "matrix", "Matrix: a row for each case, a column for each respondent", recognises, arrange
)
