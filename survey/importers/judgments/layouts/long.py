"""A row for each judgment, as in the `judgments` export."""

from survey.importers.judgments.fields import JUDGMENT_FIELDS, PERSON_FIELDS
from survey.importers.judgments.sheet import Arrangement, Block, Layout, Sheet
from survey.importers.reader import quoted, some

MOST_PROFILES = 20  # in a task


def recognises(sheet: Sheet) -> bool:
    found = arrange(sheet)
    has_answers = any(map(found.column_for, sheet.question_labels))
    return has_answers or bool(found.column_for("case") and found.participant_column)


def arrange(sheet: Sheet) -> Arrangement:
    found = Arrangement()
    sheet.map_columns(sheet.table.names, PERSON_FIELDS | JUDGMENT_FIELDS, found, answers=True)
    _drop_unlikely_tasks(sheet, found)
    targets = (*sheet.question_labels, *JUDGMENT_FIELDS)
    columns = {target: column for target in targets if (column := found.column_for(target))}
    timer = columns.pop("seconds", "")
    found.blocks.append(Block(columns, timers=[timer] if timer else []))
    has_cases = "case" in columns or sheet.holds_cases
    for what, is_there in (("participant", found.participant_column), ("case", has_cases)):
        if not is_there:
            why = f"No column is mapped to “{what}”. The file has {some(sheet.table.names, 12)}."
            found.fault(why, code="missing_column", field="rename")
    for column in found.columns_for(sheet.question_labels):
        if column in sheet.export.of_respondents:
            why = f"{quoted(column)} has one answer for all tasks. Name a column for each task."
            found.fault(why, code="task_columns", field="task_columns")
    return found


def _drop_unlikely_tasks(sheet: Sheet, found: Arrangement) -> None:
    """Elsewhere a task is a kind of screen, and a profile is a case. Those are left out."""
    usual = {
        source.target: source
        for source in found.sources
        if source.target in sheet.fields(JUDGMENT_FIELDS)
        and sheet.choices.renamed(source.name) is None
    }
    if task := usual.get("task"):
        are_numbered = all(cell[-1].isdigit() for cell in sheet.cells(task.columns) - {""})
        if not (are_numbered or (sheet.holds_cases and not sheet.export.is_log)):
            task.target = ""
    place = usual.get("profile")
    if place and (not found.column_for("task") or len(sheet.cells(place.columns)) > MOST_PROFILES):
        place.target = ""


LONG = Layout("long", "Long: a row for each judgment", recognises, arrange)
