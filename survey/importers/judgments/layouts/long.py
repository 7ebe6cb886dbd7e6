"""A row for each judgment, as in the `judgments` export."""

from survey.importers.judgments.fields import JUDGMENT_FIELDS, PERSON_FIELDS
from survey.importers.judgments.layouts.layout import Layout
from survey.importers.judgments.sheet import Arrangement, Block, Sheet
from survey.importers.reader import some


def recognises(sheet: Sheet) -> bool:
    found = arrange(sheet)
    has_answers = any(map(found.column_for, sheet.question_labels))
    return has_answers or bool(found.column_for("case") and _names_people(found))


def arrange(sheet: Sheet) -> Arrangement:
    found = Arrangement()
    sheet.map_columns(sheet.table.names, PERSON_FIELDS | JUDGMENT_FIELDS, found, answers=True)
    targets = (*sheet.question_labels, *JUDGMENT_FIELDS)
    columns = {target: column for target in targets if (column := found.column_for(target))}
    timer = columns.pop("seconds", "")
    found.blocks.append(Block(columns, timers=[timer] if timer else []))
    for what, is_there in (("participant", _names_people(found)), ("case", "case" in columns)):
        if not is_there:
            found.faults.append(
                f"No column is mapped to “{what}”. The file has {some(sheet.table.names, 12)}."
            )
    return found


def _names_people(found: Arrangement) -> bool:
    return bool(found.column_for("participant") or found.column_for("recruiter_id"))


LONG = Layout("long", "Long: a row for each judgment", recognises, arrange)
