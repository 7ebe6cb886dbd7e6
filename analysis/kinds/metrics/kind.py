"""The `metrics` kind, and its form."""

from typing import Any

from django import forms
from django.db.models import Avg, Count

from analysis.jobs.kinds import Call, Correction, Kind, Stages
from analysis.kinds.metrics.dashboard import dashboard
from analysis.kinds.shared import needs
from analysis.kinds.shared.embeddings import EmbeddingsForm
from analysis.kinds.shared.explorer import explorer
from analysis.kinds.shared.features import ScaledFeaturesForm, SplitForm, enough_for_an_interval
from analysis.kinds.shared.files import personal_metrics
from analysis.kinds.shared.metric_choice import ONLY_COMPARISONS
from analysis.learners import ALWAYS_SHOWN, DEFAULT_LEARNERS, LEARNERS, fitted_one_by_one
from analysis.snapshots.answers import Answers
from survey.domain.fieldwork.screening import included_participants
from survey.rules.refusal import Refusal

LEARNER_CHOICES = [(key, one.label) for key, one in LEARNERS.items() if key not in ALWAYS_SHOWN]
SPLITS_PER_UNIT = 10
MANY_CASES = 500
# The paper's learners are fitted to one person at a time. Its 20 people each rated 200 cases.
PAPER_PEOPLE, PAPER_CASES_EACH = 50, 100
# With many people, further splits hardly narrow an interval.
MANY_PEOPLE, FEWER_SPLITS = 100, 5
ONE_SIDED_RULE = Correction(
    "Its metric was learned by the paper’s one-sided triplet rule, which misdescribes what "
    "participants attend to: reversing the scale changes its answer. Do not rely on its shares, "
    "trade-offs, map or metric files.",
    tables=(
        *("importance", "personal_importance", "trade_offs", "map", "participants"),
        *("pooling", "learnability", "losses", "differences", "fits", "skipped"),
    ),
)
NOISY_SHARES = Correction(
    "Its shares magnified noise, so it could name columns that nobody used, even for people who "
    "answered at random. It also guessed at missing values, missed curved cues, and said too "
    "readily that participants disagree.",
    tables=(*ONE_SIDED_RULE.tables, "against_baselines", "scales"),
)


class MetricsForm(EmbeddingsForm, SplitForm, ScaledFeaturesForm):
    field_order = ["features", "linear", "learners", "repeats", "log1p", "train_share", "k"]
    advanced = ("log1p", "train_share", "k", "alpha", "sigma", "bootstraps")

    learners = forms.MultipleChoiceField(
        choices=LEARNER_CHOICES,
        widget=forms.CheckboxSelectMultiple,
        required=False,
        label="Learners for the paper’s replication",
        help_text=(
            "The rater model and its two baselines always run. These need many ratings from each "
            "person. ITML and MLKR take seconds for each fit, where most take milliseconds."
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
        validators=[enough_for_an_interval],
        label="Draws for intervals",
        help_text="Behind the intervals on shares and trade-offs. Use 0 to go without.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        rating = self.study.protocol.instrument.with_role("rating")
        people = included_participants(self.study)
        size = people.aggregate(people=Count("pk"), each=Avg("cases_judged", default=0))
        is_dense = size["people"] <= PAPER_PEOPLE and size["each"] >= PAPER_CASES_EACH
        is_like_the_paper = rating and rating.type == "scale" and is_dense
        self.offer("learners", LEARNER_CHOICES, list(DEFAULT_LEARNERS) if is_like_the_paper else [])
        if size["people"] > MANY_PEOPLE:
            self.fields["repeats"].initial = FEWER_SPLITS

    def clean_learners(self) -> list[str]:
        return [key for key in LEARNERS if key in self.cleaned_data["learners"]]

    def clean_sigma(self) -> float:
        rating = self.study.protocol.instrument.measure
        if rating and self.cleaned_data["sigma"] >= (span := rating.ends[1] - rating.ends[0]):
            raise forms.ValidationError(f"No two ratings differ by more than {span:g}. Go lower.")
        return self.cleaned_data["sigma"]


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    assert answers is not None
    rated = answers.numbers(answers.instrument.measure).groupby("participant").size()
    if rated.empty and not answers.comparisons.empty:
        raise Refusal(ONLY_COMPARISONS)
    if rated.empty:
        raise Refusal(
            "Metric learning needs answers to the question whose role is “rating” or, in a study "
            "without one, “decision”."
        )
    if rated.max() < 3:
        raise Refusal("Metric learning needs a participant who rated at least three cases.")

    splits = list(range(parameters["repeats"]))
    are_quick = set(parameters["learners"]) <= set(DEFAULT_LEARNERS)
    size = SPLITS_PER_UNIT if are_quick and rated.max() <= MANY_CASES else 1
    people = len(rated) if fitted_one_by_one(parameters["learners"]) else 0
    return [
        [
            *(
                Call(
                    "score_participant",
                    participant=participant,
                    splits=splits[start : start + size],
                )
                for participant in range(people)
                for start in splits[::size]
            ),
            *(Call("score_panel", split=split) for split in splits),
        ]
    ]


METRICS = Kind(
    key="metrics",
    title="Metric learning",
    description=(
        "Learn which cases your participants treat as alike, see what the panel’s metric attends "
        "to, and test it against simpler rivals on held-out cases."
    ),
    question="Going by their judgments, which cases do they treat as alike?",
    needs=[needs.participants, needs.ratings_or_decisions, needs.described_cases],
    form=MetricsForm,
    runner="analysis.kinds.metrics.runner",
    plan=plan,
    dashboard=dashboard,
    pages={"explorer": explorer},
    made_files=personal_metrics,
    corrections=[ONE_SIDED_RULE, NOISY_SHARES],
    retired={"learners": ALWAYS_SHOWN},
)
