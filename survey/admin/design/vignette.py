"""The vignette, and how each column's values read in it."""

from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse

from survey.admin.access import study_view
from survey.admin.design.editing import Editor, TextField, edit
from survey.domain.design.readiness import case_values
from survey.models import Role, Study
from survey.rules.columns import Column, as_text
from survey.rules.instrument import Instrument
from survey.rules.vignette import Phrasing

# A column with no more values than this has them written out, ready to be reworded.
FEW_VALUES = 30


class VignetteForm(Editor):
    vignette = TextField(
        rows=12, help_text="Markdown. A column’s name in braces becomes each case’s own value."
    )


class PairsField(TextField):
    """Lines of `this = that`, as a dictionary."""

    def __init__(self, **kwargs: Any) -> None:
        # Unstripped, since an expansion may need the space at its end, as "w/ = with " does.
        super().__init__(rows=10, max_length=None, strip=False, **kwargs)

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return "\n".join(f"{left} = {right}" for left, right in value.items())
        return value

    def clean(self, value: Any) -> dict[str, str]:
        pairs = {}
        for number, line in enumerate(super().clean(value).split("\n"), start=1):
            if not line.strip():
                continue
            left, equals, right = line.partition(" =" if " =" in line else "=")
            if not (equals and left.strip()):
                raise forms.ValidationError(f"Line {number} needs the form “this = that”.")
            if left.strip() in pairs:
                raise forms.ValidationError(f"Line {number} gives “{left.strip()}” a second time.")
            pairs[left.strip()] = right.lstrip()
        return pairs


class PhrasingForm(Editor):
    values = PairsField(
        help_text="A line for each value to reword: the value, an equals sign, and how it reads."
    )
    blank = forms.CharField(
        label="A blank reads as",
        required=False,
        max_length=1_000,
        help_text="For example “not recorded”.",
    )
    words = PairsField(
        label="Abbreviations",
        help_text="Expanded inside the other values, which are then put in lower case. "
        "A line for each, such as “agg = aggravated”.",
    )

    def __init__(self, request: HttpRequest, study: Study, column: Column) -> None:
        self.column = column
        super().__init__(request, study)

    def current(self) -> dict[str, Any]:
        phrasing = self.instrument.phrasing.get(self.column.name, Phrasing())
        cases = case_values(self.study.case_set, self.study.protocol.case_keys)
        found = {as_text(case.get(self.column.name)) for case in cases} - {""}
        is_few = self.column.type == "category" and len(found) <= FEW_VALUES
        self.offered = {value: value for value in sorted(found) if is_few and not phrasing.words}
        return {**dict(phrasing), "values": {**self.offered, **phrasing.values}}

    def revised_instrument(self) -> Instrument:
        pairs = self.cleaned_data["values"].items()
        values = {value: text for value, text in pairs if self.offered.get(value) != text}
        own = Phrasing.parse({**self.cleaned_data, "values": values})
        phrasing = {**self.instrument.phrasing, self.column.name: own}
        return self.instrument.changed(
            phrasing={name: rules for name, rules in phrasing.items() if rules != Phrasing()}
        )


@study_view(Role.OWNER)
def vignette(request: HttpRequest, study: Study) -> HttpResponse:
    return edit(request, VignetteForm(request, study), title="Vignette", template="vignette.html")


@study_view(Role.OWNER)
def phrasing(request: HttpRequest, study: Study, place: int) -> HttpResponse:
    if place >= len(study.case_set.columns):
        raise Http404
    column = study.case_set.columns[place]
    return edit(
        request,
        PhrasingForm(request, study, column),
        title=f"How “{column.title}” reads",
        back="admin:design-vignette",
    )
