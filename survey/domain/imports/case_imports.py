"""Making a case set from a researcher's file, and deleting one."""

from django.db.models import ProtectedError

from survey.domain.design.case_sets import store_case_set
from survey.importers.cases import (
    CaseChoices,
    chosen_columns,
    explain,
    read_case_file,
    read_cases,
    with_event,
)
from survey.importers.doubts import Undecided
from survey.importers.reader import InputTable, RawFile
from survey.models import CaseSet, Researcher
from survey.rules.refusal import Refusal


def import_cases(
    *, file: RawFile, choices: CaseChoices, user: Researcher
) -> tuple[CaseSet, list[str]]:
    """Store a file as a case set, and say what was assumed. Importing it again changes nothing."""
    table, doubt = read_case_file(file, choices)
    if doubt:
        raise Undecided(doubt)
    return store_cases(table=table, choices=choices, user=user)


def store_cases(
    *, table: InputTable, choices: CaseChoices, user: Researcher
) -> tuple[CaseSet, list[str]]:
    table, id_column, columns = chosen_columns(table, choices)
    columns, cases = read_cases(table, id_column=id_column, columns=columns)
    columns = with_event(columns, cases, choices.positive)
    case_set = store_case_set(name=choices.name, owner=user, columns=columns, cases=cases)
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
