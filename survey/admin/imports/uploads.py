"""What the import pages share: taking a file, and finding it again on the next page."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest

from survey.admin.access import researcher
from survey.domain.imports.pending import Pending, find_upload
from survey.importers.reader import check_size, read_table
from survey.rules.refusal import Refusal


class TableField(forms.FileField):
    """A file that the reader can read."""

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"accept": ".csv,.tsv,.txt,.xlsx"}

    def validate(self, value: UploadedFile | None) -> None:
        super().validate(value)
        if value:
            try:
                check_size(value.size or 0)
                read_table(value.read())
            except Refusal as refusal:
                reasons = [f"{value.name}: {reason}" for reason in refusal.reasons]
                raise forms.ValidationError(reasons) from None


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class TablesField(TableField):
    widget = SeveralFiles

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None]]


def own_upload(request: HttpRequest, token: str, purpose: str) -> Pending:
    if pending := find_upload(user=researcher(request), token=token, purpose=purpose):
        return pending
    raise Refusal("That upload is gone: it was imported, discarded, or left for over a day.")
