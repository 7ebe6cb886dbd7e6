"""A row for each judgment, as in the `judgments` export."""

from survey.importers.judgments.fields import JUDGMENT_FIELDS, PERSON_FIELDS
from survey.importers.judgments.layouts.layout import Layout
from survey.importers.judgments.sheet import Arrangement, Block, Sheet
from survey.importers.reader import some

MOST_PROFILES = 20  # in a task


def recognises(sheet: Sheet) -> bool:
    found = arrange(sheet)
    has_answers = any(map(found.column_for, sheet.question_labels))
    return has_answers or bool(found.column_for("case") and _names_people(found))


def arrange(sheet: Sheet) -> Arrangement:
    found = Arrangement()
    sheet.map_columns(sheet.table.names, PERSON_FIELDS | JUDGMENT_FIELDS, found, answers=True)
    _drop_unlikely_tasks(sheet, found)
    targets = (*sheet.question_labels, *JUDGMENT_FIELDS)
    columns = {target: column for target in targets if (column := found.column_for(target))}
    timer = columns.pop("seconds", "")
    found.blocks.append(Block(columns, timers=[timer] if timer else []))
    has_cases = "case" in columns or sheet.holds_cases
    for what, is_there in (("participant", _names_people(found)), ("case", has_cases)):
        if not is_there:
            found.faults.append(
                f"No column is mapped to “{what}”. The file has {some(sheet.table.names, 12)}."
            )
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


def _names_people(found: Arrangement) -> bool:
    return bool(found.column_for("participant") or found.column_for("recruiter_id"))


LONG = Layout("long", "Long: a row for each judgment", recognises, arrange)
