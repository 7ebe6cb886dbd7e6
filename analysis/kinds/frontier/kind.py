from typing import Any

from analysis.jobs.kinds import Call, Correction, Kind, Stages, Topic
from analysis.kinds.frontier.dashboard import dashboard, models_page
from analysis.kinds.frontier.parameters import WEIGHTS, FrontierForm
from analysis.kinds.shared import needs
from analysis.snapshots.answers import Answers


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    calls = []
    for repeat in range(parameters["repeats"]):
        calls.append(Call("train_rivals", repeat=repeat))
        if "moew" in parameters["methods"]:
            calls += [Call("search", repeat=repeat, weight=weight) for weight in WEIGHTS]
    return [calls]


FRONTIER = Kind(
    key="frontier",
    title="Train for consistency",
    description=(
        "Train models that treat like cases more alike, by several methods, and see what each "
        "costs in accuracy and in each group’s errors."
    ),
    question="Can a model treat like cases more alike, and at what cost?",
    topic=Topic.MODELS,
    needs=[needs.real_cases, needs.binary_outcome, needs.a_metric],
    form=FrontierForm,
    runner="analysis.kinds.frontier.runner",
    plan=plan,
    dashboard=dashboard,
    pages={"models": models_page},
    corrections=[
        Correction(
            notice=(
                "These models were not recalibrated, so they may flag far more cases than the "
                "plain one, with more false positives, and this page shows neither. Do not deploy "
                "them. Its intervals are too narrow, and its metric misdescribes the raters."
            ),
            tables=("frontier", "repeats"),
        ),
        Correction(
            notice=(
                "Any column with any weight decided who is alike here, so consistency is "
                "overstated and a smoothed model may keep a stand-in for race. Its intervals are "
                "too narrow. If the outcome is written in words, its models may flag the wrong "
                "value."
            ),
            tables=("frontier", "repeats", "headline", "error_rates", "calibration"),
        ),
    ],
)
