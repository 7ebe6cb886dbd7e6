from typing import Any

from django import forms

from analysis.kinds.shared.features import FeaturesForm, ScaledFeaturesForm
from analysis.learners import ALWAYS_SHOWN, DEFAULT_LEARNERS, LEARNERS

FEWEST_BOOTSTRAPS = 20
LEARNER_CHOICES = [(key, learner.label) for key, learner in LEARNERS.items()]


class SplitForm(FeaturesForm):
    """What the paper's two experiments have in common."""

    train_share = forms.FloatField(
        initial=0.7,
        min_value=0.1,
        max_value=0.9,
        label="Share of cases to train on",
        help_text="The rest are held out to measure the losses.",
    )
    alpha = forms.FloatField(
        initial=0.01,
        min_value=0.000001,
        max_value=1000,
        label="LSML’s α",
        help_text="How firmly LSML is held to the Euclidean metric.",
    )


class MetricsForm(SplitForm, ScaledFeaturesForm):
    field_order = ["features", "linear", "learners", "repeats", "log1p", "train_share", "k"]
    advanced = ("log1p", "train_share", "k", "alpha", "sigma", "bootstraps")

    learners = forms.MultipleChoiceField(
        choices=LEARNER_CHOICES,
        widget=forms.CheckboxSelectMultiple,
        required=False,
        label="Learners for the paper’s replication",
        help_text=(
            "The rater model and its two baselines always run. ITML and MLKR take seconds for each "
            "fit, where most take milliseconds."
        ),
    )
    repeats = forms.IntegerField(
        initial=10,
        min_value=1,
        max_value=100,
        label="Splits",
        help_text="Each learner is fitted to each participant on this many random splits.",
    )
    k = forms.IntegerField(
        initial=5,
        min_value=1,
        max_value=100,
        label="Neighbours, k",
        help_text="How many training cases predict a held-out rating in the kNN losses.",
    )
    sigma = forms.FloatField(
        initial=0,
        min_value=0,
        label="Training σ",
        help_text="LSML and the ordinal learner learn only from ratings further apart than this.",
    )
    bootstraps = forms.IntegerField(
        initial=2000,
        min_value=0,
        max_value=2000,
        label="Draws for intervals",
        help_text="Behind the intervals on shares and trade-offs. Use 0 to go without.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.offer("learners", LEARNER_CHOICES, list(DEFAULT_LEARNERS))
        # A script may name those that always run, but a box for them would do nothing.
        optional = [choice for choice in LEARNER_CHOICES if choice[0] not in ALWAYS_SHOWN]
        self.fields["learners"].widget.choices = optional

    def clean_learners(self) -> list[str]:
        return [key for key in LEARNERS if key in self.cleaned_data["learners"]]

    def clean_bootstraps(self) -> int:
        if 0 < self.cleaned_data["bootstraps"] < FEWEST_BOOTSTRAPS:
            raise forms.ValidationError(f"An interval needs at least {FEWEST_BOOTSTRAPS} samples.")
        return self.cleaned_data["bootstraps"]

    def clean_sigma(self) -> float:
        rating = self.study.protocol.instrument.with_role("rating")
        if rating and self.cleaned_data["sigma"] >= (span := len(rating.options) - 1):
            raise forms.ValidationError(f"No two ratings differ by more than {span}. Go lower.")
        return self.cleaned_data["sigma"]
