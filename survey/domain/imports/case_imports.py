"""Making a case set from a researcher's file, and deleting one."""

from collections.abc import Sequence

from django.db.models import ProtectedError

from survey.domain.design.case_sets import store_case_set
from survey.importers.cases import explain, read_cases, with_event
from survey.importers.reader import InputTable
from survey.models import CaseSet, Researcher
from survey.rules.columns import Column
from survey.rules.refusal import Refusal


def import_cases(
    *,
    name: str,
    table: InputTable,
    id_column: str,
    columns: Sequence[Column],
    user: Researcher,
    positive: str = "",
) -> tuple[CaseSet, list[str]]:
    """Store a table as a case set, and say what was assumed. Importing it again changes nothing."""
    columns, cases = read_cases(table, id_column=id_column, columns=columns)
    columns = with_event(columns, cases, positive)
    case_set = store_case_set(name=name, owner=user, columns=columns, cases=cases)
    return case_set, explain(table, id_column=id_column, columns=columns, size=len(cases))


def delete_case_set(*, case_set: CaseSet, user: Researcher) -> None:
    if case_set.owner != user:
        raise Refusal(
            "Only the researcher who uploaded a case set can delete it.", code="not_owner"
        )
    try:
        case_set.delete()
    except ProtectedError:
        raise Refusal(
            f"“{case_set}” cannot be deleted: a study or an analysis uses it.", code="in_use"
        ) from None
