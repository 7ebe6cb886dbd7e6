"""The attributes that are drawn at random, and the combinations that never are."""

from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse

from survey.admin.access import study_view
from survey.admin.design.editing import Editor, LinesField, edit
from survey.domain.design.starting import case_set_names
from survey.models import Role, Study
from survey.rules.columns import as_text
from survey.rules.definition import StudyDefinition
from survey.rules.factorial import rules_within
from survey.rules.instrument import MAX_PAGES_OF_PROFILES, Instrument
from survey.rules.refusal import Refusal
from survey.rules.schema import suggest_key

DRAWS = {
    "": "Nothing: cases are shown as they are",
    "attributes": "Some attributes of real cases, such as the race that is shown",
    "profile": "Whole profiles, one on each page, to rate",
    "pair": "Whole profiles, two on each page, to choose between",
}
USUAL_PAGES = 10


class AttributeRow(forms.Form):
    label = forms.CharField(label="Attribute", required=False, max_length=1_000)
    name = forms.CharField(
        label="Column name",
        required=False,
        max_length=100,
        widget=forms.TextInput({"placeholder": "automatic"}),
    )
    levels = LinesField(label="Levels, one on each line", rows=4)
    weights = LinesField(label="Their weights, if unequal", rows=4, each=forms.FloatField())
    protected = forms.BooleanField(required=False)

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get("levels") and not (given.get("label") or given.get("name")):
            self.add_error("label", "Name the attribute, or empty its levels to remove it.")
        elif len(given.get("levels", ())) == 1 or (
            given.get("label") and not (given.get("levels") or self.initial)
        ):
            self.add_error("levels", "Give two levels or more.")


class AttributesForm(Editor):
    draws = forms.ChoiceField(
        label="Draw at random", choices=DRAWS, required=False, widget=forms.RadioSelect
    )
    pages = forms.IntegerField(
        label="Pages of profiles for each participant",
        required=False,
        min_value=1,
        max_value=MAX_PAGES_OF_PROFILES,
    )
    real_cases = forms.ChoiceField(label="Case set", required=False)

    def __init__(self, request: HttpRequest, study: Study) -> None:
        super().__init__(request, study)
        self.offer("real_cases", [(name, name) for name in case_set_names(self.user)])
        if not self.instrument.draws_profiles:
            del self.fields["real_cases"]
        factorial = self.instrument.factorial
        stored = [
            {**dict(one), "weights": list(map(as_text, one.weights))}
            for one in (factorial.attributes if factorial else ())
        ]
        rows = forms.formset_factory(AttributeRow)
        self.rows = rows(self.posted, prefix="attributes", initial=stored)

    def current(self) -> dict[str, Any]:
        factorial, instrument = self.instrument.factorial, self.instrument
        pages = instrument.cases_each if instrument.draws_profiles else USUAL_PAGES
        return {"draws": factorial.draws if factorial else "", "pages": pages}

    def revised(self) -> StudyDefinition:
        given, instrument, old = self.cleaned_data, self.instrument, self.instrument.factorial
        changes: dict[str, Any] = {"factorial": None}
        if given["draws"]:
            if not (attributes := self._attributes()):
                raise Refusal("Give an attribute and its levels, or choose to draw nothing.")
            levels = {one["name"]: one["levels"] for one in attributes}
            changes["factorial"] = {
                "draws": given["draws"],
                "attributes": attributes,
                "forbidden": rules_within(old.forbidden if old else (), levels),
            }
        if given["draws"] not in ("profile", "pair"):
            case_set = given.get("real_cases", self.definition.case_set)
        else:
            practice = instrument.practice.changed(cases=(), count=instrument.practice.size)
            changes |= {
                "sample": {},
                "practice": practice,
                "cases_each": given["pages"] or USUAL_PAGES,
            }
            if not instrument.draws_profiles:
                changes["layout"] = "table"  # the vignette was written for other columns
            case_set = ""
        return self.definition.changed(case_set=case_set, instrument=instrument.changed(**changes))

    def _attributes(self) -> list[dict[str, Any]]:
        rows = [row.cleaned_data for row in self.rows or () if row.cleaned_data.get("levels")]
        columns = self.study.case_set.columns
        # So that typing “Race” replaces the column of that name, and adds none beside it.
        known = {words.casefold(): c.name for c in columns for words in (c.name, c.title)}
        taken = {row["name"] for row in rows}
        for row in rows:
            if not row["name"]:
                suggested = suggest_key(row["label"], taken=taken, otherwise="attribute")
                row["name"] = known.get(row["label"].casefold(), suggested)
                taken.add(row["name"])
        return rows


class ForbiddenRow(forms.Form):
    def __init__(self, *args: Any, levels: list[Any], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["levels"] = forms.MultipleChoiceField(
            label="Never together",
            required=False,
            choices=levels,
            widget=forms.CheckboxSelectMultiple,
        )


class ForbiddenForm(Editor):
    def __init__(self, request: HttpRequest, study: Study) -> None:
        super().__init__(request, study)
        if (factorial := self.instrument.factorial) is None:
            raise Http404
        self.factorial = factorial
        # No attribute's name has a bar in it.
        levels = [
            (one.title, [(f"{one.name}|{level}", level) for level in one.levels])
            for one in factorial.attributes
        ]
        stored = [
            {"levels": [f"{name}|{level}" for name in rule for level in rule[name]]}
            for rule in factorial.forbidden
        ]
        self.rows = forms.formset_factory(ForbiddenRow)(
            self.posted, prefix="forbidden", initial=stored, form_kwargs={"levels": levels}
        )

    def revised_instrument(self) -> Instrument:
        rules = []
        for row in self.rows or ():
            rules.append(rule := dict[str, list[str]]())
            for name, _, level in (
                one.partition("|") for one in row.cleaned_data.get("levels", ())
            ):
                rule.setdefault(name, []).append(level)
        factorial = self.factorial.changed(forbidden=[rule for rule in rules if rule])
        return self.instrument.changed(factorial=factorial)


@study_view(Role.OWNER)
def attributes(request: HttpRequest, study: Study) -> HttpResponse:
    form = AttributesForm(request, study)
    return edit(request, form, title="Attributes drawn at random", template="attributes.html")


@study_view(Role.OWNER)
def forbidden(request: HttpRequest, study: Study) -> HttpResponse:
    form = ForbiddenForm(request, study)
    return edit(request, form, title="Forbidden combinations", template="forbidden.html")
