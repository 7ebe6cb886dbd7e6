from typing import Any

from django import forms

from analysis.kinds.shared.features import FeaturesForm
from survey.rules.checklist.pay import PROLIFIC_HOURLY
from survey.rules.money import SYMBOLS


class PlanningForm(FeaturesForm):
    field_order = ["tolerance", "hourly_rate", "seconds_per_case", "setup_minutes", "repeats"]
    advanced = ("features", "log1p", "repeats", "setup_minutes")

    tolerance = forms.FloatField(
        initial=0.02,
        min_value=0,
        max_value=0.5,
        help_text="How much more triplet loss than the best design’s you would accept.",
    )
    hourly_rate = forms.FloatField(
        min_value=0.01,
        max_value=500,
        label="Hourly rate, in the study’s currency",
        help_text="Base pay. Bonuses and a recruiter’s fee are extra.",
    )
    seconds_per_case = forms.FloatField(
        required=False,
        min_value=0.1,
        max_value=600,
        help_text="Leave it empty to use this study’s own times.",
    )
    setup_minutes = forms.FloatField(
        initial=3,
        min_value=0,
        max_value=120,
        label="Minutes outside the cases",
        help_text="For consent, instructions, checks and background questions.",
    )
    repeats = forms.IntegerField(
        initial=10, min_value=1, max_value=100, help_text="Each design is tried this many times."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        currency = self.study.protocol.instrument.pay.currency
        _, advised = PROLIFIC_HOURLY.get(currency, PROLIFIC_HOURLY["USD"])
        self.fields["hourly_rate"].initial = advised / 100
        self.fields["hourly_rate"].label = f"Hourly rate ({SYMBOLS[currency]})"
