from typing import Any

from analysis.kinds.kind import Call, Kind, Stages
from analysis.kinds.sensitivity.dashboard import dashboard
from analysis.kinds.sensitivity.parameters import SensitivityForm
from analysis.snapshots.answers import Answers


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    return [[Call("score_draw", draw=draw) for draw in range(parameters["repeats"])]]


SENSITIVITY = Kind(
    key="sensitivity",
    title="Sensitivity to σ",
    description=(
        "Learn metrics from a score column, such as the COMPAS decile, and see how the margin σ "
        "between a triplet’s scores changes the loss. It needs no participants."
    ),
    form=SensitivityForm,
    runner="analysis.kinds.sensitivity.runner",
    plan=plan,
    dashboard=dashboard,
)
