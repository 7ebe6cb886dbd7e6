"""Letting the researcher choose features, and describing that choice to the feature encoder."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms

from analysis.kinds.parameters import ParametersForm
from analysis.snapshots.answers import Answers
from survey.rules.columns import Column
from survey.rules.vignette import placeholders


class FeaturesForm(ParametersForm):
    """The base of a form whose job encodes cases. Outcomes and scores are never on offer."""

    features = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        help_text="The columns that describe a case. A missing value is put at the training mean.",
        error_messages={"required": "Choose at least one column."},
    )
    log1p = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        required=False,
        label="Counts to put on a log scale",
        help_text="With log(1 + x), the step from 0 to 1 counts for more than that from 9 to 10.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        columns = [column for column in self.case_set().columns if not column.is_hidden]
        usual = [c.name for c in columns if c.role == "feature" and c.type != "text"]
        self.offer("features", [(c.name, c.title) for c in columns], usual)
        self.offer("log1p", [(c.name, c.title) for c in columns if c.type == "number"], [])

    def clean_features(self) -> list[str]:
        """Each once and in the case set's order, however they were typed."""
        chosen = self.cleaned_data["features"]
        return [column.name for column in self.case_set().columns if column.name in chosen]


class ScaledFeaturesForm(FeaturesForm):
    """For a job that fits the rater model, which puts skewed columns on a log scale by itself."""

    linear = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        required=False,
        label="Numbers to keep as they are",
        help_text="Otherwise, the rater model puts counts and other skewed columns on a log scale.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        numbers = [c for c in self.case_set().columns if c.type == "number" and not c.is_hidden]
        self.offer("linear", [(column.name, column.title) for column in numbers], [])

    def clean(self) -> dict[str, Any]:
        chosen = self.cleaned_data
        if both := sorted(set(chosen.get("linear", [])) & set(chosen.get("log1p", []))):
            self.add_error("linear", f"“{both[0]}” is also to go on a log scale. Choose one.")
        return chosen


def feature_specs(
    columns: Mapping[str, Column], parameters: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """What `FeatureEncoder` takes, from the parameters of a `FeaturesForm`."""
    return [
        {"column": name, "kind": "numeric", "log1p": name in parameters["log1p"]}
        if columns[name].type == "number"
        else {"column": name, "kind": "categorical", "levels": columns[name].levels}
        for name in parameters["features"]
    ]


def unseen_columns(answers: Answers, features: Sequence[str]) -> list[str]:
    """Features that no vignette showed. What imported participants saw is not known."""
    participants = answers.participants
    if (participants["origin"] == "imported").any():
        return []
    vignettes = " ".join(map(answers.instrument.vignette_for, participants["condition"].unique()))
    return [name for name in features if name not in placeholders(vignettes)]
