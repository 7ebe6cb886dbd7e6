from typing import Any

from analysis.kinds.kind import Call, Kind, Stages
from analysis.kinds.planning.dashboard import dashboard
from analysis.kinds.planning.designs import design_grid, seconds_per_case
from analysis.kinds.planning.drafting import draft_page
from analysis.kinds.planning.parameters import PlanningForm
from analysis.snapshots.answers import Answers


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    assert answers is not None
    cases_each, participants = design_grid(answers)
    seconds_per_case(answers, parameters)  # refuses now, not after the work, if there are no times
    return [
        [
            Call("try_designs", repeat=repeat, cases_each=cases_each, participants=participants)
            for repeat in range(parameters["repeats"])
        ]
    ]


PLANNING = Kind(
    key="planning",
    title="Plan the next study",
    description=(
        "See how few participants and cases would have learned nearly as good a metric, and what "
        "each design would cost."
    ),
    form=PlanningForm,
    runner="analysis.kinds.planning.runner",
    plan=plan,
    dashboard=dashboard,
    pages={"draft": draft_page},
)
