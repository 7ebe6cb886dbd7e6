"""What the import pages share: taking a file, and finding it again on the next page."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest

from survey.admin.access import researcher
from survey.domain.imports.pending import Pending, find_upload
from survey.importers.reader import InputTable, check_size, naming, read_files, read_table
from survey.importers.reader.archive import SUFFIXES, unpacked_size
from survey.rules.refusal import Refusal

GONE = "That upload is gone: it was imported, discarded, or left for over a day."
# A request deals with no more than this. A worker does the rest.
MOST_BYTES = 1_000_000
MOST_CELLS = 50_000


def is_large_file(*files: Any) -> bool:
    return sum(map(unpacked_size, files)) > MOST_BYTES


def have_many_cells(tables: Sequence[InputTable]) -> bool:
    return sum(len(table) * len(table.names) for table in tables) > MOST_CELLS


class TableField(forms.FileField):
    """A file that the reader can read. If it is large, it is left unread, and has no `tables`."""

    tables: Sequence[InputTable] = ()

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"accept": ",".join([*SUFFIXES, ".txt", ".zip"])}

    def validate(self, value: UploadedFile | None) -> None:
        super().validate(value)
        if value:
            try:
                with naming(str(value.name)):
                    check_size(value.size or 0)
                if not is_large_file(value):
                    self.tables = [*self.tables, *self.read(str(value.name), value.read())]
            except Refusal as refusal:
                raise forms.ValidationError(list(refusal.reasons)) from None

    def read(self, name: str, content: bytes) -> list[InputTable]:
        return [read_named(name, content)]


def tables_in(form: forms.Form) -> list[InputTable]:
    fields = (field for field in form.fields.values() if isinstance(field, TableField))
    return [table for field in fields for table in field.tables]


def is_long_list(form: forms.Form, most_rows: int) -> bool:
    """For a form with one file, which has a row for each person or case."""
    tables = tables_in(form)
    return not tables or have_many_cells(tables) or len(tables[0]) > most_rows


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class TablesField(TableField):
    widget = SeveralFiles

    def read(self, name: str, content: bytes) -> list[InputTable]:
        return [file.table for file in read_files(name, content)]

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None]]


class MissingField(forms.CharField):
    def __init__(self, help_text: str) -> None:
        label, help_text = "Values that mean “missing”", f"Such as Unknown; -99. {help_text}"
        super().__init__(label=label, required=False, max_length=1_000, help_text=help_text)

    def clean(self, value: str) -> list[str]:
        return [part.strip() for part in super().clean(value).split(";") if part.strip()]


def read_named(name: str, content: bytes, *, has_header: bool = True) -> InputTable:
    with naming(name):
        return read_table(content, has_header=has_header)


def own_upload(request: HttpRequest, token: str, purpose: str) -> Pending:
    if pending := find_upload(user=researcher(request), token=token, purpose=purpose):
        return pending
    raise Refusal(GONE)
