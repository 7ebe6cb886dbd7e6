"""The `comparisons` kind, and its form."""

from typing import Any

from django import forms

from analysis.jobs.kinds import Call, Correction, Kind, Stages
from analysis.kinds.comparisons.dashboard import dashboard
from analysis.kinds.comparisons.wording import CASE_FOLDS, DEALS, FOLDS
from analysis.kinds.shared import needs
from analysis.kinds.shared.embeddings import EmbeddingsForm
from analysis.kinds.shared.explorer import explorer
from analysis.kinds.shared.features import ScaledFeaturesForm, enough_for_an_interval
from analysis.snapshots.answers import Answers
from survey.rules.refusal import Refusal

FEWEST_ANSWERS = 10
# The learning curve's points, as shares of the answers that a fold may learn from.
CURVE = (0.125, 0.25, 0.5, 1)
NOISY_SHARES = Correction(
    "Its shares magnified noise, and it could name columns that nobody used. It also missed curved "
    "cues, and offered a metric that predicted no better than guessing.",
    tables=(
        *("importance", "agreement", "map", "accuracy", "differences", "learning_curve"),
        "participants",
    ),
)


class ComparisonsForm(EmbeddingsForm, ScaledFeaturesForm):
    field_order = ["features", "linear", "log1p", "bootstraps"]
    advanced = ("linear", "log1p", "bootstraps")

    bootstraps = forms.IntegerField(
        initial=100,
        min_value=0,
        max_value=2000,
        validators=[enough_for_an_interval],
        label="Refits for intervals",
        help_text="Behind the intervals on each column’s share. Use 0 to go without.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        features = self.fields["features"]
        features.required = False
        features.help_text += " With none, cases are placed by the answers alone."
        if all(column.is_hidden for column in self.case_set().columns):
            self.fields["bootstraps"].widget = forms.HiddenInput()
            for name in ("features", "linear", "log1p"):
                self.fields[name].widget = forms.MultipleHiddenInput()


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    assert answers is not None
    if answers.comparisons.empty:
        raise Refusal(
            "This analysis needs answers to pairs or triplets, and the included participants gave "
            "none. For ratings, use “Metric learning”."
        )
    if (found := len(answers.comparisons)) < FEWEST_ANSWERS:
        raise Refusal(f"This analysis needs {FEWEST_ANSWERS} comparisons, and has {found}.")
    main, *others = ["metric", "embedding"] if parameters["features"] else ["embedding"]
    trials = [*((main, share) for share in CURVE), *((learner, 1) for learner in others)]
    case_folds = range(CASE_FOLDS * DEALS if parameters["features"] else 0)
    return [
        [
            *(Call("fit_everything", learner=learner) for learner in (main, *others)),
            *(
                Call("hold_out", learner=learner, share=share, fold=fold)
                for learner, share in trials
                for fold in range(FOLDS)
            ),
            *(Call("hold_out_cases", fold=fold) for fold in case_folds),
        ]
    ]


COMPARISONS = Kind(
    key="comparisons",
    title="Pairs and triplets",
    description=(
        "Learn a metric from answers about which cases are alike, see what matters in it, and "
        "find whether more answers would help."
    ),
    question="Asked directly, which cases do they call alike?",
    needs=[needs.comparisons, needs.participants],
    form=ComparisonsForm,
    runner="analysis.kinds.comparisons.runner",
    plan=plan,
    dashboard=dashboard,
    pages={"explorer": explorer},
    corrections=[NOISY_SHARES],
)
