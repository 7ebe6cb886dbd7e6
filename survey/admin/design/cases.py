from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from survey.admin.access import study_view
from survey.admin.design.editing import Editor, LinesField, edit
from survey.domain.access import studies_of
from survey.domain.design.case_sets import case_sets_by_name, name_of
from survey.domain.design.starting import case_set_names
from survey.domain.design.versions import binding_protocol
from survey.models import Role, Study
from survey.rules.choice import MOST_ON_A_PAGE
from survey.rules.definition import StudyDefinition
from survey.rules.instrument import MAX_CASES_EACH, MAX_PAGES_OF_PROFILES, Instrument

METHODS = [
    ("all", "All the cases"),
    ("random", "A random sample"),
    ("study", "Another study’s cases"),
    ("listed", "A list of ids"),
]
NEEDS = {"random": "size", "study": "other_study", "listed": "cases"}


class PageEditor(Editor):
    """What real cases and profiles have in common: how many share a page."""

    among = forms.TypedChoiceField(
        label="Cases on each page",
        required=False,
        coerce=int,
        empty_value=None,
        choices={1: "One"} | {n: f"{n}, to choose among" for n in range(2, MOST_ON_A_PAGE + 1)},
        help_text="With several, the yes-or-no decision becomes the choice among them.",
    )
    neither = forms.BooleanField(label="People may choose none of them", required=False)

    def current(self) -> dict[str, Any]:
        own = {"among": self.instrument.cases_per_page, "neither": self.instrument.offers_neither}
        return super().current() | own

    def page_changes(self) -> dict[str, Any]:
        given, factorial = self.cleaned_data, self.instrument.factorial
        among, neither = given["among"] or self.initial["among"], given["neither"]
        changes = {
            "cases_each": given["cases_each"],
            "repeated_cases": given["repeated_cases"] or 0,
        }
        if (among, neither) != (self.initial["among"], self.initial["neither"]):
            changes["choice"] = {"among": among, "neither": neither} if among > 1 else None
            if factorial and factorial.draws == "pair":
                changes["factorial"] = factorial.changed(draws="profile")
        return changes


class CasesForm(PageEditor):
    field_order = ["case_set", "method", "size", "seed", "other_study", "cases", "cases_each"]

    case_set = forms.ChoiceField()
    method = forms.ChoiceField(label="Sample", choices=METHODS, widget=forms.RadioSelect)
    size = forms.IntegerField(label="Sample size", required=False, min_value=1, max_value=10**6)
    seed = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=2**31 - 1,
        help_text="The same seed and case set give the same sample.",
    )
    other_study = forms.ChoiceField(
        required=False, help_text="For a replication. Its cases are copied as a list of ids."
    )
    cases = LinesField(label="Case ids", rows=6, max_length=None, help_text="One on each line.")
    cases_each = forms.IntegerField(
        label="Cases for each participant",
        required=False,
        min_value=1,
        max_value=MAX_CASES_EACH,
        help_text="Empty means the whole sample. Subsets favour the cases judged least so far.",
    )
    repeated_cases = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=MAX_CASES_EACH,
        help_text="How many cases each participant sees twice, to measure their consistency.",
    )

    def __init__(self, request: HttpRequest, study: Study) -> None:
        super().__init__(request, study)
        self.offer("case_set", [(name, name) for name in case_set_names(self.user)])
        if binding_protocol(study):
            self.fields["case_set"].disabled = True
            self.fields["case_set"].help_text = "Fixed, since the study has answers."
        self.others = {other.slug: other for other in studies_of(self.user).exclude(pk=study.pk)}
        named = [(slug, f"{other.title} ({slug})") for slug, other in self.others.items()]
        self.offer("other_study", [("", "Choose a study"), *named])

    def current(self) -> dict[str, Any]:
        sample = self.instrument.sample
        listed = {"cases": sample.cases, "case_set": name_of(self.study.case_set, self.user)}
        return {**super().current(), **dict(sample), **listed}

    def clean(self) -> None:
        given = self.cleaned_data
        needed = NEEDS.get(given.get("method", ""))
        if needed in given and not given[needed]:
            self.add_error(needed, "This kind of sample needs it.")
        elif needed == "other_study" and needed in given:
            # The same id in another case set would be another case.
            theirs = self.others[given["other_study"]].case_set
            if case_sets_by_name(self.user).get(given.get("case_set", "")) != theirs:
                self.add_error(needed, f"That study draws on another case set, “{theirs.name}”.")

    def revised(self) -> StudyDefinition:
        given = self.cleaned_data
        instrument = self.instrument.changed(sample=self._sample(), **self.page_changes())
        return self.definition.changed(case_set=given["case_set"], instrument=instrument)

    def _sample(self) -> dict[str, Any]:
        given = self.cleaned_data
        match given["method"]:
            case "random":
                return {"method": "random", "size": given["size"], "seed": given["seed"] or 0}
            case "study":
                other = self.others[given["other_study"]]
                return {"method": "listed", "cases": other.protocol.case_keys}
            case "listed":
                return {"method": "listed", "cases": list(dict.fromkeys(given["cases"]))}
        return {"method": "all"}


class ProfilesForm(PageEditor):
    field_order = ["cases_each"]

    cases_each = forms.IntegerField(
        label="Pages for each participant", min_value=1, max_value=MAX_PAGES_OF_PROFILES
    )
    repeated_cases = CasesForm.base_fields["repeated_cases"]

    def revised_instrument(self) -> Instrument:
        return self.instrument.changed(**self.page_changes())


@study_view(Role.OWNER)
def cases(request: HttpRequest, study: Study) -> HttpResponse:
    if study.protocol.instrument.draws_profiles:
        lead = "This study’s cases are profiles, which are drawn afresh for each participant."
        return edit(request, ProfilesForm(request, study), title="Cases", lead=lead)
    return edit(request, CasesForm(request, study), title="Cases", template="cases.html")
