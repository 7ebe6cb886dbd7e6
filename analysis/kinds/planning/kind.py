"""The `planning` kind, and its form."""

import math
from functools import partial
from typing import Any

from django import forms

from analysis.jobs.kinds import Call, Correction, Kind, Stages, Topic
from analysis.kinds.planning.costs import seconds_per_case, without_bonus
from analysis.kinds.planning.dashboard import dashboard
from analysis.kinds.planning.designs import design_grid
from analysis.kinds.planning.drafting import draft_page
from analysis.kinds.shared import needs
from analysis.kinds.shared.features import ScaledFeaturesForm
from analysis.snapshots.answers import Answers
from survey.models import Study
from survey.rules.money import SYMBOLS

STUDIES_PER_UNIT = 50
ONE_SIDED_RULE = Correction(
    "It planned for a metric learned by the paper’s one-sided triplet rule, said nothing of the "
    "effects that a design can detect, and left the bonus out of its costs.",
    tables=["designs"],
)
PILOT_TAKEN_AS_EXACT = Correction(
    "It took the pilot’s variances as known, so its designs often have less power than it says. "
    "Its drafts could share the planned participants among other conditions, or leave the column "
    "to be detected out of the vignette.",
    tables=["designs", "power"],
)


class PlanningForm(ScaledFeaturesForm):
    field_order = ["effect_of", "effect", "tolerance", "hourly_rate", "seconds_per_case"]
    advanced = ("features", "log1p", "linear", "repeats", "simulations", "setup_minutes")
    named_by = ("effect_of",)

    effect_of = forms.ChoiceField(
        required=False,
        label="Effect to detect",
        help_text="A switch between its two commonest categories, or a round step in its number.",
    )
    effect = forms.FloatField(
        min_value=0.001,
        max_value=100,
        label="Its size, in points of the scale",
        help_text="The smallest effect that you would be sorry to miss.",
    )
    tolerance = forms.FloatField(
        initial=0.02,
        min_value=0,
        max_value=0.5,
        help_text="How much more symmetric triplet loss than the best design’s you would accept.",
    )
    hourly_rate = forms.FloatField(
        min_value=0.01,
        max_value=500,
        label="Hourly rate, in the study’s currency",
        help_text="Base pay. Costs add the study’s bonus to it, but no recruiter’s fee.",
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
    simulations = forms.IntegerField(
        initial=400,
        min_value=0,
        max_value=5000,
        label="Simulated studies",
        help_text="They check the power of the design that is recommended.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        currency = self.study.protocol.instrument.pay.currency
        self.fields["hourly_rate"].initial = 9.0 if currency == "GBP" else 12.0  # as panels advise
        self.fields["hourly_rate"].label = f"Hourly rate ({SYMBOLS[currency]})"
        rating = self.study.protocol.instrument.with_role("rating")
        span = rating.ends[1] - rating.ends[0] if rating else math.inf
        self.fields["effect"].initial = span / 20 if math.isfinite(span) else 0.2
        columns = [(c.name, c.title) for c in self.offered_columns()]
        self.offer("effect_of", [("", "The first protected column, or else the first"), *columns])

    def clean(self) -> dict[str, Any]:
        if self.study.protocol.instrument.draws_profiles:
            raise forms.ValidationError(
                "Planning works with a fixed pool of cases, and this study draws fresh profiles. "
                "The intervals of “Signed effects” halve with four times as many participants."
            )
        chosen = super().clean()
        if features := chosen.get("features"):
            protected = [
                c.name for c in self.case_set().columns if c.protected and c.name in features
            ]
            chosen["effect_of"] = chosen.get("effect_of") or [*protected, *features][0]
            wanted = {*features, chosen["effect_of"]}
            chosen["features"] = [c.name for c in self.offered_columns() if c.name in wanted]
        return chosen


def _needs_a_rating(study: Study) -> str:
    if study.protocol.instrument.with_role("rating"):
        return ""
    return "It needs a question whose role is “rating”, and this study has none."


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    assert answers is not None
    cases_each, participants = design_grid(answers)
    seconds_per_case(answers, parameters)  # refuses now, not after the work, if there are no times
    studies = list(range(parameters["simulations"]))
    return [
        [Call("size_for_power")],
        [
            *(
                Call("try_designs", repeat=repeat, cases_each=cases_each, participants=participants)
                for repeat in range(parameters["repeats"])
            ),
            *(
                Call("check_power", studies=studies[start : start + STUDIES_PER_UNIT])
                for start in studies[::STUDIES_PER_UNIT]
            ),
        ],
    ]


PLANNING = Kind(
    key="planning",
    title="Plan the next study",
    description=(
        "See how many participants and cases it takes to detect an effect, how few would learn "
        "nearly as good a metric, and what each design would cost."
    ),
    question="How many participants does the next study need?",
    topic=Topic.METHOD,
    needs=[needs.real_cases, _needs_a_rating, needs.participants, needs.judgments],
    form=PlanningForm,
    runner="analysis.kinds.planning.runner",
    plan=plan,
    dashboard=dashboard,
    without_pay=without_bonus,
    pages={
        "draft": partial(draft_page, "designs"),
        "draft-for-power": partial(draft_page, "power"),
    },
    corrections=[ONE_SIDED_RULE, PILOT_TAKEN_AS_EXACT],
)
