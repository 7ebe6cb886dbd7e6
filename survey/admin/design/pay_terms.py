"""How participants are recruited and paid, and how many."""

from decimal import Decimal
from typing import Any

from django import forms
from django.core.validators import RegexValidator
from django.http import HttpRequest, HttpResponse

from survey.admin.access import study_view
from survey.admin.design.editing import Editor, edit
from survey.domain.design.revisions import binding_protocol
from survey.models import Role, Study
from survey.rules.definition import StudyDefinition
from survey.rules.instrument import CompletionCodes
from survey.rules.money import SYMBOLS

RECRUITERS = {"prolific": "Prolific", "anonymous": "An anonymous link"}
AMOUNTS = ("base", "bonus_per_right", "penalty_per_wrong", "brier_bonus", "screen_out")


def _amount(label: str, help_text: str) -> forms.DecimalField:
    return forms.DecimalField(
        label=label,
        help_text=help_text,
        required=False,
        min_value=0,
        max_value=10_000,
        decimal_places=2,
    )


def _code(label: str, help_text: str = "") -> forms.CharField:
    characters = RegexValidator(r"^[A-Za-z0-9_-]*$", "Give the code alone, not Prolific’s link.")
    return forms.CharField(
        label=label, help_text=help_text, required=False, max_length=40, validators=[characters]
    )


class PayForm(Editor):
    recruiter = forms.ChoiceField(
        label="Recruit through", choices=RECRUITERS, widget=forms.RadioSelect
    )
    quota = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=1_000_000,
        help_text="How many may finish. For Prolific, leave it empty and set the places there.",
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
    screen_out = _amount(
        "Pay for those who are screened out", "Set Prolific’s screen-out code to pay the same."
    )
    completed = _code(
        "Completion code", "Give Prolific the same codes. Participants get the one that applies."
    )
    no_consent = _code(
        "Code for those who do not consent",
        "Also for those who withdraw early or find no place. On Prolific, let it request a return.",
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

    def current(self) -> dict[str, Any]:
        terms = {**dict(self.instrument.pay), **dict(self.instrument.codes)}
        return {**super().current(), **terms, "quota": self.definition.quota}

    def revised(self) -> StudyDefinition:
        given = self.cleaned_data
        amounts = {name: given[name] or Decimal(0) for name in AMOUNTS}
        instrument = self.instrument.changed(
            recruiter=given["recruiter"],
            expected_minutes=given["expected_minutes"],
            pay={"currency": given["currency"], **amounts},
            codes={name: given[name] for name in CompletionCodes.model_fields},
        )
        return self.definition.changed(quota=given["quota"], instrument=instrument)


@study_view(Role.OWNER)
def pay_terms(request: HttpRequest, study: Study) -> HttpResponse:
    return edit(request, PayForm(request, study), title="Recruitment and pay")
