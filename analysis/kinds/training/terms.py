"""The quantities that a job's objective is made from. A new one is a builder and an entry here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from django import forms

from analysis.kinds.shared.metric_choice import METRIC_FIELDS
from analysis.kinds.shared.outcomes import Task


class NumberColumnField(forms.ChoiceField):
    """A choice among the case set's number columns. It reaches the objective as a side column."""


@dataclass(frozen=True)
class Term:
    """
    Attributes
    ----------
    name
        As it reads inside a sentence.
    builder
        The dotted name of a function from a `Problem` to a `moew` objective, where larger is
        better. It is a string so that the web process never imports scikit-learn.
    is_error
        The quantity that people read is minus that objective.
    source
        Set if it comes from participants: the study's learned "metric", or its "ratings". The
        cases that they judged are then never trained, validated or tested on.
    rule
        Set if it brings its own threshold, which then decides for the other term too.
    fields
        Its settings, which the form shows while the term is chosen. Terms that name the same
        setting share one field.
    """

    name: str
    builder: str
    tasks: tuple[Task, ...] = ("binary",)
    is_error: bool = False
    needs_groups: bool = False
    source: Literal["metric", "ratings"] | None = None
    rule: Literal["coverage", "recall"] | None = None
    fields: Mapping[str, forms.Field] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return self.name[0].upper() + self.name[1:]

    @property
    def sign(self) -> int:
        return -1 if self.is_error else 1


COVERAGE = forms.FloatField(
    initial=0.3,
    min_value=0.001,
    max_value=0.999,
    label="Share of cases to flag",
    help_text="Wherever a fixed share is flagged.",
)
DECISIONS = forms.ChoiceField(
    initial="threshold",
    label="Cases to flag",
    choices=[
        ("threshold", "Those whose probability is above a half"),
        ("tuned", "Those above a threshold that the search chooses"),
        ("coverage", "A fixed share, with one threshold for all"),
        ("shifted", "A fixed share, with a threshold for each group, which reads the group"),
    ],
)
BUILDERS = "analysis.kinds.training.objectives"

TERMS = {
    "accuracy": Term(
        "accuracy",
        f"{BUILDERS}.accuracy",
        tasks=("binary", "multiclass"),
        fields={"decisions": DECISIONS, "coverage": COVERAGE},
    ),
    "auc": Term("AUC", f"{BUILDERS}.auc"),
    "consistency": Term(
        "consistency under the learned metric",
        f"{BUILDERS}.learned_consistency",
        tasks=("binary", "regression"),
        source="metric",
        fields=METRIC_FIELDS,
    ),
    "agreement": Term(
        "agreement with participants’ ratings",
        f"{BUILDERS}.rating_agreement",
        tasks=("binary", "regression"),
        source="ratings",
        fields={
            "higher_rating": forms.ChoiceField(
                initial="higher",
                label="A higher rating means that the outcome is",
                choices=[
                    ("higher", "More likely, or larger"),
                    ("lower", "Less likely, or smaller"),
                ],
            )
        },
    ),
    "fpr_gap": Term(
        "gap in false positive rates",
        f"{BUILDERS}.fpr_gap",
        is_error=True,
        needs_groups=True,
        fields={"decisions": DECISIONS, "coverage": COVERAGE},
    ),
    "worst_class_error": Term(
        "worst class’s error rate",
        f"{BUILDERS}.worst_class_error",
        tasks=("binary", "multiclass"),
        is_error=True,
    ),
    "precision_at_recall": Term(
        "precision at a set recall",
        f"{BUILDERS}.precision_at_recall",
        rule="recall",
        fields={"recall": forms.FloatField(initial=0.95, min_value=0.01, max_value=1)},
    ),
    "cost_per_impression": Term(
        "cost saved per wrongly flagged impression",
        f"{BUILDERS}.cost_per_impression",
        rule="coverage",
        fields={
            "costs": NumberColumnField(label="Cost saved by flagging a positive case"),
            "impressions": NumberColumnField(label="Impressions lost by flagging a negative case"),
            "coverage": COVERAGE,
        },
    ),
    "top_grade": Term(
        "mean grade of the top share",
        f"{BUILDERS}.top_grade",
        tasks=("binary", "regression"),
        rule="coverage",
        fields={"grades": NumberColumnField(label="Graded score"), "coverage": COVERAGE},
    ),
    "squared_error": Term(
        "mean squared error", f"{BUILDERS}.squared_error", tasks=("regression",), is_error=True
    ),
    "worst_relative_error": Term(
        "worst quarter’s relative error",
        f"{BUILDERS}.worst_relative_error",
        tasks=("regression",),
        is_error=True,
    ),
}
MEASURES = {
    **TERMS,
    "positive_rate": Term("positive rate", f"{BUILDERS}.positive_rate"),
    "exact_precision": Term("precision at exactly the set recall", f"{BUILDERS}.exact_precision"),
    "recall": Term("recall at the model’s threshold", f"{BUILDERS}.recall"),
}

# Measured whatever the objective is, so that gaming it shows. The first is the default objective.
WATCHED: dict[Task, tuple[str, ...]] = {
    "binary": ("accuracy", "fpr_gap", "positive_rate"),
    "multiclass": ("accuracy", "worst_class_error"),
    "regression": ("squared_error",),
}


def chosen_terms(parameters: Mapping[str, Any]) -> list[str]:
    return [key for key in (parameters.get("objective"), parameters.get("second")) if key in TERMS]


def rule_name(parameters: Mapping[str, Any]) -> str:
    """How cases are flagged: by a term's own rule, or else as `decisions` says."""
    own = (TERMS[key].rule for key in chosen_terms(parameters))
    return next(filter(None, own), parameters.get("decisions", "threshold"))


def side_columns(parameters: Mapping[str, Any]) -> dict[str, str]:
    """The case set's column for each side column that the terms read."""
    fields = (item for key in chosen_terms(parameters) for item in TERMS[key].fields.items())
    return {name: parameters[name] for name, one in fields if isinstance(one, NumberColumnField)}


def sources_of(parameters: Mapping[str, Any]) -> set[str]:
    return {source for key in chosen_terms(parameters) if (source := TERMS[key].source)}


def uses_groups(parameters: Mapping[str, Any]) -> bool:
    by_term = any(TERMS[key].needs_groups for key in chosen_terms(parameters))
    by_rule = rule_name(parameters) == "shifted" or parameters.get("group_thresholds", False)
    return by_term or by_rule or parameters.get("recipe") == "groups"
