from typing import Any

from analysis.kinds.frontier.dashboard import dashboard
from analysis.kinds.frontier.models_page import models_page
from analysis.kinds.frontier.parameters import WEIGHTS, FrontierForm
from analysis.kinds.kind import Call, Kind, Stages
from analysis.snapshots.answers import Answers


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    """A weight of None is the unweighted model, whose unit also measures the score columns."""
    repeats = range(parameters["repeats"])
    return [
        [Call("train", repeat=n, weight=weight) for n in repeats for weight in (None, *WEIGHTS)]
    ]


FRONTIER = Kind(
    key="frontier",
    title="Train for consistency",
    description=(
        "Train models that treat like cases more alike, and see what each step in consistency "
        "costs in accuracy."
    ),
    form=FrontierForm,
    runner="analysis.kinds.frontier.runner",
    plan=plan,
    dashboard=dashboard,
    pages={"models": models_page},
)
