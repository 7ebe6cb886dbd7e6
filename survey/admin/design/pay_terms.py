"""How participants are recruited and paid, and how many."""

from decimal import Decimal
from typing import Any

from django import forms
from django.core.validators import RegexValidator
from django.http import HttpRequest, HttpResponse

from survey.admin.access import study_view
from survey.admin.design.editing import Editor, edit
from survey.admin.design.settings_form import filled_in, settings_fields
from survey.domain.design.versions import binding_protocol
from survey.models import Role, Study
from survey.rules.definition import StudyDefinition
from survey.rules.instrument import CompletionCodes
from survey.rules.money import SYMBOLS
from survey.rules.recruiters import RECRUITERS, Recruiter, recruiter_of
from survey.rules.sections import Section

AMOUNTS = ("base", "bonus_per_right", "penalty_per_wrong", "brier_bonus", "screen_out")


def _amount(label: str, help_text: str = "") -> forms.DecimalField:
    return forms.DecimalField(
        label=label,
        help_text=help_text,
        required=False,
        min_value=0,
        max_value=10_000,
        decimal_places=2,
    )


def _code(label: str, help_text: str = "") -> forms.CharField:
    characters = RegexValidator(r"^[A-Za-z0-9_-]*$", "Give the code alone, not a link.")
    return forms.CharField(
        label=label, help_text=help_text, required=False, max_length=40, validators=[characters]
    )


class PayForm(Editor):
    recruiter = forms.ChoiceField(label="Recruit through", widget=forms.RadioSelect)
    quota = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=1_000_000,
        help_text="How many may finish. The checklist says how many raters that gives each case.",
    )
    expected_minutes = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=10_000,
        help_text="The median time to finish. The hourly rate is worked out from it.",
    )
    currency = forms.ChoiceField(choices={code: f"{code} ({SYMBOLS[code]})" for code in SYMBOLS})
    base = _amount("Base pay", "For finishing, whatever the answers.")
    bonus_per_right = _amount("Bonus for each right decision", "Judged by the case’s outcome.")
    penalty_per_wrong = _amount(
        "Penalty for each wrong decision", "Taken from the bonus, which never goes below zero."
    )
    brier_bonus = _amount(
        "Largest bonus for each case’s probability",
        "By the Brier score, which pays most for honest chances. The instructions explain it.",
    )
    screen_out = _amount("Pay for those who are screened out")
    completed = _code("Completion code", "Participants get the one that applies.")
    no_consent = _code(
        "Code for those who do not consent",
        "Also for those who withdraw early or find no place.",
    )
    screened_out = _code("Code for those who are screened out")
    failed_attention = _code(
        "Code for those who fail two or more attention checks",
        "Left empty, they get the completion code.",
    )

    def __init__(self, request: HttpRequest, study: Study) -> None:
        super().__init__(request, study)
        if binding_protocol(study):
            self.fields["currency"].disabled = True
            self.fields["currency"].help_text = "Fixed, since the study has answers."
        offered = sorted(RECRUITERS.values(), key=lambda one: not one.has_ids)
        self.offer("recruiter", [(one.name, one.label) for one in offered])
        for name, hint in recruiter_of(self.instrument).hints.items():
            self.fields[name].help_text = f"{self.fields[name].help_text} {hint}".strip()
        own = {}
        for one in offered:
            for name, field in settings_fields(one.Settings or Section).items():
                field.required = False
                field.widget.attrs["data-recruiter"] = one.name
                own[f"{one.name}-{name}"] = field
        self.fields = {"recruiter": self.fields["recruiter"], **own, **self.fields}

    def current(self) -> dict[str, Any]:
        terms = {**dict(self.instrument.pay), **dict(self.instrument.codes)}
        for one in RECRUITERS.values():
            settings = one(self.instrument).settings or Section()
            terms |= {f"{one.name}-{name}": value for name, value in settings}
        return {**super().current(), **terms, "quota": self.definition.quota}

    def clean(self) -> None:
        """The settings of a recruiter that is not chosen are hidden, and count for nothing."""
        super().clean()
        for name, field in self.fields.items():
            if field.widget.attrs.get("data-recruiter") not in (None, self["recruiter"].data):
                self.errors.pop(name, None)

    def revised(self) -> StudyDefinition:
        given = self.cleaned_data
        amounts = {name: given[name] or Decimal(0) for name in AMOUNTS}
        instrument = self.instrument.changed(
            recruiter=given["recruiter"],
            **self._settings(RECRUITERS[given["recruiter"]]),
            wording=recruiter_of(self.instrument).reworded,
            expected_minutes=given["expected_minutes"],
            pay={"currency": given["currency"], **amounts},
            codes={name: given[name] for name in CompletionCodes.model_fields},
        )
        return self.definition.changed(quota=given["quota"], instrument=instrument)

    def _settings(self, chosen: type[Recruiter]) -> dict[str, Any]:
        """The chosen recruiter's, in place of any other's."""
        sections: dict[str, Any] = {one.name: None for one in RECRUITERS.values() if one.Settings}
        if model := chosen.Settings:
            given = {
                name: self.cleaned_data[f"{chosen.name}-{name}"] for name in model.model_fields
            }
            settings = model.parse(filled_in(given), is_edit=True)
            sections[chosen.name] = None if settings == model() else settings
        return sections


@study_view(Role.OWNER)
def pay_terms(request: HttpRequest, study: Study) -> HttpResponse:
    return edit(request, PayForm(request, study), title="Recruitment and pay")
