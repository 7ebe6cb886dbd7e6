"""Making a case set from a researcher's file, and deleting one."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from django.core.files import File
from django.db import transaction
from django.db.models import ProtectedError

from survey.domain.design.case_sets import check_short_name, store_case_set
from survey.importers.cases.columns import CaseChoices, chosen_columns, read_case_file, rows_chosen
from survey.importers.cases.describing import explain
from survey.importers.cases.values import read_cases, with_event
from survey.importers.doubts import Doubt, Undecided
from survey.importers.pictures.encoding import encoding_all
from survey.importers.pictures.files import TAKEN, PictureFiles
from survey.importers.pictures.matching import (
    explain_pictures,
    find_pictures,
    pictures_wanted,
    table_of,
    with_picture_columns,
)
from survey.importers.reader import InputTable, RawFile
from survey.models import CaseSet, Researcher
from survey.rules.progress import OnProgress, ignore_progress
from survey.rules.refusal import Refusal
from work.files import delete_on_commit


@contextmanager
def opened_pictures(source: Path | File | None) -> Iterator[PictureFiles | None]:
    """Those in a zip file, or in a folder that a command names."""
    if source is None:
        yield None
    elif isinstance(source, Path) and source.is_dir():
        yield PictureFiles.in_folder(source)
    else:
        with source.open("rb") as file:
            yield PictureFiles.in_zip(file)


def import_cases(
    *,
    file: RawFile | None,
    choices: CaseChoices,
    user: Researcher,
    pictures: PictureFiles | None = None,
    on_progress: OnProgress = ignore_progress,
) -> tuple[CaseSet, list[str]]:
    """Store a file as a case set, and say what was assumed. Importing it again changes nothing.

    With pictures and no file, each picture is a case.
    """
    table, doubt = read_rows(file, pictures, choices)
    if doubt:
        raise Undecided(doubt)
    if pictures:
        choices = with_picture_columns(table, pictures, choices)
    return store_cases(
        table=table, choices=choices, user=user, pictures=pictures, on_progress=on_progress
    )


def read_rows(
    file: RawFile | None, pictures: PictureFiles | None, choices: CaseChoices
) -> tuple[InputTable, Doubt | None]:
    """The rows to import, and any doubt of the header."""
    if file:
        return read_case_file(file, choices)
    if pictures:
        return rows_chosen(table_of(pictures), choices), None
    raise Refusal("Give a file of cases, pictures, or both.", code="required", field="file")


def preview_pictures(table: InputTable, pictures: PictureFiles, choices: CaseChoices) -> list[str]:
    """What the import would say of them, as far as their names tell."""
    table, _, columns = chosen_columns(table, choices)
    found = find_pictures(table, columns, pictures)
    kept = {*found.values(), *(one for one in pictures.files if one.casefold().endswith(TAKEN))}
    return explain_pictures(table, columns, pictures, found, kept)


def store_cases(
    *,
    table: InputTable,
    choices: CaseChoices,
    user: Researcher,
    pictures: PictureFiles | None,
    on_progress: OnProgress,
) -> tuple[CaseSet, list[str]]:
    check_short_name(choices.name)  # before the pictures, which take long
    table, id_column, columns = chosen_columns(table, choices)
    found = find_pictures(table, columns, pictures) if pictures else {}
    columns, cases = read_cases(table, id_column=id_column, columns=columns, pictures=found)
    columns = with_event(columns, cases, choices.positive)
    notes = explain(table, id_column=id_column, columns=columns, size=len(cases))
    store = partial(store_case_set, name=choices.name, owner=user, columns=columns, cases=cases)
    if pictures is None:
        return store(), notes + pictures_wanted(table)
    with encoding_all(pictures, set(found.values()), on_progress) as encoded:
        kept = [picture.name for picture in encoded]
        return store(pictures=encoded), notes + explain_pictures(
            table, columns, pictures, found, kept
        )


def delete_case_set(*, case_set: CaseSet, user: Researcher) -> None:
    if case_set.owner != user:
        raise Refusal(
            "Only the researcher who uploaded a case set can delete it.", code="not_owner"
        )
    try:
        with transaction.atomic():
            delete_on_commit(case_set.pictures.values_list("file", flat=True))
            case_set.delete()
    except ProtectedError:
        raise Refusal(
            f"“{case_set}” cannot be deleted: a study or an analysis uses it.", code="in_use"
        ) from None
