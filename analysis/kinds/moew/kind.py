from typing import Any

from analysis.jobs.kinds import Call, Correction, Kind, Stages, Topic
from analysis.kinds.moew.dashboard import dashboard
from analysis.kinds.shared import needs
from analysis.kinds.training.parameters import BUDGETS, MoewForm
from analysis.snapshots.answers import Answers


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    """A unit for each repeat or, in a slow search, for each batch of each repeat."""
    batches = BUDGETS[parameters["budget"]][0]
    stride = 1 if parameters["stepwise"] else batches
    return [
        [
            Call("search", repeat=repeat, start=start, stop=start + stride)
            for repeat in range(parameters["repeats"])
        ]
        for start in range(0, batches, stride)
    ]


MOEW = Kind(
    key="moew",
    title="Train with MOEW",
    description=(
        "Search for the example weights that make a model do best by an objective you choose, "
        "such as accuracy with equal false positive rates, and test whether they helped."
    ),
    question="Can a model do better by an objective of my own?",
    topic=Topic.MODELS,
    needs=[needs.real_cases],
    form=MoewForm,
    runner="analysis.kinds.moew.runner",
    plan=plan,
    dashboard=dashboard,
    corrections=[
        Correction(
            notice=(
                "Its intervals took overlapping splits for independent samples, so they were too "
                "narrow, and some passed the ends of their scale. The search for weights by group "
                "has also become finer."
            ),
            tables=("comparison", "measures", "repeats", "search", "candidates", "weights"),
        ),
        Correction(
            notice=(
                "It could say that MOEW helped while a group that it left out fared worse. Its "
                "model’s advice was too good on the training cases, and it could take an outcome "
                "in words the wrong way round."
            ),
            tables=(
                *("comparison", "measures", "thresholds", "repeats"),
                *("search", "candidates", "weights"),
            ),
        ),
    ],
)
