from typing import Any

from django import forms

from analysis.kinds.moew.parameters import MoewForm
from analysis.kinds.shared.features import FeaturesForm
from analysis.kinds.shared.metric_choice import METRIC_FIELDS, QUICK_METRIC
from analysis.kinds.shared.outcomes import has_binary_outcome

# The weight of consistency beside AUC's 1. The headline is fixed in advance, not picked on test.
HEADLINE_WEIGHT = 0.2
WEIGHTS = (0.05, HEADLINE_WEIGHT, 0.5, 1.0, 5.0)
NEEDS_OUTCOME = "Training for consistency needs a case set whose outcome has two values."


class FrontierForm(FeaturesForm):
    field_order = [*METRIC_FIELDS, "features", "budget", "repeats"]
    advanced = ("log1p",)

    outcome = forms.CharField(required=False, widget=forms.HiddenInput)
    budget = MoewForm.base_fields["budget"]
    repeats = MoewForm.base_fields["repeats"]

    def participants_needed(self) -> int:
        return 0

    def prerequisite(self, name: str) -> dict[str, Any] | None:
        return QUICK_METRIC

    def clean(self) -> dict[str, Any]:
        outcome = self.study.case_set.outcome
        if outcome is None or not has_binary_outcome(self.study.case_set):
            raise forms.ValidationError(NEEDS_OUTCOME)
        return {**self.cleaned_data, "outcome": outcome.name}


FrontierForm.base_fields.update(METRIC_FIELDS)
