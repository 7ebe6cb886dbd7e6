from typing import Any

from django import forms

from analysis.kinds.shared.embeddings import EmbeddingsForm
from analysis.kinds.shared.metric_choice import METRIC_FIELDS, BuildsOnMetricForm, quick_metric
from analysis.kinds.shared.outcomes import OutcomeForm, has_binary_outcome
from analysis.kinds.training.parameters import MoewForm, check_trainable

PLAIN = "uniform"  # the plain logistic model's point
# The weight of consistency beside AUC's 1 in a MOEW search. The main one makes `model-moew.json`.
MAIN_WEIGHT = 0.2
WEIGHTS = (0.05, MAIN_WEIGHT, 0.5, 1.0, 5.0)
PENALTIES = (0.1, 0.3, 1.0, 3.0)
METHODS = {
    "without_protected": "Dropping the protected columns",
    "penalty": "A penalty in training",
    "smoothed": "Smoothing over like cases",
    "trees": "Boosted trees",
    "moew": "MOEW (the slowest)",
}
AUC_TOLERANCE = 0.005
NEEDS_OUTCOME = "Training for consistency needs a case set whose outcome has two values."


class FrontierForm(EmbeddingsForm, BuildsOnMetricForm, OutcomeForm):
    field_order = [*METRIC_FIELDS, "features", "methods", "budget", "repeats"]
    advanced = ("methods", "log1p")
    named_by = ("outcome",)

    outcome = forms.CharField(required=False, widget=forms.HiddenInput)
    methods = forms.MultipleChoiceField(
        choices=METHODS,
        initial=list(METHODS),
        widget=forms.CheckboxSelectMultiple,
        label="Methods to try",
        help_text="Each is compared with a plain logistic model.",
    )
    budget = MoewForm.base_fields["budget"]
    repeats = MoewForm.base_fields["repeats"]

    def prerequisite(self, name: str) -> dict[str, Any] | None:
        return quick_metric(self)

    def clean(self) -> dict[str, Any]:
        outcome = self.study.case_set.outcome
        if outcome is None or not has_binary_outcome(self.study.case_set):
            raise forms.ValidationError(NEEDS_OUTCOME)
        chosen = {**super().clean(), "outcome": outcome.name}
        if not self.errors:
            check_trainable(self.study.case_set, chosen)
        return chosen


FrontierForm.base_fields.update(METRIC_FIELDS)
