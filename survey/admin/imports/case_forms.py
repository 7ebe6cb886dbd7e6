from collections.abc import Iterator
from typing import Any

from django import forms

from survey.admin.imports.uploads import TableField
from survey.importers.cases import suggest_column, suggest_columns, suggest_id
from survey.importers.reader import InputTable, examples
from survey.rules.columns import Column

# Each column has four fields, and Django takes a thousand in one request.
MAX_CORRECTABLE = 240
TYPES = [("number", "Number"), ("category", "Category"), ("text", "Text")]
ROLES = [
    ("feature", "Feature"),
    ("detail", "Detail"),
    ("outcome", "Outcome"),
    ("score", "Score"),
    ("skip", "Leave out"),
]


class CaseFileForm(forms.Form):
    file = TableField(help_text="CSV, TSV or xlsx, with a header and then a row for each case.")
    name = forms.SlugField(
        max_length=60,
        required=False,
        help_text="Letters, digits, hyphens and underscores. Left empty, it is the file’s name.",
    )


class ColumnsForm(forms.Form):
    """A table's columns as suggested, to be corrected."""

    name = forms.SlugField(max_length=60)
    id_column = forms.ChoiceField(
        label="Ids", required=False, help_text="Judgments refer to cases by these ids."
    )

    def __init__(self, data: Any, *, table: InputTable, name: str) -> None:
        id_column = suggest_id(table)
        super().__init__(data, initial={"name": name, "id_column": id_column})
        self.table = table
        self.fields["id_column"].choices = [  # type: ignore[attr-defined]
            ("", "None: number the cases from 1"),
            *((name, name) for name in table.names),
        ]
        self.suggested = {c.name: c for c in suggest_columns(table, id_column=id_column)}
        for place, heading in enumerate(table.names[:MAX_CORRECTABLE]):
            self._add_fields(place, heading)

    def rows(self) -> Iterator[dict[str, Any]]:
        for place, name in enumerate(self.table.names[:MAX_CORRECTABLE]):
            yield {
                "name": name,
                "is_id": name == self["id_column"].value(),
                "examples": examples(self.table.columns[name]),
                "fields": [self[f"{a}_{place}"] for a in ("type", "role", "protected", "label")],
            }

    def columns(self) -> list[Column]:
        columns = []
        for place, name in enumerate(self.table.names):
            if name == self.cleaned_data["id_column"]:
                continue
            if place >= MAX_CORRECTABLE:
                columns += [self.suggested[name]] if name in self.suggested else []
            elif self.cleaned_data[f"role_{place}"] != "skip":
                aspects = ("type", "role", "protected", "label")
                chosen = {aspect: self.cleaned_data[f"{aspect}_{place}"] for aspect in aspects}
                columns.append(Column.parse({"name": name, **chosen}))
        return columns

    def _add_fields(self, place: int, name: str) -> None:
        column = self.suggested.get(name) or suggest_column(self.table, name)
        role = column.role if name in self.suggested else "skip"
        fields = {
            "type": forms.ChoiceField(choices=TYPES, initial=column.type),
            "role": forms.ChoiceField(choices=ROLES, initial=role),
            "protected": forms.BooleanField(required=False, initial=column.protected),
            "label": forms.CharField(required=False, max_length=1_000, initial=column.label),
        }
        for aspect, field in fields.items():
            field.widget.attrs["aria-label"] = f"{aspect.capitalize()}: {name}"
            self.fields[f"{aspect}_{place}"] = field
