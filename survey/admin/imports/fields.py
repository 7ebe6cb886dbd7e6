"""The fields that the import pages share."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from survey.domain.imports.sizes import is_large_file
from survey.importers.reader import (
    InputTable,
    RawFile,
    check_size,
    naming,
    quoted,
    read_files,
)
from survey.importers.reader.archive import JSON_SUFFIXES, SUFFIXES
from survey.rules.refusal import Refusal

TYPES = [("number", "Number"), ("category", "Category"), ("text", "Text")]
ROLES = [
    ("feature", "Feature"),
    ("detail", "Detail"),
    ("outcome", "Outcome"),
    ("score", "Score"),
    ("held_out", "Held out"),
    ("skip", "Leave out"),
]


class TableField(forms.FileField):
    """A file that the reader can read. If it is large, it is left unread, and has no `tables`."""

    tables: Sequence[InputTable] = ()

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"accept": ",".join([*SUFFIXES, *JSON_SUFFIXES, ".txt", ".zip"])}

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
        return [RawFile(name, content).read().table]


def tables_in(form: forms.Form) -> list[InputTable]:
    fields = (field for field in form.fields.values() if isinstance(field, TableField))
    return [table for field in fields for table in field.tables]


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class TablesField(TableField):
    widget = SeveralFiles

    def read(self, name: str, content: bytes) -> list[InputTable]:
        return [file.table for file in read_files(name, content)]

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None]]


class ListField(forms.CharField):
    """Values with semicolons between."""

    def __init__(self, label: str, help_text: str) -> None:
        super().__init__(label=label, required=False, max_length=5_000, help_text=help_text)

    def prepare_value(self, value: Any) -> Any:
        return "; ".join(value) if isinstance(value, list | tuple) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)

    def clean(self, value: str) -> list[str]:
        return [part.strip() for part in super().clean(value).split(";") if part.strip()]


class MissingField(ListField):
    def __init__(self, help_text: str) -> None:
        super().__init__("Values that mean “missing”", f"Such as Unknown; -99. {help_text}")


class PairsField(ListField):
    def clean(self, value: str) -> list[str]:
        pairs = super().clean(value)
        if faulty := [one for one in pairs if "=" not in one[1:] or len(one) > 1_000]:
            raise forms.ValidationError(
                f"{quoted(faulty[0])} needs a name, then “=”, then a value."
            )
        return pairs


class RowsForm(forms.Form):
    only = PairsField("Read only the rows where", "Optional. Such as phase=test; split=train.")
    skip = PairsField("Leave out the rows where", "Optional. Such as kind=check; id=pilot.")

    def rows_chosen(self) -> dict[str, list[str]]:
        return {name: self.cleaned_data[name] for name in ("only", "skip")}


class ModelsForm(forms.Form):
    origin = forms.ChoiceField(
        label="Who answered",
        choices=[("", "People"), ("model", "Language models, named by the participants’ ids")],
        required=False,
        help_text="A model’s answers never enter people’s results.",
    )
    model_column = PairsField(
        "Columns of a language model’s answers",
        "Optional, where they stand beside people’s. Give its name, as in gpt_answer=gpt-4o.",
    )


class EventField(forms.CharField):
    def __init__(self) -> None:
        super().__init__(
            required=False,
            max_length=1_000,
            label="The event that scores predict",
            help_text=(
                "One of the outcome’s two values. It can be left empty if it is 1, yes, true, "
                "positive or high."
            ),
        )


def column_fields(
    name: str, aspects: Mapping[str, str], types: Sequence[tuple[str, str]] = TYPES
) -> dict[str, forms.Field]:
    """For correcting what is suggested of a case's column."""
    fields = {
        "type": forms.ChoiceField(choices=types, initial=aspects["type"]),
        "role": forms.ChoiceField(choices=ROLES, initial=aspects["role"]),
        "protected": forms.BooleanField(required=False, initial=aspects["protected"] == "True"),
        "label": forms.CharField(required=False, max_length=1_000, initial=aspects["label"]),
    }
    for aspect, field in fields.items():
        field.widget.attrs["aria-label"] = f"{aspect.capitalize()}: {name}"
    return fields
