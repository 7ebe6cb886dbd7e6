from typing import Any

from django import forms

from analysis.kinds.shared.features import FeaturesForm
from analysis.kinds.shared.metric_choice import METRIC_FIELDS, BuildsOnMetricForm, quick_metric
from analysis.kinds.shared.outcomes import OutcomeForm, has_binary_outcome
from analysis.kinds.training.parameters import MoewForm

PLAIN = "uniform"  # the plain logistic model's point
# The weight of consistency beside AUC's 1 in a MOEW search. The main one makes `model-moew.json`.
MAIN_WEIGHT = 0.2
WEIGHTS = (0.05, MAIN_WEIGHT, 0.5, 1.0, 5.0)
PENALTIES = (0.1, 0.3, 1.0, 3.0)
AUC_TOLERANCE = 0.005
NEEDS_OUTCOME = "Training for consistency needs a case set whose outcome has two values."


class FrontierForm(FeaturesForm, BuildsOnMetricForm, OutcomeForm):
    field_order = [*METRIC_FIELDS, "features", "budget", "repeats"]
    advanced = ("log1p",)
    named_by = ("outcome",)

    outcome = forms.CharField(required=False, widget=forms.HiddenInput)
    budget = MoewForm.base_fields["budget"]
    repeats = MoewForm.base_fields["repeats"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Otherwise a model could treat two cases differently for their race, and lose nothing.
        self.fields["without_protected"].initial = True

    def prerequisite(self, name: str) -> dict[str, Any] | None:
        return quick_metric(self)

    def clean(self) -> dict[str, Any]:
        outcome = self.study.case_set.outcome
        if outcome is None or not has_binary_outcome(self.study.case_set):
            raise forms.ValidationError(NEEDS_OUTCOME)
        chosen = super().clean()
        metric = chosen.get("metric")
        read = metric.parameters["features"] if metric else self.fields["features"].initial
        if all(column.protected for column in self.case_set().columns if column.name in read):
            chosen["without_protected"] = False  # nothing would be left of the metric
        return {**chosen, "outcome": outcome.name}


FrontierForm.base_fields.update(METRIC_FIELDS)
