"""The attributes that are drawn at random, their wordings, and forbidden combinations."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse

from survey.admin.access import study_view
from survey.admin.design.editing import Editor, LinesField, edit
from survey.domain.design.starting import case_set_names
from survey.models import Role, Study
from survey.rules.columns import as_text
from survey.rules.definition import StudyDefinition
from survey.rules.factorial import Factorial, rules_within, wordings_within
from survey.rules.instrument import MAX_PAGES_OF_PROFILES, Instrument
from survey.rules.refusal import Refusal
from survey.rules.schema import suggest_key

DRAWS = {
    "": "Nothing: cases are shown as they are",
    "attributes": "Some attributes of real cases, such as the race that is shown",
    "profile": "Whole profiles, one on each page, to rate",
    "pair": "Whole profiles, to choose among: two on each page, or as many as you set under Cases",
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
        if instrument.draws_profiles and instrument.has_tasks:
            return {"draws": "pair", "pages": pages}
        return {"draws": factorial.draws if factorial else "", "pages": pages}

    def revised(self) -> StudyDefinition:
        given, instrument, old = self.cleaned_data, self.instrument, self.instrument.factorial
        changes: dict[str, Any] = {"factorial": None}
        draws = given["draws"]
        if old and draws == self.initial["draws"]:
            draws = old.draws
        elif draws == "pair" and instrument.choice:
            draws = "profile"
        elif draws == "profile" or instrument.draws_profiles:
            changes["choice"] = None
        if draws:
            if not (attributes := self._attributes()):
                raise Refusal("Give an attribute and its levels, or choose to draw nothing.")
            levels = {one["name"]: one["levels"] for one in attributes}
            changes["factorial"] = {
                "draws": draws,
                "attributes": attributes,
                "forbidden": rules_within(old.forbidden if old else (), levels),
                "wordings": wordings_within(old.wordings if old else (), levels),
            }
        if draws not in ("profile", "pair"):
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


class WordingsRow(forms.Form):
    """Once it is saved, it has a list for each combination of its attributes' levels."""

    label = forms.CharField(label="What is shown, such as “Name”", required=False, max_length=1_000)
    name = forms.CharField(
        label="Its placeholder",
        required=False,
        max_length=100,
        widget=forms.TextInput({"placeholder": "automatic"}),
    )

    def __init__(self, *args: Any, factorial: Factorial, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["attributes"] = forms.MultipleChoiceField(
            label="It stands for",
            required=False,
            choices={one.name: one.title for one in factorial.attributes},
            widget=forms.CheckboxSelectMultiple,
        )
        self.stored = list(self.initial.get("attributes", ()))
        self.lists = _lists_of(factorial, self.stored) if self.stored else {}
        for field, levels in self.lists.items():
            self.fields[field] = LinesField(label=", ".join(levels), rows=5)

    def clean(self) -> None:
        given = self.cleaned_data
        is_named = given.get("label") or given.get("name")
        if given.get("attributes") and not is_named:
            self.add_error("label", "Name it, or untick its attributes to remove it.")
        elif is_named and not (given.get("attributes") or self.stored):
            self.add_error("attributes", "Tick the attributes that it stands for.")

    @property
    def gains_lists(self) -> bool:
        return set(self["attributes"].value() or ()) not in (set(), set(self.stored))

    def wordings(self) -> dict[str, Any]:
        given = self.cleaned_data
        own = {name: given[name] for name in ("name", "label", "attributes")}
        if self.gains_lists:
            return own
        lists = [{"levels": levels, "texts": given[field]} for field, levels in self.lists.items()]
        return own | {"attributes": self.stored, "lists": [one for one in lists if one["texts"]]}


def _lists_of(factorial: Factorial, attributes: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """By the name of its field, the levels of each list."""
    return {f"list_{n}": own for n, own in enumerate(factorial.combinations(attributes), 1)}


class WordingsForm(Editor):
    def __init__(self, request: HttpRequest, study: Study) -> None:
        super().__init__(request, study)
        if (factorial := self.instrument.factorial) is None:
            raise Http404
        self.factorial, stored = factorial, []
        for one in factorial.wordings:
            lists = _lists_of(factorial, one.attributes)
            texts = {field: one.by_levels.get(levels, ()) for field, levels in lists.items()}
            stored.append({**one.as_dict(), **texts})
        self.rows = forms.formset_factory(WordingsRow, extra=0 if stored else 1)(
            self.posted, prefix="wordings", initial=stored, form_kwargs={"factorial": factorial}
        )

    def gains_lists(self) -> bool:
        return any(row.gains_lists for row in self.rows or ())

    def revised_instrument(self) -> Instrument:
        given = [row.wordings() for row in self.rows or () if row.cleaned_data.get("attributes")]
        columns = (*self.study.case_set.columns, *self.factorial.columns)
        taken = {column.name for column in columns} | {one["name"] for one in given}
        for one in given:
            one["name"] = one["name"] or suggest_key(one["label"], taken=taken, otherwise="wording")
            taken.add(one["name"])
        return self.instrument.changed(factorial=self.factorial.changed(wordings=given))


@study_view(Role.OWNER)
def attributes(request: HttpRequest, study: Study) -> HttpResponse:
    form = AttributesForm(request, study)
    return edit(request, form, title="Attributes drawn at random", template="attributes.html")


@study_view(Role.OWNER)
def forbidden(request: HttpRequest, study: Study) -> HttpResponse:
    form = ForbiddenForm(request, study)
    return edit(request, form, title="Forbidden combinations", template="forbidden.html")


@study_view(Role.OWNER)
def wordings(request: HttpRequest, study: Study) -> HttpResponse:
    form = WordingsForm(request, study)
    back = "admin:design-wordings" if form.gains_lists() else "admin:design"
    return edit(request, form, title="Several wordings", template="wordings.html", back=back)
