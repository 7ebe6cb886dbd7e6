"""What the import pages share: taking a file, and finding it again on the next page."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest

from survey.admin.access import researcher
from survey.domain.imports.pending import Pending, find_upload
from survey.importers.reader import check_size, naming, read_files, read_table
from survey.importers.reader.archive import SUFFIXES
from survey.rules.refusal import Refusal


class TableField(forms.FileField):
    """A file that the reader can read."""

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"accept": ",".join([*SUFFIXES, ".txt", ".zip"])}

    def validate(self, value: UploadedFile | None) -> None:
        super().validate(value)
        if value:
            try:
                with naming(str(value.name)):
                    check_size(value.size or 0)
                self.read(str(value.name), value.read())
            except Refusal as refusal:
                raise forms.ValidationError(list(refusal.reasons)) from None

    def read(self, name: str, content: bytes) -> object:
        with naming(name):
            return read_table(content)


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class TablesField(TableField):
    widget = SeveralFiles

    def read(self, name: str, content: bytes) -> object:
        return read_files(name, content)

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None]]


class MissingField(forms.CharField):
    def __init__(self, help_text: str) -> None:
        label, help_text = "Values that mean “missing”", f"Such as Unknown; -99. {help_text}"
        super().__init__(label=label, required=False, max_length=1_000, help_text=help_text)

    def clean(self, value: str) -> list[str]:
        return [part.strip() for part in super().clean(value).split(";") if part.strip()]


def own_upload(request: HttpRequest, token: str, purpose: str) -> Pending:
    if pending := find_upload(user=researcher(request), token=token, purpose=purpose):
        return pending
    raise Refusal("That upload is gone: it was imported, discarded, or left for over a day.")
