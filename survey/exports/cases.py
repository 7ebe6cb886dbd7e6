from django.db.models import QuerySet

from survey.exports.fields import CASE
from survey.exports.table import ExportTable, Field
from survey.models import Participant, Study
from survey.rules.columns import Column


def cases_table(study: Study, participants: QuerySet[Participant]) -> ExportTable:
    """The whole case set, judged or not, so that it can be imported again."""
    case_set = study.case_set
    names = [column.name for column in case_set.columns]
    stored = case_set.cases.order_by("pk").values_list("key", "values")
    rows = ((key, *map(values.get, names)) for key, values in stored.iterator())
    return ExportTable([CASE, *map(_field, case_set.columns)], rows, case_set.size)


def _field(column: Column) -> Field:
    unit = f", in {column.unit}" if column.unit else ""
    role = column.role.replace("_", " ")
    if column.protected:
        role = f"protected {role}"
    description = f"{column.title}{unit} ({role})."
    if column.type == "picture":
        description += " The name of the picture’s file, as it was uploaded."
    return Field(column.name, "number" if column.type == "number" else "string", description)
