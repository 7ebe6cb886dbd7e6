from collections.abc import Collection, Iterator
from typing import Any

from django import forms

from survey.admin.imports.uploads import MissingField, RowsForm, TableField
from survey.importers.cases import corrected, suggest_column, suggest_columns, suggest_id
from survey.importers.doubts import Doubt
from survey.importers.leaks import leaking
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
    ("held_out", "Held out"),
    ("skip", "Leave out"),
]
ASPECTS = ("type", "role", "protected", "label")


def column_fields(column: Column, role: str) -> dict[str, forms.Field]:
    """For correcting what is suggested of a column."""
    fields = {
        "type": forms.ChoiceField(choices=TYPES, initial=column.type),
        "role": forms.ChoiceField(choices=ROLES, initial=role),
        "protected": forms.BooleanField(required=False, initial=column.protected),
        "label": forms.CharField(required=False, max_length=1_000, initial=column.label),
    }
    for aspect, field in fields.items():
        field.widget.attrs["aria-label"] = f"{aspect.capitalize()}: {column.name}"
    return fields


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


class CaseFileForm(RowsForm):
    field_order = ["file", "name"]

    file = TableField(help_text="CSV, TSV, xlsx, JSON, SPSS or Stata, with a row for each case.")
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
    missing = MissingField("Empty cells, NA and ? need not be named in a column of numbers.")
    positive = EventField()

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
                "fields": [self[f"{a}_{place}"] for a in ASPECTS],
            }

    def columns(self) -> list[Column]:
        columns = []
        for place, name in enumerate(self.table.names):
            if name == self.cleaned_data["id_column"]:
                continue
            if place >= MAX_CORRECTABLE:
                columns += [self.suggested[name]] if name in self.suggested else []
            elif self.cleaned_data[f"role_{place}"] != "skip":
                chosen = {aspect: self.cleaned_data[f"{aspect}_{place}"] for aspect in ASPECTS}
                columns.append(corrected(self.table, Column(name=name, type="text"), chosen))
        return columns

    def cleaned_table(self) -> InputTable:
        among = set(self.table.names) - {self.cleaned_data["id_column"]}
        return self.table.blanking(self.cleaned_data["missing"], among)

    def hold_out(self, already_said: Collection[str]) -> list[str]:
        """Change the role of each column that gives away the chosen outcome, and name them."""
        leaks = [n for n in leaking(self.cleaned_table(), self.columns()) if n not in already_said]
        self.data = self.data.copy()  # type: ignore[attr-defined]
        for name in leaks:
            self.data[f"role_{self.table.names.index(name)}"] = "held_out"
        return leaks

    def ask_for_event(self, doubt: Doubt) -> None:
        choices = [(way.values[0], way.words) for way in doubt.ways]
        self.fields["positive"].widget = forms.RadioSelect(choices=choices)
        self["positive"].help_text = ""
        self.add_error("positive", doubt.question)

    def _add_fields(self, place: int, name: str) -> None:
        column = self.suggested.get(name) or suggest_column(self.table, name)
        role = column.role if name in self.suggested else "skip"
        for aspect, field in column_fields(column, role).items():
            self.fields[f"{aspect}_{place}"] = field
