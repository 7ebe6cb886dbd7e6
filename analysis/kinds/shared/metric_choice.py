"""The form fields of a job that measures consistency under a learned metric."""

from typing import Any

from django import forms

from analysis.kinds.parameters import JobField

METRIC_FIELDS: dict[str, forms.Field] = {
    "metric": JobField(
        "metrics",
        label="Learned metric",
        empty_label="Learn the panel’s metric now",
        help_text="The pooled metric of an earlier “Metric learning” job.",
    ),
    "without_protected": forms.BooleanField(
        required=False, initial=False, label="Remove protected features from the metric"
    ),
}
# The least that a `metrics` job can do and still store the pooled and personal metrics.
QUICK_METRIC: dict[str, Any] = {"learners": ["ordinal"], "repeats": 2, "bootstraps": 0}
CAVEATS = (
    "A metric learned from people carries their biases. It shows what they treat as alike, not "
    "what is just, and a consistent score can still be wrong or unfair to a group.",
    "A score may rest on facts that the metric never sees, and that counts against it here. "
    "Cases that look alike may differ in ways that matter.",
)
