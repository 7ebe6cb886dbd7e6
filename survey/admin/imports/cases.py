"""Making a case set: upload, correct the columns, confirm."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.text import slugify

from survey.admin.access import researcher, researcher_view
from survey.admin.imports.fields import (
    TYPES,
    EventField,
    MissingField,
    RowsForm,
    TableField,
    column_fields,
    tables_in,
)
from survey.admin.imports.reviewing import ReviewForm, ReviewPage
from survey.domain.imports.pending import Pending, hold_upload
from survey.domain.imports.reviewing import Review
from survey.domain.imports.sizes import are_many_cases
from survey.importers.cases.columns import CORRECTIONS
from survey.importers.pictures.files import PictureFiles
from survey.importers.reader import MAX_BYTES
from survey.rules.refusal import Refusal


class PicturesField(forms.FileField):
    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"accept": ".zip"}

    def validate(self, value: UploadedFile | None) -> None:
        if value:
            try:
                PictureFiles.in_zip(value)
            except Refusal as refusal:
                raise forms.ValidationError(list(refusal.reasons)) from None


class CaseFileForm(RowsForm):
    field_order = ["file", "pictures", "name"]

    file = TableField(
        required=False, help_text="CSV, TSV, xlsx, JSON, SPSS or Stata, with a row for each case."
    )
    pictures = PicturesField(
        required=False,
        help_text="Optional. A zip of the JPEG, PNG or WebP files that one of the file’s columns "
        f"names, of up to {MAX_BYTES // 10**6} MB. Without a file, each picture is a case.",
    )
    name = forms.SlugField(
        max_length=60,
        required=False,
        help_text="Letters, digits, hyphens and underscores. Left empty, it is the file’s name.",
    )

    def uploads(self) -> dict[str, UploadedFile]:
        return {part: one for part in ("file", "pictures") if (one := self.cleaned_data.get(part))}

    def clean(self) -> None:
        if not (self.uploads() or self.errors):
            self.add_error("file", "Choose a file of cases, a zip of pictures, or both.")


class ColumnsForm(ReviewForm):
    """A table's columns as suggested, to be corrected."""

    name = forms.SlugField(max_length=60)
    id_column = forms.ChoiceField(
        label="Ids", required=False, help_text="Judgments refer to cases by these ids."
    )
    missing = MissingField("Empty cells, NA and ? need not be named in a column of numbers.")
    positive = EventField()

    def __init__(self, data: Any, *, review: Review) -> None:
        assert review.table
        self.table = table = review.table
        initial = table.choices.plain() | {"id_column": table.id_column}
        super().__init__(data, review=Review(), initial=initial)  # it asks its doubts otherwise
        self.fields["id_column"].choices = [  # type: ignore[attr-defined]
            ("", "None: number the cases from 1"),
            *((name, name) for name in table.names),
        ]
        types = [*TYPES, ("picture", "Picture")] if table.has_pictures else TYPES
        for place, column in enumerate(table.columns):
            for aspect, field in column_fields(column.name, column.aspects, types).items():
                self.fields[f"{aspect}_{place}"] = field
        doubts = {doubt.code: doubt for doubt in review.doubts}
        self.header_doubt = doubts.get("header")
        if "header" in self.data:  # its buttons skip the other fields
            self.fields = {}
        elif (event := doubts.get("event")) and not self.is_bound:
            options = [(way.values[0], way.words) for way in event.ways]
            self.fields["positive"].widget = forms.RadioSelect(choices=options)
            self.fields["positive"].help_text = ""
            self.errors["positive"] = self.error_class([event.question])

    def rows(self) -> Iterator[dict[str, Any]]:
        for place, column in enumerate(self.table.columns):
            yield {
                "name": column.name,
                "is_id": column.name == self["id_column"].value(),
                "examples": column.examples,
                "fields": [self[f"{aspect}_{place}"] for aspect in CORRECTIONS],
            }

    def save(self, pending: Pending) -> bool:
        choices, cleaned = self.table.choices, self.cleaned_data
        if "header" in self.data:
            header = "yes" if self.data["header"] == "yes" else "no"
            pending.choose(choices.changed(header=header, id=None, corrections={}).plain())
            return False
        corrections = {
            column.name: {aspect: str(cleaned[f"{aspect}_{place}"]) for aspect in CORRECTIONS}
            for place, column in enumerate(self.table.columns)
            if column.name != cleaned["id_column"]
        }
        typed = {name: cleaned[name] for name in ("name", "missing", "positive")}
        choices = choices.changed(id=cleaned["id_column"], corrections=corrections, **typed)
        pending.choose(choices.plain())
        return True


@researcher_view
def upload(request: HttpRequest) -> HttpResponse:
    form = CaseFileForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    if form.is_valid():
        parts, files = zip(*form.uploads().items(), strict=True)
        name = form.cleaned_data["name"] or slugify(PurePath(files[0].name).stem)[:60]
        pending = hold_upload(
            user=researcher(request),
            kind="cases",
            files=files,
            state={"choices": {"name": name, **form.rows_chosen()}, "parts": parts},
            # Even a small zip may hold pictures that take minutes to decode.
            is_large="pictures" in parts or are_many_cases(tables_in(form)),
        )
        return redirect("admin:case-set-review", pending.token)
    context = {
        "title": "Upload cases",
        "lead": "Next you check each column’s type and role. Nothing is stored until you confirm.",
        "form": form,
    }
    return TemplateResponse(request, "survey/imports/upload.html", context)


def _upload_url(pending: Pending) -> str:
    choices = pending.state["choices"]
    typed = {name: "; ".join(choices.get(name, ())) for name in ("only", "skip")}
    return reverse("admin:case-set-upload", query={"name": choices["name"], **typed})


PAGE = ReviewPage("cases", "Check the columns", _upload_url, ColumnsForm)
review = researcher_view(PAGE.answer)
