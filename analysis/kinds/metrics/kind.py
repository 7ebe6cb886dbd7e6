from typing import Any

from analysis.kinds.kind import Call, Correction, Kind, Stages
from analysis.kinds.metrics.dashboard import dashboard
from analysis.kinds.metrics.explorer import explorer
from analysis.kinds.metrics.parameters import MetricsForm
from analysis.learners import ALWAYS_SHOWN, DEFAULT_LEARNERS
from analysis.snapshots.answers import Answers
from survey.rules.refusal import Refusal

SPLITS_PER_UNIT = 10
MANY_CASES = 500

ONE_SIDED_RULE = Correction(
    "Its metric was learned by the paper’s one-sided triplet rule, which misdescribes what "
    "participants attend to: reversing the scale changes its answer. Do not rely on its shares, "
    "trade-offs, map or metric files.",
    tables=(
        *("importance", "personal_importance", "trade_offs", "map", "participants"),
        *("pooling", "learnability", "losses", "differences", "fits", "skipped"),
    ),
)


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    assert answers is not None
    rated = answers.numbers("rating").groupby("participant").size()
    if rated.empty:
        raise Refusal("Metric learning needs answers to a question whose role is “rating”.")
    if rated.max() < 3:
        raise Refusal("Metric learning needs a participant who rated at least three cases.")

    splits = list(range(parameters["repeats"]))
    are_quick = set(parameters["learners"]) <= {*ALWAYS_SHOWN, *DEFAULT_LEARNERS}
    size = SPLITS_PER_UNIT if are_quick and rated.max() <= MANY_CASES else 1
    return [
        [
            *(
                Call(
                    "score_participant",
                    participant=participant,
                    splits=splits[start : start + size],
                )
                for participant in range(len(rated))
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
    form=MetricsForm,
    runner="analysis.kinds.metrics.runner",
    plan=plan,
    dashboard=dashboard,
    pages={"explorer": explorer},
    corrections=[ONE_SIDED_RULE],
)
