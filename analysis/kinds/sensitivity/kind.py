"""The `sensitivity` kind, and its form."""

import math
from typing import Any

from django import forms

from analysis.jobs.kinds import Call, Correction, Kind, Stages, Topic
from analysis.kinds.sensitivity.dashboard import dashboard
from analysis.kinds.shared import needs
from analysis.kinds.shared.features import SplitForm
from analysis.snapshots.answers import Answers
from survey.models import Study

MOST_MARGINS = 8


class MarginsField(forms.Field):
    """Values of sigma, typed with commas between them or given as a list."""

    def to_python(self, value: Any) -> list[float]:
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        try:
            numbers = {float(item) for item in text.replace(",", " ").split()}
        except ValueError:
            numbers = {math.nan}
        if not all(0 <= number < math.inf for number in numbers):
            raise forms.ValidationError(
                "Give numbers of 0 or more with commas between, as in 0, 2."
            )
        if len(numbers) > MOST_MARGINS:
            raise forms.ValidationError(f"Give at most {MOST_MARGINS} values.")
        return [int(number) if number.is_integer() else number for number in sorted(numbers)]

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


class SensitivityForm(SplitForm):
    field_order = ["score", "sigmas", "test_sigmas", "features", "log1p", "repeats", "sample_size"]
    advanced = ("log1p", "sample_size", "train_share", "alpha")
    named_by = ("score",)

    score = forms.ChoiceField(
        help_text="The column that stands in for ratings. It is never used as a feature.",
        error_messages={"required": "Choose a column of numbers."},
    )
    sigmas = MarginsField(
        initial="0, 2",
        label="Training σ",
        help_text="A triplet’s far case must score more than σ above its near one.",
    )
    test_sigmas = MarginsField(initial="0, 2, 4, 6", label="Test σ")
    repeats = forms.IntegerField(initial=30, min_value=1, max_value=1000, label="Draws")
    sample_size = forms.IntegerField(
        initial=200, min_value=10, max_value=2000, label="Cases in each draw"
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        numbers = [column for column in self.case_set().columns if column.type == "number"]
        default = next((column.name for column in numbers if column.role == "score"), None)
        choices = [(column.name, column.title) for column in numbers]
        self.offer("score", choices if default else [("", "Choose a column"), *choices], default)
        for name in ("condition", "protocol_version", "leave_out_simulated"):
            del self.fields[name]

    def participants_needed(self) -> int:
        return 0

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if "features" in data:
            data["features"] = [name for name in data["features"] if name != data.get("score")]
            if not data["features"]:
                self.add_error("features", "Choose at least one column besides the score.")
        return data


def _needs_a_number(study: Study) -> str:
    if any(column.type == "number" for column in study.case_set.columns):
        return ""
    return "It needs a score or another column of numbers, and these cases have none."


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    return [[Call("score_draw", draw=draw) for draw in range(parameters["repeats"])]]


SENSITIVITY = Kind(
    key="sensitivity",
    title="Sensitivity to σ",
    description=(
        "Learn metrics from a score column, such as the COMPAS decile, and see how the margin σ "
        "between a triplet’s scores changes the loss. It needs no participants."
    ),
    question="How much does the paper’s margin σ matter to a learned metric?",
    topic=Topic.METHOD,
    needs=[needs.real_cases, _needs_a_number],
    form=SensitivityForm,
    runner="analysis.kinds.sensitivity.runner",
    plan=plan,
    dashboard=dashboard,
    corrections=[
        Correction(
            "It named the best of several metrics without testing it, and its intervals took draws "
            "that share cases for independent, so they are too narrow on a small case set.",
            tables=["losses.low", "losses.high", "losses.difference_low", "losses.difference_high"],
        )
    ],
)
