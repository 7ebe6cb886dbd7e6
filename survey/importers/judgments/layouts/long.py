"""A row for each judgment, as in the `judgments` export."""

from survey.importers.judgments.fields import JUDGMENT_FIELDS, PERSON_FIELDS
from survey.importers.judgments.model_columns import model_columns, question_of
from survey.importers.judgments.sheet import Arrangement, Block, Layout, Sheet
from survey.importers.reader import quoted, some

MOST_PROFILES = 20  # in a task


def recognises(sheet: Sheet) -> bool:
    found = arrange(sheet)
    has_answers = any(map(found.column_for, sheet.question_labels))
    return has_answers or bool(found.column_for("case") and found.participant_column)


def arrange(sheet: Sheet) -> Arrangement:
    found = Arrangement()
    of_models = {one.column for one in model_columns(sheet)}
    names = [name for name in sheet.table.names if name not in of_models]
    sheet.map_columns(names, PERSON_FIELDS | JUDGMENT_FIELDS, found, answers=True)
    _drop_unlikely_tasks(sheet, found)
    targets = (*sheet.question_labels, *JUDGMENT_FIELDS)
    columns = {target: column for target in targets if (column := found.column_for(target))}
    timer = columns.pop("seconds", "")
    found.blocks.append(Block(columns, timers=[timer] if timer else []))
    _add_models(sheet, found, columns)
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


def _add_models(sheet: Sheet, found: Arrangement, people: dict[str, str]) -> None:
    """A block for each model, which shares the people's columns that say what a page showed."""
    shared = {name: own for name, own in people.items() if name in ("case", "task", "profile")}
    answered = [key for key in sheet.question_labels if key in people]
    blocks: dict[str, Block] = {}
    for one in model_columns(sheet):
        one = one._replace(question=sheet.question_named(one.question) or one.question)
        key = question_of(one, answered, found) if answered else ""
        offered = {key: f"The answers of the language model {one.model}"} if key else {}
        if sheet.source(one.column, [one.column], key, offered, found, may_answer=False).target:
            block = blocks.setdefault(one.model, Block(dict(shared), model=one.model))
            if block.columns.setdefault(key, one.column) != one.column:
                why = f"Two columns cannot both hold the answers of {quoted(one.model)} to {key}."
                found.fault(why, code="target_taken", field="model_column")
    found.blocks += blocks.values()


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
