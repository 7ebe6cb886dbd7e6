from typing import Any

from django import forms

from analysis.kinds.frontier.parameters import NEEDS_OUTCOME
from analysis.kinds.shared.metric_choice import BuildsOnMetricForm, MetricField, SoundJobField
from analysis.kinds.shared.outcomes import OutcomeForm, has_binary_outcome

RUN_NOW = "Run it now, with its defaults"
PARTS = ("metric", "audit", "training")


class StoryForm(BuildsOnMetricForm, OutcomeForm):
    advanced = PARTS

    metric = MetricField(label="Metric learning", empty_label=RUN_NOW)
    audit = SoundJobField("audit", empty_label=RUN_NOW)
    training = SoundJobField("frontier", label="Training for consistency", empty_label=RUN_NOW)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.study.case_set.scores:
            # With no score of its own to audit, the story audits the models that it trains.
            self.order_fields(["metric", "training", "audit"])

    def prerequisite(self, name: str) -> dict[str, Any] | None:
        if name == "metric":
            return {}
        chosen = self.cleaned_data
        parameters = {"metric": chosen["metric"].public_id, "positive": chosen["positive"]}
        if name == "audit" and not self.study.case_set.scores:
            parameters["model"] = chosen["training"].public_id
        return parameters

    def clean(self) -> dict[str, Any]:
        if not has_binary_outcome(self.study.case_set):
            raise forms.ValidationError(NEEDS_OUTCOME)
        chosen = super().clean()
        metric = chosen.get("metric")
        for name in ("audit", "training"):
            if (job := chosen.get(name)) and job.parameters["metric"] != (
                metric and metric.public_id
            ):
                self.add_error(name, "This job used another metric than the one chosen above.")
        return chosen
