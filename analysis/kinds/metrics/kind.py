from typing import Any

from analysis.kinds.kind import Call, Kind, Stages
from analysis.kinds.metrics.dashboard import dashboard
from analysis.kinds.metrics.explorer import explorer
from analysis.kinds.metrics.parameters import MetricsForm
from analysis.learners import DEFAULT_LEARNERS
from analysis.snapshots.answers import Answers
from survey.rules.refusal import Refusal

SPLITS_PER_UNIT = 10
BOOTSTRAPS_PER_UNIT = 20
MANY_CASES = 500


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    assert answers is not None
    rated = answers.numbers("rating").groupby("participant").size()
    if rated.empty:
        raise Refusal("Metric learning needs answers to a question whose role is “rating”.")
    if rated.max() < 3:
        raise Refusal("Metric learning needs a participant who rated at least three cases.")

    repeats = parameters["repeats"]
    is_slow = rated.max() > MANY_CASES or not set(parameters["learners"]) <= set(DEFAULT_LEARNERS)
    return [
        [Call("fit_panel"), *(Call("prepare_split", split=split) for split in range(repeats))],
        [
            *(
                Call("score_participant", participant=participant, splits=splits)
                for participant in range(len(rated))
                for splits in _batches(repeats, 1 if is_slow else SPLITS_PER_UNIT)
            ),
            *(
                Call("bootstrap", draws=draws)
                for draws in _batches(parameters["bootstraps"], BOOTSTRAPS_PER_UNIT)
            ),
        ],
    ]


def _batches(count: int, size: int) -> list[list[int]]:
    return [list(range(start, min(start + size, count))) for start in range(0, count, size)]


METRICS = Kind(
    key="metrics",
    title="Metric learning",
    description=(
        "Learn which cases each participant treats as alike, compare the learners on held-out "
        "cases, and see what the panel’s metric attends to."
    ),
    form=MetricsForm,
    runner="analysis.kinds.metrics.runner",
    plan=plan,
    dashboard=dashboard,
    pages={"explorer": explorer},
)
